"""The flags that commands share. Each has the name of the Python keyword that it sets."""

from pathlib import Path
from typing import Any, TypeAlias

import click

Flags: TypeAlias = dict[str, Any]

FILE = click.Path(path_type=Path)

GOALS = "What you need (one of these; --precision with --npv is a review band)"
CLASSES = "For which classes or segments"
EVIDENCE = "The guarantee"
SAMPLING = "How the rows were sampled"
MEASURING = "Holding out and measuring"


class Option(click.Option):
    """A flag, with the heading that --help lists it under."""

    heading = "Options"


def option(*names: str, help: str = "", **more: Any) -> Option:
    return Option(names, help=help, **more)


def under(heading: str, *options: Option) -> list[Option]:
    for each in options:
        each.heading = heading
    return list(options)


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
# By heading, each reading setting's name, its help, and how it is parsed.
_READING: dict[str, dict[str, tuple[str, dict[str, Any]]]] = {
    "Columns, if they are not found by themselves": {
        "label": (
            "The column of true labels. Repeat it for 0/1 columns.",
            {"multiple": True, "callback": _one_or_several},
        ),
        "scores": ("The score columns, separated by commas.", LIST),
        "classes": ("The class of each score column, separated by commas.", LIST),
        "predicted": ("The column of predicted classes, for a confidence.", {}),
        "positive": ("The positive class.", {}),
        "multilabel/no-multilabel": ("Whether a row can have several true tags.", SWITCH),
        "model": ("Which model to read, if the file has several.", {}),
    },
    "What the scores are": {
        "scale": ("probability, logit, log-probability, percent, or score for any other.", {}),
        "levels": ("Scores that are words, from lowest to highest, separated by commas.", LIST),
        "normalize/no-normalize": ("Rescale each row's probabilities to sum to 1.", SWITCH),
        "tokens": ("For lists of token log-probabilities: first, mean or sum.", {}),
        "clip/no-clip": ("Clip probabilities outside 0 to 1.", SWITCH),
    },
    SAMPLING: {
        "count": ("The column that says how many observed rows each row stands for.", {}),
        "weight": ('The column of sampling weights, or 1/COLUMN for rates; "" for none.', {}),
        "group": ('An id column whose rows are not independent; "" for none.', {}),
        "time": ('The column that says when each row was scored; "" for none.', {}),
    },
    "The file": {
        "labels-file": ("True labels, if they are in another file.", {"type": FILE}),
        "join": ('The id column that joins files; "" to join by position.', {}),
        "ignore": ('Labels or scores that mean "leave this out", separated by commas.', LIST),
        "day-first/month-first": ("How to read dates such as 01/02/2024.", SWITCH),
        "encoding": ("The text encoding, such as cp1252.", {}),
        "sheet": ("The sheet of a workbook.", {}),
    },
}
READING_KEYWORDS = [
    name.split("/")[0].replace("-", "_") for settings in _READING.values() for name in settings
]
# The order of the headings in --help: what most users need comes first.
HEADINGS = ["Options", GOALS, CLASSES, EVIDENCE, *_READING, MEASURING]


def reading(prefix: str = "", only: tuple[str, ...] | None = None) -> list[Option]:
    """With a prefix they are for the test file, and left out of the help."""
    options = []
    for heading, settings in _READING.items():
        for name, (text, parsing) in settings.items():
            if only is None or name.split("/")[0] in only:
                spelling = "/".join(f"--{prefix}{side}" for side in name.split("/"))
                flag = option(spelling, help=text, hidden=bool(prefix), **parsing)
                options += under(heading, flag)
    return options


BASE_RATE = option(
    "--base-rate",
    help="The share of positives in production. Repeat NAME=P for several classes.",
    multiple=True,
    callback=_shares,
)
DATA = [click.Argument(["file"], type=FILE), *reading(), *under(SAMPLING, BASE_RATE)]
BINS = under(
    MEASURING,
    option("--bins", default=15, help="The number of bins that measure ECE."),
    option(
        "--binning",
        type=click.Choice(["width", "mass"]),
        default="width",
        help="Bins of equal width, or with equal numbers of rows.",
    ),
)
SPLIT = under(
    MEASURING,
    option("--test-size", type=float, help="The share of rows to hold out; by default half."),
    option("--folds", type=int, help="Cross-validate; the default under 500 rows."),
    option("--seed", default=0, help="Of the random split."),
)
TEST_FILE = under(
    MEASURING,
    option(
        "--test",
        type=FILE,
        help="Measure on this file, and fit on all of FILE. Every reading flag has a twin for it, "
        "such as --test-labels-file and --test-scores.",
    ),
    *reading("test-"),
)
METHODS = option("--methods", help="The methods to try, separated by commas.", **LIST)
BY = option("--by", help="Calibrate each segment of these columns, such as a country.", **LIST)
TARGET = [
    *under(
        GOALS,
        option("--precision", type=float, help="This share of the selected rows is right."),
        option("--recall", type=float, help="This share of the positives is found."),
    ),
    *under(
        CLASSES,
        option(
            "--of-class",
            help="Cut this class's probability, not the top label's.",
            multiple=True,
            callback=_at_most_one,
        ),
    ),
    *under(
        EVIDENCE,
        option("--confidence", default=0.95, help="Of the guarantee; 0 for the empirical cut."),
    ),
]
GOAL = [
    *TARGET,
    *under(
        GOALS,
        option("--sensitivity", type=float, help="Another name for --recall."),
        option("--specificity", type=float, help="This share of the negatives is left out."),
        option("--fpr", type=float, help="At most this share of the negatives is selected."),
        option("--fbeta", type=float, help="The best F-score; 1 for F1."),
        option("--coverage", type=float, help="Sets of classes that hold the truth this often."),
        option("--npv", type=float, help="This share of the cleared rows is negative."),
        option("--accuracy", type=float, help="Accept either answer at this; review the rest."),
        option("--budget", type=float, help="Select at most this share of rows."),
        option("--cost-fp", type=float, help="Least cost: the cost of a false positive."),
        option("--cost-fn", type=float, help="The cost of a false negative."),
        option("--cost-review", type=float, help="The cost of a review."),
        option("--costs", type=FILE, help="Or a matrix: true classes down, decisions across."),
    ),
    *under(
        CLASSES,
        option("--each-class", is_flag=True, help="Meet the target for each class."),
        option("--each-segment", metavar="COLUMN", help="Meet the target in each of its segments."),
        option(
            "--class-target",
            metavar="NAME=P",
            help="A class's or tag's own target. Repeat it for others.",
            multiple=True,
            callback=_shares,
        ),
    ),
    *under(
        EVIDENCE,
        option("--chosen-from", default=1, help="How many models this one was picked from."),
    ),
]
PERIOD = option("--period", help="The length of a period: day, week, month, quarter or year.")
JSON = option("--json", "as_json", is_flag=True, help="Print one JSON object.")
