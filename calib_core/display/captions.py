"""What is said beside a figure or a table, in the app and in the report."""

from typing import TYPE_CHECKING

import pandas as pd

from ..measures import Evaluation
from ..util import counted
from .tables import small_loss

if TYPE_CHECKING:
    from ..study import Comparison, Study

DIAGRAM = (
    "Below the dashed line the model states more than happens; above it, less. Larger markers "
    "hold more rows, faint ones very few, and vertical lines are 95% intervals. The bars show "
    "where each outcome's scores lie."
)
BIN_FREE = (
    "The best-fitting rising curve (CORP). At each point, a calibrated model's curve stays inside "
    "the band 90% of the time."
)
TAGS = "Worst first: the tags that are off, by the share of their log loss that is avoidable."
LOSSES = (
    "The gap between a model's two markers is what calibration fixes. What is left shows how well "
    "it ranks the rows. A 95% interval that crosses the best model's line is a tie."
)


def whole_file(evaluation: Evaluation) -> str:
    data = evaluation.data
    weighted = "" if data.weights is None else ", weighted"
    rows = f"all {counted(data.rows)}" if data.rows > 1 else "the only row"
    return f"The verdict is on {rows}{weighted}, and looks at {evaluation.view}."


def before_and_after(study: "Study", method: str) -> str:
    """Says why the figures before calibration are not those of the verdict."""
    if study.split.kind == "cross-validation":
        return f"Before and after {method}. {study.description}"
    little = " a little" * study.split.is_random
    rows = study.split.test_rows(study.test)
    return f"Before and after {method}, on {rows} only. So they differ{little} from the verdict's."


def ranking(comparison: "Comparison") -> str:
    return (
        f"★ is recommended. A method within {small_loss(comparison.ranking.tolerance)} of the best "
        "is tied with it: on these rows that is too little to matter. Lines are 95% intervals, "
        "and the axis is stretched near 0."
    )


def breakdown(table: pd.DataFrame, most: int) -> str:
    order = table.attrs["order"]
    if "start" not in table:
        part = f" These are {most} of {len(table):,}." if len(table) > most else ""
        return f"{order}{part} Dark bars are off beyond chance. Small groups can hide large errors."
    if "precision" not in table:
        return order
    none = " It selects no row." if table["precision"].isna().all() else ""
    return f"{order} {table.attrs['rule']}{none}"


def raw_winner(table: pd.DataFrame) -> str:
    """Whether calibration changes which model is ahead."""
    best, raw_best = table["model"].iloc[0], table["model"].iloc[table["raw_nll"].argmin()]
    if best == raw_best:
        return f'"{best}" is also ahead before calibration.'
    return (
        f'Before calibration "{raw_best}" is ahead, but only because it is better calibrated '
        f'than "{best}".'
    )
