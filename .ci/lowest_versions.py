"""Print pip constraints that hold every dependency at the lowest version that is allowed."""

import re
import tomllib
from pathlib import Path

root = Path(__file__).parents[1]
project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
requirements = (root / "requirements.txt").read_text().splitlines()
for requirement in requirements + project["optional-dependencies"]["sklearn"]:
    if bound := re.match(r"([\w-]+)>=([\d.]+)", requirement):
        print(f"{bound[1]}=={bound[2]}")
