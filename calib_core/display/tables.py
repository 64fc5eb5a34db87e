"""Results as tables of text for people: the same in the app, the report and the terminal."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..measures import NO_EVIDENCE, TOO_FEW, Evaluation, verdicts_in_words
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
    *("ece", "noise_floor", "mce", "classwise_ece", "nll", "brier", "accuracy", "auc"),
    *("observed_expected", "intercept_in_the_large", "slope", "intercept"),
)
MISSING, NO_CUT = "–", "out of reach"

_ERRORS = {"ece", "noise_floor", "mce", "classwise_ece"}
_SHARES = {"accuracy", "changed", "probability", "observed"}
_DIGITS = {
    "slope": 2,
    "intercept": 2,
    "intercept_in_the_large": 2,
    "observed_expected": 2,
    "auc": 3,
}
_LAST_DIGIT = 0.0001  # of a log loss
_SHORT_VERDICTS = {NO_EVIDENCE: "no evidence", TOO_FEW: "too few rows"}


def method_name(method: str) -> str:
    """As every table and chart writes it."""
    return {"none": "uncalibrated", "base-rate": "base rate"}.get(method, method)


def metric_text(metric: str, value: float | None) -> str:
    """An error has the digits that it has in a sentence."""
    if value is None or pd.isna(value):
        return MISSING
    if metric in _ERRORS:
        return f"{value:.1%}" if value >= 0.0095 or value < 1e-8 else f"{_two_digits(100 * value)}%"
    if metric in _SHARES:
        return percent(value)
    return f"{value:z.{_DIGITS.get(metric, 4)}f}"


def small_loss(value: float) -> str:
    """A difference of log losses, with two digits down to a millionth."""
    return f"{value:z.4f}" if abs(value) >= 1e-3 else _two_digits(round(value, 7) + 0.0)


def score_text(score: float, levels: tuple[str, ...] = ()) -> str:
    """A plain score in its own units."""
    if levels:
        return levels[round(score)]
    if abs(score) >= 1000:
        return f"{score:,.0f}"
    return np.format_float_positional(round(score, 12) + 0.0, 4, fractional=False, trim="-")


def _two_digits(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")


def _worth_showing(evaluation: Evaluation, metric: str) -> float | None:
    """The metric, unless it would repeat another or mislead."""
    kind = evaluation.data.kind
    if metric == "classwise_ece" and kind != "multiclass":
        return None
    if metric == "accuracy" and kind == "binary" and evaluation.is_confidence:
        return None  # it is that of a cut at 0.5, and would be taken for that of the answers
    return getattr(evaluation, metric)


def figures_table(evaluation: Evaluation) -> pd.DataFrame:
    """Every metric that the data gives, with its 95% interval if it has one."""
    rows = []
    for metric in ALL_METRICS:
        if (value := _worth_showing(evaluation, metric)) is None:
            continue
        ends = (metric_text(metric, end) for end in evaluation.intervals.get(metric, ()))
        rows.append((HEADINGS[metric], metric_text(metric, value), " to ".join(ends)))
    return pd.DataFrame(rows, columns=["Figure", "Value", "95% interval"])


def key_figures_table(evaluations: Mapping[str, Evaluation]) -> pd.DataFrame:
    """The main metrics, in a column for each heading."""
    columns = {
        heading: [metric_text(metric, _worth_showing(each, metric)) for metric in KEY_METRICS]
        for heading, each in evaluations.items()
    }
    table = pd.DataFrame({"Figure": [HEADINGS[metric] for metric in KEY_METRICS], **columns})
    return table[(table[list(columns)] != MISSING).any(axis=1)]


def methods_table(comparison: "Comparison", table: pd.DataFrame) -> pd.DataFrame:
    """The fitted methods of a comparison's table, with whichever metrics it has."""
    table = table[table["nll"].notna()]
    start, end = tied_differences(comparison, table)
    standings = pd.Series("tied", table.index)
    standings[table["difference"] < start] = "passed over"
    standings[table["difference"] > end] = "behind"
    standings[comparison.recommended] = "recommended"
    first = pd.DataFrame({"Method": table["method"].map(method_name), "Standing": standings})
    others = [name for name in HEADINGS if name in table and name != "nll"]
    if not (table["changed"] > 0).any():
        others.remove("changed")
    return first.join([_metrics(table, ["nll"]), _differences(table), _metrics(table, others)])


def tied_differences(comparison: "Comparison", table: pd.DataFrame) -> tuple[float, float]:
    """The losses above the best that are tied: from the best method that is not passed over."""
    tolerance, differences = comparison.ranking.tolerance, table["difference"]
    recommended = differences[comparison.recommended]
    if recommended <= tolerance:
        return 0.0, tolerance
    is_smooth = table["method"].map(lambda method: not METHODS[method].unsmoothed)
    near = differences[is_smooth & (differences >= recommended - tolerance)]
    start = min([recommended, *near])
    return start, start + tolerance


def _differences(table: pd.DataFrame) -> pd.DataFrame:
    """The first row is the best. The numbers have the digits of the log losses beside them."""
    rest = table.iloc[1:]
    columns = {
        "Above the best": texts(rest["difference"], _difference_text),
        "95% interval": span(rest["difference_low"], rest["difference_high"], _bound_text),
    }
    return pd.DataFrame(columns, dtype=object).reindex(table.index, fill_value=MISSING)


def _difference_text(difference: float) -> str:
    if 0 < difference < _LAST_DIGIT:
        return f"< {_LAST_DIGIT}"
    return metric_text("nll", difference)


def _bound_text(bound: float) -> str:
    """An interval's end is not rounded to 0, as its sign tells whether the interval crosses 0."""
    if 0 < abs(bound) < _LAST_DIGIT:
        bound = math.copysign(_LAST_DIGIT, bound)
    return metric_text("nll", bound)


def notes_by_method(table: pd.DataFrame) -> list[str]:
    return [f"{method_name(row.method)}: {row.note}" for row in table.itertuples() if row.note]


def bins_table(reliability: pd.DataFrame, levels: tuple[str, ...] = ()) -> pd.DataFrame:
    """For `Evaluation.reliability`. `levels` are the words of a plain score."""
    observed = {
        "Observed rate": texts(reliability["observed"]),
        "95% interval": span(reliability["observed_low"], reliability["observed_high"]),
    }
    rows = _whole(reliability["rows"])
    lower, upper = reliability["lower"], reliability["upper"]
    if "score" in reliability:
        text = partial(score_text, levels=levels)
        scores = span(lower, upper, text).where(lower < upper, texts(lower, text))
        return pd.DataFrame({"Score": scores, "Rows": rows, **observed})
    return pd.DataFrame(
        {
            "Bin": span(lower, upper),
            "Rows": rows,
            "Mean probability": texts(reliability["probability"]),
            **observed,
            "Gap (points)": texts(100 * reliability["gap"], "{:+z.1f}".format),
        }
    )


def breakdown_table(groups: pd.DataFrame) -> pd.DataFrame:
    """Each estimate has its 95% interval in brackets."""
    name = "Period" if "start" in groups else "Group"
    rows = "True rows" if groups.attrs.get("true_rows") else "Rows"
    shown = pd.DataFrame({name: groups["group"], rows: _whole(groups["rows"])})
    if groups["verdict"].notna().any():
        shown["Verdict"] = _verdicts(groups)
    if "verdict_after" in groups:
        shown["Verdict after"] = _verdicts(groups, "_after")
    shown = shown.join(_metrics(groups, ["probability", "observed"]))
    for metric in ("observed_expected", "slope", "auc"):
        if groups[metric].notna().any():
            shown[HEADINGS[metric]] = _with_interval(groups, metric)
    shown = shown.join(_metrics(groups, ["ece", "noise_floor"]))
    if "ece_after" in groups:
        shown["ECE after"] = texts(groups["ece_after"], partial(metric_text, "ece"))
    if "precision" in groups:
        shown["Selected"] = texts(groups["selected"])
        shown["Precision"] = texts(groups["precision"])
    return shown


def segments_table(segments: pd.DataFrame) -> pd.DataFrame:
    """For `find_segments`."""
    return pd.DataFrame(
        {
            "Column": segments["column"],
            "Value": segments["value"],
            "Scores": segments["scores"],
            "Rows": _whole(segments["rows"]),
            "Observed rate": texts(segments["observed"]),
            "All rows, same scores": texts(segments["expected"]),
        }
    )


def adjustments_table(adjustments: pd.DataFrame) -> pd.DataFrame:
    """For `Calibrator.adjustments`: what each segment makes of a few probabilities."""
    examples = adjustments.drop(columns=["column", "value", "rows", "shift", "slope"])
    return pd.DataFrame(
        {
            "Column": adjustments["column"],
            "Value": adjustments["value"],
            "Rows": _whole(adjustments["rows"]),
            **{heading: texts(values) for heading, values in examples.items()},
        }
    )


def tags_table(tags: pd.DataFrame) -> pd.DataFrame:
    shown = pd.DataFrame(
        {
            "Tag": tags["tag"],
            "Positives": _whole(tags["positives"]),
            "Verdict": _verdicts(tags),
            "Avoidable loss": texts(tags["avoidable_loss"], "{:.0%}".format),
        }
    )
    return shown.join(_metrics(tags, ["observed_expected", "ece", "noise_floor", "auc"]))


def models_table(table: pd.DataFrame) -> pd.DataFrame:
    standings = ["best", *("tied" if tied else "worse" for tied in table["tied"].iloc[1:])]
    shown = pd.DataFrame({"Model": table["model"], "Standing": standings})
    if "recall" in table:
        other = "recall" if "observed_recall" in table else "precision"
        shown[f"Observed {other}"] = texts(table[f"observed_{other}"]).replace(MISSING, NO_CUT)
        evidence = table["evidence"].replace("observed", "").fillna("")
        reached = (texts(table[other]) + " " + evidence).str.strip()
        shown[f"Deployed {other}"] = reached.replace(MISSING, NO_CUT)
    shown = shown.join([_metrics(table, ["nll"]), _differences(table)])
    shown = shown.join(_metrics(table, ["raw_nll", "brier", "auc"]))
    return shown.assign(Method=table["method"].map(method_name))


def _verdicts(table: pd.DataFrame, suffix: str = "") -> pd.Series:
    return verdicts_in_words(table, suffix).replace(_SHORT_VERDICTS)


def _metrics(table: pd.DataFrame, metrics: Iterable[str]) -> pd.DataFrame:
    """A column for each metric that some row has."""
    columns = {
        HEADINGS[name]: texts(table[name], partial(metric_text, name))
        for name in metrics
        if table[name].notna().any()
    }
    return pd.DataFrame(columns, index=table.index)


def _with_interval(table: pd.DataFrame, metric: str) -> pd.Series:
    text = "{:z.2f}".format
    values = texts(table[metric], text)
    intervals = span(table[f"{metric}_low"], table[f"{metric}_high"], text)
    return values.where(intervals == MISSING, values + " (" + intervals + ")")


def _whole(numbers: pd.Series) -> pd.Series:
    return texts(numbers, "{:,}".format)


def texts(values: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    cells = [MISSING if pd.isna(value) else text(value) for value in values]
    return pd.Series(cells, values.index, dtype=object)


def span(low: pd.Series, high: pd.Series, text: Callable[[Any], str] = percent) -> pd.Series:
    return (texts(low, text) + " to " + texts(high, text)).where(low.abs() < math.inf, MISSING)
