"""Input scales, and the arithmetic between probabilities and logits.

Past `clean`, scores are probabilities, logits or plain scores: one value per row for two classes,
and K for more. Exports repeat these steps exactly, so a change here changes stored calibrators.
"""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.special import expit

from ..util import Array, CalibrationError, counted, extremes

Scale: TypeAlias = Literal["probability", "logit", "log-probability", "percent", "score"]
SCALES: tuple[Scale, ...] = get_args(Scale)

RANGE_SLACK = 0.005  # a probability this far outside [0, 1] is rounding, and is clipped
SUM_EXACT = 2.0**-19  # nearer to 1 than this, a row is left alone; no rounded decimal equals it
LOGIT_LIMIT = 1e6  # stands in for infinite and masked logits
TINY = 1e-300
# Multiplying by this makes a short decimal in [0.5, 1] a whole number, with no rounding error.
COMPLEMENT_UNIT = 1.125e15


def sum_slack(classes: int) -> float:
    """How far from 1 a row may sum: what rounding to two decimals explains."""
    return min(0.02 + 0.005 * classes, 0.2)


def as_numbers(values: Any, what: str) -> Array:
    """Turn a list, array, pandas object or CPU tensor into float32 or float64."""
    try:
        if hasattr(values, "detach"):
            values = values.detach()
            values = values.float() if "bfloat" in str(values.dtype) else values
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"they are {array.dtype}")
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise CalibrationError(
            f"The {what} must be numbers, as many in every row ({error})."
        ) from None


def _as_probabilities(scores: Array, scale: Scale) -> Array:
    if scale == "percent":
        return scores.astype(np.float64) / 100
    if scale == "log-probability":
        return np.exp(np.minimum(scores, 1), dtype=np.float64)
    return scores


def usable_rows(scores: Array, scale: Scale, independent: bool = False) -> Array:
    """Mark the rows that `clean` accepts."""
    table = scores[:, None] if scores.ndim == 1 else scores
    if scale == "score":
        return np.asarray(np.isfinite(table).all(axis=1))
    if scale == "logit":
        return np.asarray(~np.isnan(table).any(axis=1))
    table = _as_probabilities(table, scale).astype(np.float64, copy=False)
    usable = ((table >= -RANGE_SLACK) & (table <= 1 + RANGE_SLACK)).all(axis=1)
    if table.shape[1] > 1 and not independent:
        usable &= np.abs(table.clip(0, 1).sum(axis=1) - 1) <= sum_slack(table.shape[1])
    return np.asarray(usable)


def clean(scores: Array, scale: Scale, independent: bool = False) -> tuple[Array, list[str]]:
    """Check and repair scores, and reduce two columns to the second class's. Returns notes too.

    Columns that are `independent`, as tags are, need not sum to 1 and are all kept.
    """
    if scores.ndim == 2 and scores.shape[1] == 1 and not independent:
        scores = scores[:, 0]
    if scores.ndim not in (1 + independent, 2) or 0 in scores.shape[1:]:
        wanted = "a column per tag" if independent else "one score per row, or one column per class"
        raise CalibrationError(f"The scores have shape {scores.shape}. Give {wanted}.")
    if scale == "score":
        return _checked_plain_scores(scores), []
    values, notes = (
        _clean_logits(scores) if scale == "logit" else _repair(scores, scale, independent)
    )
    if values.shape[1:] == (2,) and not independent:
        second = values[:, 1].astype(np.float64)
        values = second - values[:, 0] if scale == "logit" else second
    return values, notes


def _checked_plain_scores(scores: Array) -> Array:
    if scores.ndim != 1:
        raise CalibrationError(
            f"There are {scores.shape[1]:,} scores per row, but a plain score is one number. "
            "Give one column; a score for each class must be a probability or a logit."
        )
    if not (is_finite := np.isfinite(scores)).all():
        row = int(np.argmin(is_finite))
        found = "a missing score (NaN)" if np.isnan(scores[row]) else "an infinite score"
        raise CalibrationError(f"Row {row + 1:,} has {found}. Remove or fill such rows.")
    return scores


def _clean_logits(scores: Array) -> tuple[Array, list[str]]:
    low, high = extremes(scores)
    if low >= -LOGIT_LIMIT and high <= LOGIT_LIMIT:
        return scores, []
    if np.isnan(scores).any():
        raise _unusable(scores, "logit")
    beyond = counted(np.count_nonzero(np.abs(scores) > LOGIT_LIMIT), "logit")
    note = f"{beyond} infinite or beyond ±{LOGIT_LIMIT:,.0f}: clipped to that limit."
    return scores.clip(-LOGIT_LIMIT, LOGIT_LIMIT), [note]


def _repair(scores: Array, scale: Scale, independent: bool) -> tuple[Array, list[str]]:
    values, notes = _as_probabilities(scores, scale), []
    low, high = extremes(values)
    if not (low >= -RANGE_SLACK and high <= 1 + RANGE_SLACK):
        raise _unusable(scores, scale, independent)
    if low < 0 or high > 1:
        outside = counted(np.count_nonzero((values < 0) | (values > 1)), "value")
        furthest = high if high - 1 > -low else low
        notes.append(f"{outside} slightly outside 0 to 1 (as far as {furthest:.7g}): clipped.")
        values = values.clip(0, 1)
    if values.ndim == 2 and not independent:
        gaps = np.abs(np.einsum("ij->i", values, dtype=np.float64) - 1)
        if gaps.max(initial=0) > sum_slack(values.shape[1]):
            raise _unusable(scores, scale)
        off = np.flatnonzero(gaps > SUM_EXACT)
        if len(off):
            values = values.astype(np.float64)
            # Summed left to right, as SQL does, so that every export gets the same bits.
            values[off] /= values[off].cumsum(axis=1)[:, -1:]
            notes.append(
                f"{counted(len(off))} did not quite sum to 1 (off by up to {gaps.max():.1g}): "
                "renormalised."
            )
    return values, notes


def _unusable(scores: Array, scale: Scale, independent: bool = False) -> CalibrationError:
    row = int(np.argmin(usable_rows(scores, scale, independent)))
    values = np.atleast_1d(scores[row])
    where = f"Row {row + 1:,}"
    if np.isnan(values).any():
        return CalibrationError(f"{where} has a missing score (NaN). Remove or fill such rows.")
    in_range = usable_rows(values, scale)
    if not in_range.all():
        return CalibrationError(
            f"{where} has the score {values[np.argmin(in_range)]:.7g}, which is not on the {scale} "
            "scale. If the scores are logits or plain scores, read and fit them as such."
        )
    return CalibrationError(
        f"{where}'s probabilities sum to {_as_probabilities(values, scale).sum():.4g}, not 1. Give "
        "a column for every class; read independent scores as multi-label data."
    )


def on_scale(values: Array, scale: Scale) -> Array:
    """Put cleaned scores back on the scale that they came in."""
    if scale == "log-probability":
        with np.errstate(divide="ignore"):
            return np.log(values)
    return values * 100 if scale == "percent" else values


def complement(confidence: Array) -> Array:
    """1 - confidence, such that 0.7 gives 0.3 and stays on that bin edge."""
    return (COMPLEMENT_UNIT - confidence.astype(np.float64) * COMPLEMENT_UNIT) / COMPLEMENT_UNIT


def softmax(logits: Array) -> Array:
    shares = logits - logits.max(axis=1, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted


def to_probabilities(values: Array, is_logit: bool) -> Array:
    values = values.astype(np.float64, copy=False)
    if not is_logit:
        return values
    return expit(values) if values.ndim == 1 else softmax(values)


def to_logits(values: Array, is_logit: bool, epsilon: float) -> Array:
    """Logits as given, or log(p + e); for one score per row, log(p + e) - log(1 - p + e)."""
    if is_logit:
        return values
    if values.ndim == 1:
        return np.log((values + epsilon) / (1 - values + epsilon))
    return np.log(values + epsilon)
