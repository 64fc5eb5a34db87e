"""Rank methods by held-out log loss, and recommend the simplest that is as good as the best."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..data import Predictions, main_view, predicted_of
from ..measures import evaluate, row_losses
from ..methods import METHODS
from ..util import Array
from .folds import id_codes
from .split import Plan
from .trial import Trial

Z_95 = 1.96


@dataclass(frozen=True)
class Standing:
    """A method's mean log loss above the best one's, on the same rows."""

    difference: float
    error: float
    changed: float  # the share of rows whose predicted class it changes
    warning: str | None

    @property
    def tied(self) -> bool:
        return self.difference <= Z_95 * self.error + 1e-12


@dataclass(frozen=True)
class Ranking:
    standings: dict[str, Standing]  # best first
    recommended: str
    reason: str


def rank(plan: Plan, trials: Mapping[str, Trial]) -> Ranking:
    simplest_first = [name for name in METHODS if name in trials]
    names = sorted(simplest_first, key=lambda name: evaluate(trials[name].calibrated).nll)
    best = row_losses(trials[names[0]].calibrated)
    ids = id_codes(plan.test, plan.settings["group"]) if "group" in plan.settings else None
    standings = {}
    for name in names:
        calibrated = trials[name].calibrated
        difference = _mean_and_error(row_losses(calibrated) - best, plan.test.counts, ids)
        standings[name] = Standing(*difference, *_changes(plan.test, calibrated))
    if "none" in trials and _is_flawless_by_chance(plan.test):
        reason = (
            f"Keep the model as it is for now: it makes no mistake on these {plan.test.rows:,} "
            "rows, so any method would gain just by claiming certainty. Add rows."
        )
        return Ranking(standings, "none", reason)
    recommended = next(
        name
        for name in simplest_first
        if standings[name].difference <= standings[name].error + 1e-12
    )
    return Ranking(standings, recommended, _reason(recommended, names[0], trials))


def _is_flawless_by_chance(raw: Predictions) -> bool:
    """With no mistake in sight, standard errors know nothing of what a mistake would cost."""
    return evaluate(raw).accuracy == 1 and not evaluate(raw).binned.above_noise


def _mean_and_error(values: Array, counts: Array | None, ids: Array | None) -> tuple[float, float]:
    """Rows that share an id count as one observation in the standard error."""
    mean, weights = float(np.average(values, weights=counts)), 1 if counts is None else counts
    rows = len(values) if counts is None else int(counts.sum())
    if ids is None:
        squares = weights * (values - mean) ** 2
    else:
        squares = np.square(np.bincount(ids, weights * (values - mean)), dtype=float)
    units = rows if ids is None else len(squares)
    return mean, float(np.sqrt(squares.sum() * units / max(units - 1, 1)) / rows)


def _changes(raw: Predictions, calibrated: Predictions) -> tuple[float, str | None]:
    changed = main_view(raw).mean(predicted_of(raw) != predicted_of(calibrated))
    if not changed:
        return 0.0, None
    before, after = evaluate(raw).accuracy, evaluate(calibrated).accuracy
    share = f"{changed:.2%}" if changed >= 1e-4 else "under 0.01%"
    where = " (at 0.5)" if raw.kind == "binary" else ""
    warning = f"Changes the predicted class{where} in {share} of rows"
    if after < before:
        warning += f", and lowers accuracy from {before:.2%} to {after:.2%}"
    return changed, warning + "."


def _reason(recommended: str, best: str, trials: Mapping[str, Trial]) -> str:
    loss = {name: f"{evaluate(trial.calibrated).nll:.4f}" for name, trial in trials.items()}
    if recommended == "none":
        if best == "none":
            return f"Keep the model as it is: no method beats its log loss of {loss['none']}."
        return (
            f"Keep the model as it is: its log loss of {loss['none']} is within one standard "
            f"error of the best ({best}, {loss[best]})."
        )
    gain = f", against {loss['none']} uncalibrated" if "none" in loss else ""
    if recommended == best:
        return (
            f"Use {best}: it has the lowest held-out log loss ({loss[best]}{gain}), and no "
            "simpler method is within one standard error."
        )
    return (
        f"Use {recommended}: it is the simplest method whose held-out log loss "
        f"({loss[recommended]}{gain}) is within one standard error of the best "
        f"({best}, {loss[best]})."
    )
