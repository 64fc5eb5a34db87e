"""A check as tables for people: the same in the app, a notebook and the terminal."""

from typing import TYPE_CHECKING

import pandas as pd

from .tables import MISSING, span, texts

if TYPE_CHECKING:
    from ..deploy import Check

METRIC_NAMES = {
    "npv": "Negative predictive value",
    "budget": "Share selected",
    "fbeta": "F-score",
    "missing": "Missing scores",
}
SHIFT_WORDS = {True: "shifted", False: "as before", None: MISSING}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.capitalize())


def findings_table(check: "Check", is_brief: bool = False) -> pd.DataFrame:
    """For calibration, the rate that was observed stands against the probability stated.

    A brief table lists one of many classes, tags or segments only if it is broken.
    """
    found = check.findings
    if is_brief:
        is_overall = found["of_class"].isna() & found["segment"].isna()
        is_covered = ~is_overall & found["metric"].isin(found["metric"][is_overall])
        found = found[~is_covered | (found["status"] == "broken")]
    subjects = [
        segment or of_class or "all"
        for segment, of_class in zip(found["segment"], found["of_class"], strict=True)
    ]
    shown = pd.DataFrame(
        {
            "Checked": found["metric"].map(metric_name),
            "For": subjects,
            "Status": found["status"],
            "Found": texts(found["value"]),
            "95% interval": span(found["low"], found["high"]),
            "Expected": texts(found["target"]),
            "Rows": found["rows"].map("{:,}".format),
            "Rows needed": texts(found["rows_needed"], "{:,}".format),
        }
    )
    if set(subjects) <= {"all"}:
        shown = shown.drop(columns="For")
    return _without_empty_columns(shown)


def periods_table(check: "Check") -> pd.DataFrame:
    if (periods := check.periods) is None:
        return pd.DataFrame()
    shown = {
        "Period": periods["period"],
        "Rows": periods["rows"].map("{:,}".format),
        "Status": _statuses(periods),
        "Scores or base rate": periods["shifted"].map(SHIFT_WORDS),
    }
    return _without_empty_columns(pd.DataFrame(shown | _figures(periods)))


def segments_table(check: "Check") -> pd.DataFrame:
    """Worst first."""
    if (segments := check.segments) is None:
        return pd.DataFrame()
    is_only_short = segments["below_target"] & (segments["status"] != "broken")
    shown = {
        "Column": segments["column"],
        "Segment": segments["segment"],
        "Rows": segments["rows"].map("{:,}".format),
        "Status": _statuses(segments).mask(is_only_short, "below target"),
    }
    return _without_empty_columns(pd.DataFrame(shown | _figures(segments)))


def _statuses(parts: pd.DataFrame) -> pd.Series:
    is_judged = (parts["labelled_rows"] > 0) | (parts["status"] == "broken")
    return parts["status"].where(is_judged, "no labels")


def _figures(parts: pd.DataFrame) -> dict[str, pd.Series]:
    """Of each period or segment: the promised metric, the share selected, and calibration."""
    metrics = parts["metric"].dropna()
    if len(metrics) and metrics.iloc[0] != "budget":
        rates = {metric_name(metrics.iloc[0]): parts["value"]}
    else:
        rates = {"Precision": parts["precision"], "Recall": parts["recall"]}
    rates |= {
        "Selected": parts["selected"],
        "Mean probability": parts["probability"],
        "Observed rate": parts["observed"],
    }
    return {name: texts(values) for name, values in rates.items()}


def _without_empty_columns(shown: pd.DataFrame) -> pd.DataFrame:
    return shown.loc[:, (shown != MISSING).any()]
