"""The `calib` command."""

import sys
from typing import Any

import click

from ..util import CalibrationError
from .analysing import compare, evaluate, fit
from .dashboard import app
from .deploying import apply, export, query


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """With no command, or with Streamlit's flags alone, open the dashboard."""
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["app", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CalibrationError as error:
            message = str(error)
        except MemoryError:
            message = "Out of memory. Use a sample of the rows, or a summary from calib query."
        click.echo(f"Error: {message}", err=True)
        sys.exit(2)


main = _Commands(
    "calib",
    commands=[app, evaluate, compare, fit, apply, export, query],
    help="Check a classifier's probabilities, calibrate them, and pick a threshold that holds. "
    "With no command, open the dashboard.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
