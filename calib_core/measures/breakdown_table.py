"""Calibration in parts of the data: by a column, by period, by class or tag, or in the top k."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, View, effective_size, independent_units, require_labels
from ..util import DEFAULT_BINS, Array, CalibrationError, check_bins, counted, listed, stop_if_asked
from . import scoring
from .bins import bin_view, exact_interval
from .headlines import Headline
from .intervals import Interval, ViewIntervals
from .series import rates_in_view
from .tags import verdicts_in_words
from .verdict import TOO_FEW, Candidate, examine, is_confidence, verdict_columns
from .ways import CLASS, TOP_K, Division, Group, Way, way_named

CURVE_COLUMNS = ["rows", "observed", "observed_low", "observed_high"]
POINTS_OF_PLAIN_CURVE = 8


def breakdown(
    data: Predictions,
    by: str | Sequence[str] | Way | None = None,
    *,
    period: str | None = None,
    calibrated: Predictions | None = None,
    threshold: float | None = None,
    selected: Any = None,
    bins: int = DEFAULT_BINS,
    binning: str = "width",
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Measure calibration in each subgroup.

    Parameters
    ----------
    data : Predictions
    by : str, or a list of columns
        A column of the file, or "time", "predicted class", "class", "top k" or "tag". Numbers are
        cut into ranges, and dates into periods. By default, the first of these that suits.
    period : "minute", "hour", "day", "week", "month", "quarter" or "year"
        For dates. By default, the shortest that gives a few periods with enough rows.
    calibrated : Predictions
        The same rows after calibration. Adds columns that end in `_after`.
    threshold : float
        Adds the share selected and the precision at this probability, calibrated if given.
    selected : one boolean per row
        The same for rows that were selected some other way.
    bins, binning
        As for `evaluate`.
    day_first : bool
        For a column of dates such as 01/02/2024.

    Returns
    -------
    DataFrame
        One row per group: worst first, or in time order for periods. `off` allows for the number
        of groups. `slope`, `observed_expected` and `auc` have 95% intervals in columns that end in
        `_low` and `_high`. `reliability` holds the group's curve, as a list of points. A figure
        that a group cannot give is NaN. `attrs["headline"]` names the worst group.

    Examples
    --------
    >>> data = Predictions.from_probabilities([0.2, 0.4, 0.9], [0, 1, 1], times=[2023, 2023, 2024])
    >>> breakdown(data, "time")[["group", "rows", "observed"]].to_numpy().tolist()
    [['2023', 2, 0.5], ['2024', 1, 1.0]]
    """
    require_labels(data)
    check_bins(bins, binning)
    _check_rows(data, calibrated, threshold, selected)
    way = way_named(data, by, needs_dates=period is not None)
    division = Division.of(data, way, day_first, period)
    of_confidence = is_confidence(data) and way != CLASS

    table = division.describe(data)
    if data.scale == "score":
        table = table.join(_of_plain_scores(division.groups(data), data.model_output.direction))
    else:
        table = table.join(_calibration(division.groups(data), bins, binning, of_confidence))
    table = table.join(pd.DataFrame(_estimates(group.view) for group in division.groups(data)))
    if calibrated is not None:
        after = _calibration(division.groups(calibrated), bins, binning, of_confidence)
        table = table.join(after.drop(columns="observed").add_suffix("_after"))

    # Rows are selected by one score, which says nothing of another class or of the top k.
    if threshold is not None and way != TOP_K:
        groups = division.groups(calibrated or data)
        figures = (_precision(each.view, _reaches(each.view, threshold)) for each in groups)
        table = table.join(pd.DataFrame(figures))
    elif selected is not None and way not in (CLASS, TOP_K):
        groups = division.groups(data, np.asarray(selected, bool))
        table = table.join(pd.DataFrame(_precision(each.view, each.selected) for each in groups))
    return _ordered_and_worded(table, way, is_plain=data.scale == "score")


def _check_rows(
    data: Predictions, calibrated: Predictions | None, threshold: float | None, selected: Any
) -> None:
    labels = require_labels(data)
    if calibrated is not None and not np.array_equal(require_labels(calibrated), labels):
        raise CalibrationError("The calibrated predictions must be of the same rows, in order.")
    if calibrated is not None and calibrated.scale == "score":
        raise CalibrationError("The calibrated predictions must be probabilities.")
    if threshold is not None and (selected is not None or not 0 <= threshold <= 1):
        raise CalibrationError("Give a threshold from 0 to 1, or the selected rows, but not both.")
    if threshold is not None and (calibrated or data).scale == "score":
        raise CalibrationError(
            "A threshold is a probability, and these scores state none.",
            "Give the rows that pass your rule with {}.",
            "selected",
        )
    if selected is not None and np.shape(selected) != labels.shape:
        raise CalibrationError("Give the selected rows as one True or False per label.")


def _calibration(
    groups: Iterable[Group], bins: int, binning: str, of_confidence: bool
) -> pd.DataFrame:
    """Each group's error, verdict and curve."""
    figures, candidates, curves = [], [], []
    for group in groups:
        stop_if_asked()
        shown = bin_view(group.view, bins, binning, group.weight_ratio)
        examination = examine(group.view, shown, of_confidence, is_part=True)
        figures.append(
            {
                "probability": shown.mean_probability,
                "observed": group.view.rate,
                "ece": shown.ece,
                "noise_floor": shown.noise_floor,
            }
        )
        candidates.append(Candidate.of(examination))
        curves.append(_points(examination.fine.merged().table(), "probability"))
    return pd.DataFrame(figures).assign(
        **verdict_columns(candidates), reliability=pd.Series(curves)
    )


def _of_plain_scores(groups: Iterable[Group], direction: int) -> pd.DataFrame:
    """The columns of `_calibration`, of which plain scores give only the rate and the curve."""
    nothing = dict.fromkeys(["probability", "ece", "noise_floor", "p_value"], np.nan)
    figures = []
    for group in groups:
        stop_if_asked()
        curve = rates_in_view(group.view, direction, POINTS_OF_PLAIN_CURVE, group.weight_ratio)
        figures.append(
            {
                "observed": group.view.rate,
                **nothing,
                "off": False,
                "verdict": None,
                "reliability": _points(curve, "score"),
            }
        )
    return pd.DataFrame(figures)


def _points(curve: pd.DataFrame, along: str) -> list[dict[str, float]]:
    columns = {name: curve[name].tolist() for name in [along, *CURVE_COLUMNS]}
    return [dict(zip(columns, point, strict=True)) for point in zip(*columns.values(), strict=True)]


def _estimates(view: View) -> dict[str, float]:
    """The slope, observed : expected and AUC, each with its 95% interval."""
    stop_if_asked()
    line = None if view.is_plain else scoring.calibration_line(view)
    ratio = None if view.is_plain else scoring.observed_expected(view)
    auc = scoring.auc(view)
    values = {"slope": line.slope if line else None, "observed_expected": ratio, "auc": auc}

    intervals = dict.fromkeys(values, Interval(np.nan, np.nan))
    if independent_units(view) > 1:
        formulas = ViewIntervals(view)
        if line is not None:
            intervals["slope"] = formulas.line(line).slope
        if ratio is not None:
            intervals["observed_expected"] = formulas.observed_expected(ratio)
        if auc is not None:
            intervals["auc"] = formulas.auc(auc)

    figures = {}
    for name, value in values.items():
        figures[name] = np.nan if value is None else value
        figures[f"{name}_low"], figures[f"{name}_high"] = intervals[name]
    return figures


def _reaches(view: View, threshold: float) -> Array:
    """The float32 nearest to the threshold stands for it, even where it lies just below."""
    return (view.probability >= threshold) | (view.probability == np.float32(threshold))


def _precision(view: View, is_selected: Array | None) -> dict[str, float]:
    """The share of rows selected, and the share of those that are positive, with its interval."""
    assert is_selected is not None
    precision = low = high = np.nan
    if is_selected.any():
        part = view.part(is_selected)
        precision = part.rate
        trials = np.array(max(effective_size(part.outcome, part), 1))
        low, high = map(float, exact_interval(precision * trials, trials))
    return {
        "selected": view.mean(is_selected),
        "precision": precision,
        "precision_low": low,
        "precision_high": high,
    }


def _ordered_and_worded(table: pd.DataFrame, way: Way, is_plain: bool) -> pd.DataFrame:
    noun = "period" if way.is_dated else "group"
    if "off_after" in table:
        headline = _headline_after(table, noun, is_plain)
    elif is_plain:
        headline = _headline_of_ranking(table, noun)
    else:
        headline = _headline(table, noun, "")

    if way.is_dated:
        order = "In time order."
    elif not is_plain:
        table = _worst_first(table, "")
        order = "Worst first, before calibration."
    elif "off_after" in table:
        table = _worst_first(table, "_after")
        order = "Worst first, after calibration."
    else:
        table = table.sort_values("auc", kind="stable", ignore_index=True)
        order = "Lowest AUC first."
    curves = [name for name in table if name.startswith("reliability")]
    table = table[[*table.columns.drop(curves), *curves]]
    table.attrs.update(
        by=way.by,
        headline=headline.summary,
        details=headline.details,
        state=headline.state,
        order=order,
        is_plain=is_plain,
        true_rows=way.is_by_class,  # `rows` then counts a class's own, though all are measured
    )
    return table


def _worst_first(table: pd.DataFrame, suffix: str) -> pd.DataFrame:
    """The groups that are off, then the others, each by how far the ECE exceeds its noise floor."""
    excess = table[f"ece{suffix}"] - table[f"noise_floor{suffix}"]
    return table.iloc[np.lexsort([-excess, ~table[f"off{suffix}"]])].reset_index(drop=True)


def _headline(table: pd.DataFrame, noun: str, suffix: str) -> Headline:
    off = int(table[f"off{suffix}"].sum())
    unclear = int((table[f"verdict{suffix}"] == TOO_FEW).sum())
    if unclear == len(table):
        return Headline(f"Every {noun} has too few rows to tell.", "", "unclear")
    details = f"Too few rows to tell in {unclear:,} of {counted(len(table), noun)}."
    details = details if unclear else ""
    if not off:
        return Headline(f"No {noun} is off beyond chance.", details, "good")
    worst = _worst_first(table, suffix).head(1)
    name, fault = listed(worst["group"]), verdicts_in_words(worst, suffix).item()
    share = f"{off:,} of {counted(len(table), noun)}"
    if off == 1:
        return Headline(f"{share} is off: {name} is {fault}.", details, "bad")
    return Headline(f"{share} are off. The worst is {name}, which is {fault}.", details, "bad")


def _headline_after(table: pd.DataFrame, noun: str, is_plain: bool) -> Headline:
    after = _headline(table, noun, "_after")
    details = after.details
    if not is_plain:
        details = f"Before calibration, {_headline(table, noun, '').as_clause} {details}".strip()
    return Headline(f"After calibration, {after.as_clause}", details, after.state)


def _headline_of_ranking(table: pd.DataFrame, noun: str) -> Headline:
    """The groups are compared by their intervals, as a small one's AUC is mostly chance."""
    ranked = table.dropna(subset="auc_low")
    if len(ranked) < 2:
        return Headline(f"There are not two {noun}s with both outcomes to compare.", "", "unclear")
    lowest, highest = (
        ranked.loc[ranked["auc_high"].idxmin()],
        ranked.loc[ranked["auc_low"].idxmax()],
    )
    if lowest["auc_high"] >= highest["auc_low"]:
        return Headline(f"The scores rank about equally well in every {noun}.", "", None)
    summary = (
        f"The scores rank less well in {listed([lowest['group']])}, with an AUC of "
        f"{lowest['auc']:.2f}, than in {listed([highest['group']])}, with {highest['auc']:.2f}."
    )
    return Headline(summary, "", None)
