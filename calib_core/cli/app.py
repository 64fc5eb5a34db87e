"""calib app."""

import os
import subprocess
import sys
from pathlib import Path

from .flags import Flags


def app_script() -> Path:
    """A clone's own app.py if there is one, since an editable install leaves a stale copy."""
    package = Path(__file__).resolve().parent.parent
    in_clone = (package.parent / "pages" / "parts").is_dir() and not (package / "_app").is_dir()
    return (package.parent if in_clone else package / "_app") / "app.py"


def run(flags: Flags) -> None:
    # -P keeps a folder named "pages" in the working directory from shadowing the app's own.
    command = [
        sys.executable,
        "-P",
        "-m",
        "streamlit",
        "run",
        str(app_script()),
        *flags["streamlit_flags"],
    ]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
