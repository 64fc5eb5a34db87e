"""Rank methods by held-out log loss, and recommend the simplest that is as good as the best."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..data import Predictions, main_view, mean_and_error, predicted_of
from ..measures import NO_EVIDENCE, TOO_FEW, evaluate, mean_of, row_losses
from ..methods import METHODS, baseline_of
from ..util import counted
from .trial import Trial

# Both are totals over the test rows, so a method's own outliers cannot widen them. A method that
# does not help gains c nats by chance only about exp(-c) of the time.
TIED_NATS = 3
CERTAINTY_NATS = 35  # what one mistake costs where a method has said 0 or 1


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
    details: str
    tolerance: float  # a method this near to the best is tied with it


def rank(trials: Mapping[str, Trial], were_named: bool = False) -> Ranking:
    """A method that can say exactly 0 or 1 is recommended only if the methods were named,
    and it is far ahead.
    """
    test = next(iter(trials.values())).for_ranking.before
    calibrated = {name: trials[name].for_ranking.after for name in METHODS if name in trials}
    loss = {name: log_loss(rows) for name, rows in calibrated.items()}
    best_first = sorted(loss, key=loss.__getitem__)
    leader = best_first[0]
    eligible = _without_certainty(test, trials, loss)
    nat = 1 / _effective_outcomes(calibrated[min(eligible, key=eligible.__getitem__)])
    tolerance = TIED_NATS * nat
    standings = {
        name: _standing(test, calibrated[name], calibrated[leader], tolerance)
        for name in best_first
    }

    if "none" in eligible and _is_flawless_by_chance(test):
        reason = f"Keep the model as it is for now: it makes no mistake on {counted(test.rows)}."
        caution = "Any method would gain just by claiming certainty. Add rows."
        return Ranking(standings, "none", reason, caution, tolerance)
    if were_named and min(eligible.values()) - loss[leader] > CERTAINTY_NATS * nat:
        eligible = loss

    best = min(eligible, key=eligible.__getitem__)
    # `loss` is simplest first, so nothing that loses to the baseline can be chosen before it.
    chosen = next(name for name in eligible if loss[name] <= loss[best] + tolerance)
    details = []
    if chosen != best:
        details.append(f"{best} is ahead, but by too little to prefer it.")
    if loss[leader] < loss[best]:
        details.append(
            f"{leader} reaches {loss[leader]:.4f}, but it can say exactly 0 or 1, and one mistake "
            "there would cost more than it gains."
        )
    is_ruled_out = "none" in loss and "none" not in eligible  # for saying exactly 0 or 1
    if is_ruled_out and loss["none"] <= loss[chosen] + tolerance:
        reason = f"Use {chosen}: the model itself says exactly 0 or 1, and {chosen} never does."
    else:
        reason = _reason(chosen, baseline_of(test), loss)
    return Ranking(standings, chosen, reason, " ".join(details), tolerance)


def log_loss(calibrated: Predictions) -> float:
    return mean_of(row_losses(calibrated), calibrated)


def _without_certainty(
    test: Predictions, trials: Mapping[str, Trial], loss: dict[str, float]
) -> dict[str, float]:
    """The losses of the methods that never say 0 or 1; if there are none, the nearest to that."""
    smooth = {name: value for name, value in loss.items() if not METHODS[name].unsmoothed}
    uncertain = {
        name: value
        for name, value in smooth.items()
        if not trials[name].calibrator.gives_certainty(test)
    }
    return uncertain or smooth or loss


def _reason(chosen: str, baseline: str, loss: Mapping[str, float]) -> str:
    figure = f"{loss[chosen]:.4f}"
    if chosen == "none":
        return f"Keep the model as it is: no method clearly lowers its log loss of {figure}."
    if chosen == baseline:
        return "Use the base rate for every row: on held-out rows, the scores add nothing to it."
    if baseline not in loss:
        return f"Use {chosen}: its held-out log loss is {figure}."
    before = f"{loss[baseline]:.4f}"
    if baseline != "none":
        before = f"the base rate's {before}"
    return f"Use {chosen}: it takes the held-out log loss from {before} to {figure}."


def _standing(
    raw: Predictions, calibrated: Predictions, best: Predictions, tolerance: float
) -> Standing:
    difference, error = mean_and_error(row_losses(calibrated) - row_losses(best), raw.design)
    changed = _share_changed(raw, calibrated)
    warning = _about_changes(raw, calibrated, changed) if changed > 0 else None
    return Standing(difference, error, difference <= tolerance, changed, warning)


def _effective_outcomes(best: Predictions) -> float:
    """How many independent, unweighted outcomes would say as much about a loss as these rows do."""
    tags = best.model_output.width if best.kind == "multilabel" else 1
    if best.weights is None and best.groups is None:
        return best.rows * tags
    if best.kind == "multilabel":
        errors = row_losses(best)
    else:
        errors = main_view(best).outcome - main_view(best).probability
    mean, error = mean_and_error(errors, best.design)
    if error == 0:
        return best.rows * tags
    variance = np.average((errors - mean) ** 2, weights=best.design.row_weights)
    rows = max(float(variance) / error**2, 1)
    # Weights can make a sample more precise than a plain one, but groups cannot.
    return tags * (min(rows, best.rows) if best.weights is None else rows)


def _is_flawless_by_chance(raw: Predictions) -> bool:
    """With no mistake in sight, the rows say nothing of what a mistake would cost."""
    if raw.kind == "multilabel" or evaluate(raw).accuracy != 1:
        return False
    return evaluate(raw).verdict in (TOO_FEW, NO_EVIDENCE)


def _share_changed(raw: Predictions, calibrated: Predictions) -> float:
    """The share of rows whose predicted class changes. NaN where the raw scores predict none."""
    if raw.kind == "multilabel" or raw.scale == "score":
        return np.nan
    return main_view(raw).mean(predicted_of(raw) != predicted_of(calibrated))


def _about_changes(raw: Predictions, calibrated: Predictions, changed: float) -> str:
    before, after = evaluate(raw).accuracy, evaluate(calibrated).accuracy
    share = f"{changed:.2%}" if changed >= 1e-4 else "under 0.01%"
    where = " (at 0.5)" if raw.kind == "binary" else ""
    warning = f"Changes the predicted class{where} in {share} of rows"
    if before is not None and after is not None and after < before:
        warning += f", and lowers accuracy from {before:.2%} to {after:.2%}"
    return warning + "."
