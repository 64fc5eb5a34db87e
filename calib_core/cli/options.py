"""Flags and helpers that the commands share."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

from ..data import SCALES, Predictions
from ..reading import interpret, read_predictions, read_table
from ..util import BINNINGS, CalibrationError

Command: TypeAlias = Callable[..., None]

FILE = click.Path(path_type=Path)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def names(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """A flag given once is split at commas. Repeat it for names that hold a comma."""
    return values[0].split(",") if len(values) == 1 else list(values) or None


scores = click.option(
    "--scores", multiple=True, callback=names, help="The score columns, separated by commas."
)
predicted = click.option("--predicted", help="The column of predicted classes, for a confidence.")
reading = together(
    click.argument("file", type=FILE),
    click.option("--label", help="The column of true labels."),
    scores,
    predicted,
    click.option("--scale", help=f"One of {', '.join(SCALES)}."),
    click.option("--positive", help="The positive class."),
    click.option("--count", help="The column that says how many rows each row stands for."),
    click.option("--labels-file", type=FILE, help="True labels, if they are in another file."),
)
measuring = together(
    click.option("--bins", default=15, help="The number of bins that measure ECE."),
    click.option("--binning", type=click.Choice(BINNINGS), default="width"),
)
splitting = together(
    click.option("--test", type=FILE, help="Measure on this file, and fit on all of FILE."),
    click.option("--test-labels-file", type=FILE, help="The test file's labels, if apart."),
    click.option("--test-size", default=0.5, help="The share of rows to hold out."),
    click.option("--folds", type=int, help="Cross-validate, and refit on all rows."),
    click.option("--group", help="An id column whose rows stay on one side of a split."),
    click.option("--seed", default=0),
)
targeting = together(
    click.option("--precision", type=float, help="Choose a threshold for this precision."),
    click.option("--recall", type=float, help="Choose a threshold for this recall."),
    click.option("--confidence", default=0.95, help="Of the guarantee; 0 for the empirical cut."),
    click.option("--of-class", help="Cut this class's probability, not the top label's."),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def read_file(flags: dict[str, Any]) -> Predictions:
    keys = ("label", "scores", "predicted", "scale", "positive", "count", "labels_file")
    return read_predictions(flags["file"], **{key: flags[key] for key in keys})


def split_of(data: Predictions, flags: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `make_plan`."""
    split = {key: flags[key] for key in ("test_size", "folds", "group", "seed")}
    if flags["test"] is None:
        return split
    labels = flags["test_labels_file"] and read_table(flags["test_labels_file"])
    return {
        **split,
        "test": interpret(read_table(flags["test"]), labels=labels, like=data.output),
    }


def keep_inputs(output: Path | None, *inputs: Any) -> None:
    for path in inputs:
        exists = isinstance(path, Path) and path.exists()
        if exists and output and output.exists() and output.samefile(path):
            raise CalibrationError(f'The output would replace "{path}". Name another file.')


def print_json(value: Any) -> None:
    def finite(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: finite(part) for key, part in item.items()}
        if isinstance(item, list | tuple):
            return [finite(part) for part in item]
        return None if isinstance(item, float) and not math.isfinite(item) else item

    click.echo(json.dumps(finite(value), indent=2))


def say(text: str, to_stderr: bool = False) -> None:
    """Print text, keeping control characters in a user's names from steering the terminal."""
    plain = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    click.echo(plain, err=to_stderr)


def say_notes(notes: Any) -> None:
    for note in dict.fromkeys(notes):
        say(f"Note: {note}")
