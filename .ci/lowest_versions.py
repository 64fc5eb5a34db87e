"""Print each dependency at the lowest version that is allowed. Name an extra for its own."""

import re
import sys
import tomllib
from pathlib import Path

root = Path(__file__).parents[1]
if len(sys.argv) > 1:
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    requirements = project["optional-dependencies"][sys.argv[1]]
else:
    requirements = (root / "requirements.txt").read_text().splitlines()
for requirement in requirements:
    if bound := re.match(r"([\w-]+)>=([\d.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
