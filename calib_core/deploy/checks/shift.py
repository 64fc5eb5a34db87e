"""Whether two sets of scores differ, beyond chance and by enough to matter."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from ...calibrator import bin_centres
from ...data import Kind
from ...util import Array
from .sums import ratio

ODDS = 1.25  # a share has moved if its odds have changed by more than this factor
MIN_PART = 0.1  # a tail matters if it holds this part of either outcome's expected rows


def has_shifted(
    kind: Kind, then: Array, then_rows: float, now: Array, now_rows: float, risk: float
) -> bool:
    """Compare shares of `score_cells`: above each cut that matters, and of each top class."""
    (old, old_classes), (new, new_classes) = _split(kind, then), _split(kind, now)
    matters = _matters(kind, old) | _matters(kind, new)
    before, after = (
        np.append((1 - bins.cumsum(axis=1)[:, :-1])[matters], classes).clip(0, 1)
        for bins, classes in ((old, old_classes), (new, new_classes))
    )
    if not len(before):
        return False
    rose = _p_values(after, now_rows, before, then_rows)
    fell = _p_values(before, then_rows, after, now_rows)
    return bool(min(rose.min(), fell.min()) < risk / (2 * len(before)))


def distribution(kind: Kind, then: Array | None, now: Array) -> pd.DataFrame:
    """The share of scores in each bin, from the first that holds any to the last."""
    table = pd.DataFrame(
        {"probability": bin_centres(kind), "now": _split(kind, now)[0].mean(axis=0)}
    )
    table["then"] = np.nan if then is None else _split(kind, then)[0].mean(axis=0)
    filled = np.flatnonzero((table["now"] > 0) | (table["then"] > 0))
    return table[filled[0] : filled[-1] + 1].reset_index(drop=True)


def _split(kind: Kind, shares: Array) -> tuple[Array, Array]:
    """A histogram for the score or for each tag, and the top classes' shares."""
    bins = len(bin_centres(kind))
    if kind == "multilabel":
        return shares.reshape(-1, bins), shares[:0]
    return shares[None, :bins], shares[bins:]


def _matters(kind: Kind, histograms: Array) -> Array:
    """Which cuts part the expected positives, or the expected negatives, in earnest."""
    centres = bin_centres(kind)
    expected = np.array([histograms * centres, histograms * (1 - centres)])
    below = ratio(expected.cumsum(axis=2), expected.sum(axis=2, keepdims=True))[:, :, :-1]
    return np.asarray((below[1] >= MIN_PART) & (below[0] <= 1 - MIN_PART))


def _p_values(high: Array, high_rows: float, low: Array, low_rows: float) -> Array:
    """That the first odds are at most ODDS times the second.

    Given how many rows of both samples are on the rarer side, the first sample's part of them is
    about binomial. Where both sides are common, this errs towards finding no shift.
    """
    is_rare = high * high_rows + low * low_rows < (high_rows + low_rows) / 2
    more = np.where(is_rare, high * high_rows, (1 - low) * low_rows)
    fewer = np.where(is_rare, low * low_rows, (1 - high) * high_rows)
    allowed = np.where(is_rare, (1 - high) * high_rows, low * low_rows) * ODDS
    others = np.where(is_rare, (1 - low) * low_rows, high * high_rows)
    chance = (allowed + 0.5) / (allowed + others + 1)
    return np.where(more > 0, betainc(np.maximum(more, 1e-9), fewer + 1, chance), 1)
