"""Thresholds in words. No sentence here holds a user's text."""

from decimal import ROUND_FLOOR, Decimal

import numpy as np

from ..data import View
from ..measures import exact_interval
from ..util import Array, percent, points
from .choice import ThresholdChoice
from .counts import highest_below

ASSUMPTIONS = (
    "The guarantee assumes independent rows, from the same source as future ones, that the "
    "calibrator was not fitted on, and a target set before looking."
)


def shortened(value: float, scores: Array) -> str:
    """The threshold in as few digits as select the same rows: rounding up could drop a block."""
    below = highest_below(value, scores)
    for decimals in range(4, 18):
        short = Decimal(value).quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
        if float(short) > below and (short != 0 or value == 0):
            return f"{short:f}"
    return repr(value)


def promise(choice: ThresholdChoice) -> str:
    target = f"{100 * choice.target:g}%"
    if choice.confidence is None:
        return f"{choice.metric} reached {target} on the rows it was chosen on, with no guarantee"
    return f"{choice.metric} is at least {target}, with {100 * choice.confidence:g}% confidence"


def answer(choice: ThresholdChoice, view: View) -> str:
    if choice.value is None:
        return choice.notes[-1]
    other = "recall" if choice.metric == "precision" else "precision"
    return (
        f"Use the threshold {shortened(choice.value, view.probability)}: {promise(choice)}. "
        f"Expect about {percent(getattr(choice, other))} {other}."
    )


def cost(guaranteed: ThresholdChoice, empirical: ThresholdChoice) -> str | None:
    """What the guarantee gives up, against the plain empirical cut."""
    if guaranteed.confidence is None or guaranteed.value is None or empirical.value is None:
        return None
    other = "recall" if guaranteed.metric == "precision" else "precision"
    lost = max(getattr(empirical, other) - getattr(guaranteed, other), 0)
    return (
        f"The guarantee costs {points(lost)} of {other}. The plain empirical cut misses its "
        "target on new data about half the time."
    )


def still_holds(choice: ThresholdChoice, view: View) -> str:
    """Whether a stored threshold reaches its target on newly labelled rows."""
    assert choice.value is not None
    selected = view.part(view.probability >= choice.value)
    trials = selected.rows if choice.metric == "precision" else view.positives
    if trials == 0:
        lacking = "reaches the threshold" if choice.metric == "precision" else "is positive"
        return f"The threshold cannot be checked: no row {lacking}."
    low, high = map(float, exact_interval(np.array(selected.positives), np.array(trials)))
    if high < choice.target:
        finding = "The threshold no longer holds"
    elif low >= choice.target:
        finding = "The threshold still holds"
    else:
        finding = "These rows neither confirm nor contradict the threshold"
    return (
        f"{finding}: {choice.metric} is {percent(selected.positives / trials)} (95% interval "
        f"{percent(low)} to {percent(high)}), against a target of {100 * choice.target:g}%."
    )
