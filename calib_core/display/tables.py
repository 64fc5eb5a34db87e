"""Results as tables of text for people: the same in the app, the report and the terminal."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..util import percent

if TYPE_CHECKING:
    from ..study import Comparison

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
    "intercept_in_the_large": "Intercept in the large",
    "observed_expected": "Observed : expected",
    "raw_nll": "Raw log loss",
    "probability": "Mean probability",
    "observed": "Observed rate",
    "changed": "Predictions changed",
}
_SHARES = {"ece", "noise_floor", "mce", "classwise_ece", "accuracy", "changed"}
_SHARES |= {"probability", "observed"}


def metric_text(metric: str, value: float | None) -> str:
    if value is None or pd.isna(value):
        return "–"
    if metric not in _SHARES:
        return f"{value:.2f}" if metric in ("slope", "intercept") else f"{value:.4f}"
    return f"{value:.4%}" if 0 < value < 1e-3 else f"{value:.2%}"


def _texts(values: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    return values.map(lambda value: "–" if pd.isna(value) else text(value))


def methods_table(comparison: "Comparison", table: pd.DataFrame) -> pd.DataFrame:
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


def _shown(table: pd.DataFrame, names: dict[str, str], metrics: Sequence[str]) -> pd.DataFrame:
    shown = table[list(names)].rename(columns=names)
    for metric in metrics:
        shown[HEADINGS[metric]] = [metric_text(metric, value) for value in table[metric]]
    return shown


def breakdown_table(groups: pd.DataFrame) -> pd.DataFrame:
    names = {"group": "Group", "rows": "Rows", "verdict": "Verdict"}
    return _shown(groups, names, ("probability", "observed", "ece", "noise_floor"))


def tags_table(tags: pd.DataFrame) -> pd.DataFrame:
    names = {"tag": "Tag", "positives": "Positives", "verdict": "Verdict"}
    return _shown(tags, names, ("observed_expected", "ece", "nll", "auc"))


def models_table(table: pd.DataFrame) -> pd.DataFrame:
    shown = _shown(
        table, {"model": "Model", "method": "Method"}, ("nll", "raw_nll", "brier", "auc")
    )
    shown["Standing"] = ["best", *("tied" if tied else "worse" for tied in table["tied"].iloc[1:])]
    for name in ("precision", "recall") if "recall" in table else ():
        shown[name.title()] = _texts(table[name])
    return shown
