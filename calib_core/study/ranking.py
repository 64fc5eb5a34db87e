"""Rank methods by held-out log loss, and recommend the simplest that is as good as the best."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..data import Predictions, main_view, predicted_of
from ..measures import evaluate, mean_and_error, row_losses
from ..methods import METHODS
from ..util import counted
from .trial import Trial

# Both are totals over the test rows, so a method's own outliers cannot widen them. A method that
# does not help gains c nats by chance only about exp(-c) of the time.
TIED_NATS = 3
UNSMOOTHED_NATS = 35  # what one mistake costs where a method has said 0 or 1


@dataclass(frozen=True)
class Standing:
    """A method's mean log loss above the best one's, on the same rows."""

    difference: float
    error: float
    tied: bool
    changed: float  # the share of rows whose predicted class it changes
    warning: str | None


@dataclass(frozen=True)
class Ranking:
    standings: dict[str, Standing]  # best first
    recommended: str
    reason: str
    tolerance: float  # a method this near to the best is tied with it


def rank(test: Predictions, trials: Mapping[str, Trial]) -> Ranking:
    loss = {name: evaluate(trials[name].calibrated).nll for name in METHODS if name in trials}
    best_first = sorted(loss, key=loss.__getitem__)
    best = trials[best_first[0]].calibrated
    nat = 1 / _effective_size(best)
    standings = {}
    for name in best_first:
        calibrated = trials[name].calibrated
        difference, error = mean_and_error(row_losses(calibrated) - row_losses(best), test.design)
        tied = difference <= TIED_NATS * nat
        standings[name] = Standing(difference, error, tied, *_changes(test, calibrated))
    if "none" in trials and _is_flawless_by_chance(test):
        reason = (
            f"Keep the model as it is for now: it makes no mistake on "
            f"{counted(test.rows)}, so any method would gain just by claiming certainty. Add rows."
        )
        return Ranking(standings, "none", reason, TIED_NATS * nat)
    return Ranking(standings, *_recommend(loss, nat), TIED_NATS * nat)


def _recommend(loss: Mapping[str, float], nat: float) -> tuple[str, str]:
    """`loss` is simplest first, so nothing that loses to "none" can be chosen before it."""
    smooth = {name: value for name, value in loss.items() if not METHODS[name].unsmoothed}
    leader = min(loss, key=loss.__getitem__)
    lead = min(smooth.values(), default=np.inf) - loss[leader]
    eligible = loss if lead > UNSMOOTHED_NATS * nat else smooth
    best = min(eligible, key=eligible.__getitem__)
    chosen = next(name for name in eligible if loss[name] <= loss[best] + TIED_NATS * nat)
    reason = _reason(chosen, best, loss, TIED_NATS * nat)
    if loss[leader] < loss[best]:
        reason += (
            f" {leader} ({loss[leader]:.4f}) is passed over: it can say exactly 0 or 1, and one "
            "mistake there would cost more than its lead."
        )
    return chosen, reason


def _reason(chosen: str, best: str, loss: Mapping[str, float], tolerance: float) -> str:
    margin = f"{tolerance:.4f}" if tolerance >= 1e-3 else f"{tolerance:.2g}"
    tie = f"within {margin} of {best}'s {loss[best]:.4f}, which on these rows is a tie"
    if chosen == "none":
        how = "is not beaten by any smooth method" if best == "none" else f"is {tie}"
        return f"Keep the model as it is: its held-out log loss of {loss['none']:.4f} {how}."
    figures = f"{loss[chosen]:.4f}"
    figures += f", against {loss['none']:.4f} uncalibrated" if "none" in loss else ""
    if chosen == best:
        return (
            f"Use {best}: its held-out log loss is {figures}, and no simpler method ties with it."
        )
    return f"Use {chosen}: it is the simplest method whose held-out log loss ({figures}) is {tie}."


def _effective_size(best: Predictions) -> float:
    """How many independent, unweighted outcomes would say as much as these rows do."""
    tags = best.model_output.width if best.kind == "multilabel" else 1
    if best.weights is None and best.groups is None:
        return best.rows * tags
    values = row_losses(best) if best.kind == "multilabel" else _residuals(best)
    mean, error = mean_and_error(values, best.design)
    variance = np.average((values - mean) ** 2, weights=best.design.row_weights)
    size = max(float(variance) / error**2, 1) if error > 0 else best.rows
    return tags * (min(size, best.rows) if best.weights is None else size)


def _residuals(data: Predictions) -> np.ndarray:
    view = main_view(data)
    return view.outcome - view.probability


def _is_flawless_by_chance(raw: Predictions) -> bool:
    """With no mistake in sight, the rows say nothing of what a mistake would cost."""
    if raw.kind == "multilabel" or evaluate(raw).accuracy < 1:
        return False
    return evaluate(raw).verdict in ("too few rows to tell", "no evidence of miscalibration")


def _changes(raw: Predictions, calibrated: Predictions) -> tuple[float, str | None]:
    if raw.kind == "multilabel":
        return np.nan, None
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
