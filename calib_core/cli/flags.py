"""The flags that commands share. Each has the name of the Python keyword that it sets."""

from pathlib import Path
from typing import Any, TypeAlias

import click

Flags: TypeAlias = dict[str, Any]

FILE = click.Path(path_type=Path)


def option(*names: str, help: str = "", **more: Any) -> click.Option:
    return click.Option(names, help=help, **more)


def names(ctx: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """A flag given once is split at commas. Repeat it for names that hold a comma."""
    return values[0].split(",") if len(values) == 1 else list(values) or None


def _one_or_several(ctx: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> Any:
    return values[0] if len(values) == 1 else values or None


def _at_most_one(ctx: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        raise click.BadParameter("give it once. For several classes, use --class-target NAME=P.")
    return values[0] if values else None


def _shares(ctx: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> Any:
    """One bare number, or a mapping from NAME=P pairs."""
    pairs = [value.rpartition("=") for value in values]
    try:
        shares = {name: float(number) for name, _, number in pairs}
    except ValueError:
        raise click.BadParameter("write a share as a number, like 0.05 or NAME=0.05.") from None
    if len(shares) < len(values) or ("" in shares and len(shares) > 1):
        raise click.BadParameter("give each class once, as NAME=P.")
    return shares.get("", shares or None)


LIST: dict[str, Any] = {"multiple": True, "callback": names}
SWITCH: dict[str, Any] = {"default": None, "show_default": False}
# Name: help, and how it is parsed. "" for a column says that the file has none.
_READING: dict[str, tuple[str, dict[str, Any]]] = {
    "label": (
        "The column of true labels. Repeat it for 0/1 columns.",
        {"multiple": True, "callback": _one_or_several},
    ),
    "scores": ("The score columns, separated by commas.", LIST),
    "classes": ("The class of each score column, separated by commas.", LIST),
    "predicted": ("The column of predicted classes, for a confidence.", {}),
    "scale": ("probability, logit, log-probability, percent, or score for any other.", {}),
    "levels": ("Scores that are words, from lowest to highest, separated by commas.", LIST),
    "normalize/no-normalize": ("Rescale each row's probabilities to sum to 1.", SWITCH),
    "tokens": ("For lists of token log-probabilities: first, mean or sum.", {}),
    "positive": ("The positive class.", {}),
    "multilabel/no-multilabel": ("Whether a row can have several true tags.", SWITCH),
    "model": ("Which model to read, if the file has several.", {}),
    "count": ("The column that says how many observed rows each row stands for.", {}),
    "weight": ('The column of sampling weights; "" for none.', {}),
    "group": ('An id column whose rows are not independent; "" for none.', {}),
    "time": ('The column that says when each row was scored; "" for none.', {}),
    "day-first/month-first": ("How to read dates such as 01/02/2024.", SWITCH),
    "labels-file": ("True labels, if they are in another file.", {"type": FILE}),
    "join": ('The id column that joins files; "" to join by position.', {}),
    "ignore": ('Labels or scores that mean "leave this row out", separated by commas.', LIST),
    "clip/no-clip": ("Clip probabilities outside 0 to 1.", SWITCH),
    "encoding": ("The text encoding, such as cp1252.", {}),
    "sheet": ("The sheet of a workbook.", {}),
}
READING_KEYWORDS = [name.split("/")[0].replace("-", "_") for name in _READING]


def reading(prefix: str = "", only: tuple[str, ...] | None = None) -> list[click.Option]:
    """With a prefix they are for the test file, and left out of the help."""
    return [
        option(
            "/".join(f"--{prefix}{side}" for side in name.split("/")),
            help=text,
            hidden=bool(prefix),
            **how,
        )
        for name, (text, how) in _READING.items()
        if only is None or name.split("/")[0] in only
    ]


BASE_RATE = option(
    "--base-rate",
    help="The share of positives in production. Repeat NAME=P for several classes.",
    multiple=True,
    callback=_shares,
)
DATA = [click.Argument(["file"], type=FILE), *reading(), BASE_RATE]
BINS = [
    option("--bins", default=15, help="The number of bins that measure ECE."),
    option("--binning", type=click.Choice(["width", "mass"]), default="width"),
]
SPLIT = [
    option("--test-size", type=float, help="The share of rows to hold out; by default half."),
    option("--folds", type=int, help="Cross-validate; the default under 500 rows."),
    option("--seed", default=0),
]
TEST_FILE = [
    option(
        "--test",
        type=FILE,
        help="Measure on this file, and fit on all of FILE. Every reading flag has a twin for it, "
        "such as --test-labels-file and --test-scores.",
    ),
    *reading("test-"),
]
METHODS = option("--methods", help="The methods to try, separated by commas.", **LIST)
TARGET = [
    option("--precision", type=float, help="Choose a threshold for this precision."),
    option("--recall", type=float, help="Choose a threshold for this recall."),
    option("--confidence", default=0.95, help="Of the guarantee; 0 for the empirical cut."),
    option(
        "--of-class",
        help="Cut this class's probability, not the top label's.",
        multiple=True,
        callback=_at_most_one,
    ),
]
GOAL = [
    *TARGET,
    option("--each-class", is_flag=True, help="One cut per class; the other rows go to review."),
    option(
        "--class-target",
        metavar="NAME=P",
        help="A class's own target. Repeat it for others.",
        multiple=True,
        callback=_shares,
    ),
    option(
        "--npv",
        type=float,
        help="Clear rows at this share of negatives; with --precision, a review band.",
    ),
    option(
        "--accuracy", type=float, help="Accept either answer at this accuracy; review the rest."
    ),
    option("--cost-fp", type=float, help="The cost of a false positive."),
    option("--cost-fn", type=float, help="The cost of a false negative."),
    option("--cost-review", type=float, help="The cost of a review."),
    option(
        "--costs", type=FILE, help="A cost matrix: a row per true class, a column per decision."
    ),
    option("--budget", type=float, help="Select at most this share of rows."),
    option(
        "--chosen-from", default=1, help="How many models this one was picked from on these rows."
    ),
]
PERIOD = option("--period", help="The length of a period: day, week, month, quarter or year.")
JSON = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
