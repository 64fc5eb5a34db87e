"""Results as tables of text for people: the same in the app, the report and the terminal."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ..decisions import shortened
from ..study import Comparison, Curves, Decision
from ..util import percent

HEADINGS = {
    "nll": "Log loss",
    "ece": "ECE",
    "noise_floor": "Noise floor",
    "mce": "MCE",
    "classwise_ece": "Class-wise ECE",
    "brier": "Brier",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "slope": "Slope",
    "intercept": "Intercept",
    "changed": "Predictions changed",
}
_SHARES = {"ece", "noise_floor", "mce", "classwise_ece", "accuracy", "changed"}


def metric_text(metric: str, value: float | None) -> str:
    if value is None or pd.isna(value):
        return "–"
    if metric not in _SHARES:
        return f"{value:.2f}" if metric in ("slope", "intercept") else f"{value:.4f}"
    return f"{value:.4%}" if 0 < value < 1e-3 else f"{value:.2%}"


def _texts(values: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    return values.map(lambda value: "–" if pd.isna(value) else text(value))


def methods_table(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """The fitted methods of a comparison's table, with whichever metrics it has."""
    table = table[table["nll"].notna()]
    best, standing, above = table.index[0], [], []
    for row in table.itertuples():
        place = "best" if row.method == best else "tied" if row.tied else "worse"
        standing.append(f"{place}, recommended" if row.method == comparison.recommended else place)
        margin = row.difference_high - row.difference
        digits = ".1e" if 0 < max(row.difference, margin) < 1e-4 else ".4f"
        interval = f"{row.difference:+{digits}} ± {margin:{digits}}"
        above.append("–" if row.method == best else interval)
    shown = table[["method"]].set_axis(["Method"], axis=1).assign(Standing=standing)
    for metric, heading in HEADINGS.items():
        if metric in table and table[metric].notna().any():
            shown[heading] = [metric_text(metric, value) for value in table[metric]]
        if metric == "nll":
            shown["Above the best"] = above
    return shown


def notes_by_method(table: pd.DataFrame) -> list[str]:
    return [f"{row.method}: {row.note}" for row in table.itertuples() if row.note]


def choices_table(decision: Decision) -> pd.DataFrame:
    """The guaranteed and the empirical threshold, with their confusion counts."""
    rows = [
        {
            "Rule": rule,
            "Threshold": shortened(choice.value, decision.curves.view.probability),
            **{
                name.title(): percent(getattr(choice, name))
                for name in ("precision", "recall", "selected")
            },
            "True pos.": f"{choice.true_positives:,}",
            "False pos.": f"{choice.false_positives:,}",
            "False neg.": f"{choice.false_negatives:,}",
            "True neg.": f"{choice.true_negatives:,}",
        }
        for rule, choice in decision.by_rule.items()
        if choice.value is not None
    ]
    return pd.DataFrame(rows)


def round_thresholds_table(curves: Curves) -> pd.DataFrame:
    shown = pd.DataFrame({"Threshold": curves.round_before["threshold"].map(str)})
    for when, table in (("Raw", curves.round_before), ("Calibrated", curves.round_after)):
        for name in ("precision", "recall", "selected"):
            shown[f"{when} {name}"] = _texts(table[name])
    return shown


def bins_table(reliability: pd.DataFrame) -> pd.DataFrame:
    def span(low: str, high: str) -> pd.Series:
        return _texts(reliability[low]) + " to " + _texts(reliability[high])

    return pd.DataFrame(
        {
            "Bin": span("lower", "upper"),
            "Rows": reliability["rows"].map("{:,}".format),
            "Mean probability": _texts(reliability["probability"]),
            "Observed rate": _texts(reliability["observed"]),
            "95% interval": span("observed_low", "observed_high"),
            "Gap (points)": (100 * reliability["gap"]).map("{:+.1f}".format),
        }
    )
