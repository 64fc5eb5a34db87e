"""The flags of calib plan."""

from typing import Any

import click

from . import flags
from .flags import FILE, option, under

PLAN: tuple[Any, ...] = (
    "Say which rows of POOL to label, and turn their labels into a calibrator.\n\n"
    "The first call writes a sheet. Fill in its labels and give it as FILLED_SHEET, for the next "
    "sheet or the result. The sheet remembers the target and the number of labels.",
    click.Argument(["pool"], type=FILE),
    click.Argument(["filled_sheet"], type=FILE, required=False),
    option("--precision", type=float, help="Prove that this share of the selected rows is right."),
    option("--accuracy", type=float, help="Prove this accuracy of accepted answers."),
    option("--recall", type=float, help="Find this share of the positives."),
    option("--calibrator", type=FILE, help="Pick rows to check this calibrator with instead."),
    option("--labels", type=int, help="How many rows you can label; by default 500."),
    option("--earlier", type=FILE, help="Labelled rows of the same model, to place the sample."),
    option("--seed", type=int, help="Another number gives another sample."),
    option(
        "--next-sheet", type=FILE, help="Where the sheet goes; by default sheet-1.csv and so on."
    ),
    option("-o", "--output", type=FILE, help="The calibrator file, once the plan is finished."),
    *under(
        flags.EVIDENCE,
        option("--confidence", type=float, help="Of the guarantee; by default 0.95."),
        option(
            "--try-again",
            type=int,
            metavar="LABELS",
            help="After a failure, label so many fresh rows. It lowers the confidence.",
        ),
    ),
    *flags.reading(),
)
