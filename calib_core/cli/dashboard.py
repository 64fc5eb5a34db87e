"""Start the dashboard."""

import os
import subprocess
import sys
from pathlib import Path

import click


def app_script() -> Path:
    """A clone's own app.py if there is one, since an editable install leaves a stale copy."""
    package = Path(__file__).resolve().parent.parent
    in_clone = (package.parent / "pages" / "parts").is_dir() and not (package / "_app").is_dir()
    return (package.parent if in_clone else package / "_app") / "app.py"


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("streamlit_flags", nargs=-1, type=click.UNPROCESSED)
def app(streamlit_flags: tuple[str, ...]) -> None:
    """Open the dashboard. Flags go to Streamlit, as in --server.port 8600."""
    # -P keeps a folder named "pages" in the working directory from shadowing the app's own.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app_script()), *streamlit_flags]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
