"""Results as tables of text for people: the same in the app, the report and the terminal."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..measures import Evaluation
from ..methods import METHODS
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
    "intercept": "Intercept, with slope",
    "intercept_in_the_large": "Intercept in the large",
    "observed_expected": "Observed : expected",
    "raw_nll": "Raw log loss",
    "probability": "Mean probability",
    "observed": "Observed rate",
    "changed": "Predictions changed",
}
KEY_METRICS = ("ece", "noise_floor", "nll", "brier", "slope", "accuracy", "auc")
ALL_METRICS = (
    *("ece", "noise_floor", "mce", "nll", "brier", "accuracy", "auc"),
    *("observed_expected", "intercept_in_the_large", "slope", "intercept"),
)
_SHARES = {"ece", "noise_floor", "mce", "classwise_ece", "accuracy", "changed"}
_SHARES |= {"probability", "observed"}
_DIGITS = {"slope": 2, "intercept": 2, "intercept_in_the_large": 2, "observed_expected": 3}
MISSING, NO_CUT = "–", "out of reach"


def metric_text(metric: str, value: float | None) -> str:
    if value is None or pd.isna(value):
        return MISSING
    if metric not in _SHARES:
        return f"{value:z.{_DIGITS.get(metric, 4)}f}"
    return f"{value:.4%}" if 0 < value < 1e-3 else f"{value:.2%}"


def small_loss(value: float) -> str:
    """A difference of log losses, with two digits however small it is."""
    return f"{value:z.4f}" if abs(value) >= 1e-3 else f"{value:z.2g}"


def figures_table(evaluation: Evaluation) -> pd.DataFrame:
    """Every metric that the data gives, with its 95% interval if it has one."""
    rows = []
    for metric in ALL_METRICS:
        if (value := getattr(evaluation, metric)) is not None:
            ends = (metric_text(metric, end) for end in evaluation.intervals.get(metric, ()))
            rows.append((HEADINGS[metric], metric_text(metric, value), " to ".join(ends)))
    return pd.DataFrame(rows, columns=["Figure", "Value", "95% interval"])


def key_figures_table(evaluations: Mapping[str, Evaluation]) -> pd.DataFrame:
    """The main metrics, in a column for each heading."""
    columns = {
        heading: [metric_text(metric, getattr(each, metric)) for metric in KEY_METRICS]
        for heading, each in evaluations.items()
    }
    table = pd.DataFrame({"Figure": [HEADINGS[metric] for metric in KEY_METRICS], **columns})
    return table[(table[list(columns)] != MISSING).any(axis=1)]


def methods_table(comparison: "Comparison", table: pd.DataFrame) -> pd.DataFrame:
    """The fitted methods of a comparison's table, with whichever metrics it has."""
    table = table[table["nll"].notna()]
    standings = [_method_standing(comparison, table, row) for row in table.itertuples()]
    first = pd.DataFrame({"Method": table["method"], "Standing": standings})
    others = [name for name in HEADINGS if name in table and table[name].notna().any()]
    others.remove("nll")
    return first.join([_metrics(table, ["nll"]), _differences(table), _metrics(table, others)])


def _method_standing(comparison: "Comparison", table: pd.DataFrame, row: Any) -> str:
    """A tie is a matter of the margin. Beyond it, only an interval above zero says "worse"."""
    chosen = table.loc[comparison.recommended]
    is_chosen, is_best = row.method == comparison.recommended, row.method == table.index[0]
    if is_chosen and not row.tied:
        return "recommended"
    if METHODS[row.method].unsmoothed and not chosen["tied"] and row.nll < chosen["nll"]:
        return "passed over"
    if not row.tied:
        return "worse" if row.difference_low > 0 else "behind, within chance"
    place = "best" if is_best else "tied"
    return f"recommended, {place}" if is_chosen else place


def _differences(table: pd.DataFrame) -> pd.DataFrame:
    """The first row is the best."""
    rest = table.iloc[1:]
    columns = {
        "Above the best": rest["difference"].map(small_loss),
        "95% interval": span(rest["difference_low"], rest["difference_high"], small_loss),
    }
    return pd.DataFrame(columns, dtype=object).reindex(table.index, fill_value=MISSING)


def notes_by_method(table: pd.DataFrame) -> list[str]:
    return [f"{row.method}: {row.note}" for row in table.itertuples() if row.note]


def bins_table(reliability: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Bin": span(reliability["lower"], reliability["upper"]),
            "Rows": reliability["rows"].map("{:,}".format),
            "Mean probability": texts(reliability["probability"]),
            "Observed rate": texts(reliability["observed"]),
            "95% interval": span(reliability["observed_low"], reliability["observed_high"]),
            "Gap (points)": (100 * reliability["gap"]).map("{:+.1f}".format),
        }
    )


def breakdown_table(groups: pd.DataFrame) -> pd.DataFrame:
    shown = pd.DataFrame(
        {
            "Period" if "start" in groups else "Group": groups["group"],
            "True rows" if groups.attrs.get("true_rows") else "Rows": groups["rows"].map(
                "{:,}".format
            ),
            "Verdict": _verdicts(groups["verdict"]),
        }
    ).join(_metrics(groups, ["ece", "noise_floor", "probability", "observed"]))
    if "ece_after" in groups:
        shown["Verdict after"] = _verdicts(groups["verdict_after"])
        shown["ECE after"] = [metric_text("ece", value) for value in groups["ece_after"]]
        shown["Floor after"] = [metric_text("ece", value) for value in groups["noise_floor_after"]]
    if "precision" in groups:
        shown["Selected"] = texts(groups["selected"])
        shown["Precision"] = texts(groups["precision"])
    return shown


def tags_table(tags: pd.DataFrame) -> pd.DataFrame:
    first = {"Tag": tags["tag"], "Positives": tags["positives"].map("{:,}".format)}
    shown = pd.DataFrame({**first, "Verdict": _verdicts(tags["verdict"])})
    shown["Avoidable loss"] = tags["avoidable_loss"].map("{:.0%}".format)
    return shown.join(_metrics(tags, ["observed_expected", "ece", "noise_floor", "auc"]))


def models_table(table: pd.DataFrame) -> pd.DataFrame:
    standings = ["best", *("tied" if tied else "worse" for tied in table["tied"].iloc[1:])]
    shown = pd.DataFrame({"Model": table["model"], "Standing": standings})
    if "recall" in table:
        other = "recall" if "observed_recall" in table else "precision"
        shown[f"Observed {other}"] = texts(table[f"observed_{other}"]).replace(MISSING, NO_CUT)
        reached = texts(table[other]) + " " + table["evidence"].replace("observed", "").fillna("")
        shown[f"Deployed {other}"] = reached.str.strip().replace(MISSING, NO_CUT)
    shown = shown.join([_metrics(table, ["nll"]), _differences(table)])
    return shown.join(_metrics(table, ["raw_nll", "brier", "auc"])).assign(Method=table["method"])


def _verdicts(verdicts: pd.Series) -> pd.Series:
    return verdicts.str.removesuffix(" of miscalibration").str.removesuffix(" to tell")


def _metrics(table: pd.DataFrame, metrics: Iterable[str]) -> pd.DataFrame:
    columns = {HEADINGS[name]: [metric_text(name, v) for v in table[name]] for name in metrics}
    return pd.DataFrame(columns, index=table.index)


def texts(values: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    cells = [MISSING if pd.isna(value) else text(value) for value in values]
    return pd.Series(cells, values.index, dtype=object)


def span(low: pd.Series, high: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    return (texts(low, text) + " to " + texts(high, text)).where(low.abs() < math.inf, MISSING)
