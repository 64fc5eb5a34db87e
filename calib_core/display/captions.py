"""What is said beside a figure or a table, in the app and in the report."""

from typing import TYPE_CHECKING

import pandas as pd

from ..measures import Evaluation
from ..util import counted

if TYPE_CHECKING:
    from ..decisions import Decision
    from ..study import Study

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
GROUPS = (
    "Observed : expected and the slope are 1 for a calibrated group. They and the AUC are before "
    "calibration, with 95% intervals in brackets."
)
ADJUSTMENTS = (
    "What each segment makes of a probability from the overall map. A row gets the adjustments of "
    "all its segments, and a value that is not listed gets none."
)
RANKING = (
    "★ is recommended: the simplest of the tied methods, in the shaded band. Lines are 95% "
    "intervals: one that crosses 0 may prove as good on other rows. The axis is stretched near 0."
)
LOSSES = (
    "The log loss after calibration shows how well a model ranks the rows. An open marker is its "
    "loss before. A 95% interval that crosses the best model's line is a tie."
)


def whole_file(evaluation: Evaluation) -> str:
    data = evaluation.data
    rows = f"all {counted(data.rows)}" if data.rows > 1 else "the only row"
    if data.weights is not None:
        rows += ", weighted,"
    if data.kind == "multilabel":
        return f"The figures are of {rows} and are means over the tags."
    return f"The figures are of {rows} and look at {evaluation.view}."


def against_score(evaluation: Evaluation) -> str:
    outcome = "right" if evaluation.is_confidence else "positive"
    return (
        f"Each marker is the share of rows with about that score that are {outcome}. Larger "
        "markers hold more rows, and vertical lines are 95% intervals."
    )


def before_and_after(study: "Study", method: str) -> str:
    """Says why the figures before calibration are not those of the verdict."""
    if study.split.kind == "cross-validation":
        return f"Before and after {method}. {study.description}"
    rows = study.split.test_rows(study.test)
    differ = "differ a little" if study.split.is_random else "differ"
    return f"Before and after {method}, on {rows} only. So figures {differ} from the whole file's."


def breakdown(table: pd.DataFrame, most: int) -> str:
    """For the main picture of a breakdown, which shows at most `most` groups."""
    sentences = [table.attrs["order"]]
    if "start" in table:
        if "precision" in table:
            sentences.append(table.attrs["rule"])
        if "precision" in table and table["precision"].isna().all():
            sentences.append("It selects no row.")
        return " ".join(sentences)
    if len(table) > most:
        sentences.append(f"These are {most} of {len(table):,}.")
    if table.attrs["is_plain"] and "ece_after" not in table:
        sentences.append("Lines are 95% intervals.")
    else:
        sentences.append("Solid bars are off beyond chance. Small groups can hide large errors.")
    return " ".join(sentences)


def costs(decision: "Decision") -> str:
    """What a cost goal's policy is compared with."""
    assert decision.costs is not None
    if decision.data.kind == "multiclass" and decision.goal.of_class is None:
        nothing = "Doing nothing gives every row the same class, the cheapest."
    else:
        nothing = "Doing nothing flags no row."
    if decision.uncalibrated is None or decision.uncalibrated.scale == "score":
        return nothing
    return f"“Raw scores” is the cost of taking them for probabilities, uncalibrated. {nothing}"


def raw_winner(table: pd.DataFrame) -> str:
    """Whether calibration changes which model is ahead. Empty if one had no probabilities."""
    if table["raw_nll"].isna().any():
        return ""
    best, raw_best = table["model"].iloc[0], table["model"].iloc[table["raw_nll"].argmin()]
    if best == raw_best:
        return f'"{best}" is also ahead before calibration.'
    return (
        f'Before calibration "{raw_best}" is ahead, but only because it is better calibrated '
        f'than "{best}".'
    )
