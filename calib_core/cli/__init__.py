"""The `calib` command: parse flags, call the workflow, print."""

from .commands import main
