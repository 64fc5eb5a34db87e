"""A check as tables for people: the same in the app, a notebook and the terminal."""

from typing import TYPE_CHECKING

import pandas as pd

from .tables import MISSING, span, texts

if TYPE_CHECKING:
    from ..deploy import Check

NAMES = {"npv": "Negative predictive value", "budget": "Share selected"}


def metric_name(metric: str) -> str:
    return NAMES.get(metric, metric.capitalize())


def findings_table(check: "Check") -> pd.DataFrame:
    """For calibration, the rate that was observed stands against the probability stated."""
    found = check.findings
    shown = pd.DataFrame(
        {
            "Checked": found["metric"].map(metric_name),
            "For": found["of_class"].fillna("all rows"),
            "Status": found["status"],
            "Found": texts(found["value"]),
            "95% interval": span(found["low"], found["high"]),
            "Expected": texts(found["target"]),
            "Rows": found["rows"].map("{:,}".format),
            "Rows needed": texts(found["rows_needed"], "{:,}".format),
        }
    )
    return shown.loc[:, ~shown.isin([MISSING, "all rows"]).all()]


def periods_table(check: "Check") -> pd.DataFrame:
    if (periods := check.periods) is None:
        return pd.DataFrame()
    shown = pd.DataFrame(
        {
            "Period": periods["period"],
            "Rows": periods["rows"].map("{:,}".format),
            "Status": periods["status"].where(periods["labelled_rows"] > 0, "no labels"),
            "Shifted": periods["shifted"].map({True: "yes", False: "no", None: MISSING}),
            "Mean probability": texts(periods["probability"]),
            "Observed rate": texts(periods["observed"]),
            **{name.title(): texts(periods[name]) for name in ("selected", "precision", "recall")},
        }
    )
    return shown.loc[:, (shown != MISSING).any()]
