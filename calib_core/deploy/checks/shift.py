"""Whether the new rows differ from those of the fit, beyond chance and by enough to matter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc, expit, logit, ndtr

from ...calibrator import bin_centres
from ...data import Kind
from ...util import Array
from .sizes import ratio

ODDS = 1.25  # a share has moved if its odds have changed by more than this factor
MIN_PART = 0.1  # a tail matters if it holds this part of either outcome's expected rows
MIN_MISSING_RISE = 0.01
MIN_DISTANCE = 0.05


@dataclass(frozen=True, eq=False)
class Shares:
    """Some shares of the rows, and how many independent rows they are worth."""

    values: Array
    rows: float


@dataclass(frozen=True)
class Shift:
    """What has changed since the fit."""

    scores: bool = False
    base_rate: bool = False  # in the labels
    missing: bool = False  # more rows lack a score

    @property
    def is_found(self) -> bool:
        return self.scores or self.base_rate or self.missing


def scores_have_shifted(kind: Kind, then: Shares, now: Shares, risk: float) -> bool:
    """Compare two sets of shares of `score_cells`.

    The shares above each cut that matters are compared, and those of each top class. A change in a
    rare base rate hardly moves those, so the base rate that the scores imply is tested too.
    """
    old_histograms, old_classes = _histograms_and_classes(kind, then.values)
    new_histograms, new_classes = _histograms_and_classes(kind, now.values)
    matters = _cuts_that_matter(kind, old_histograms) | _cuts_that_matter(kind, new_histograms)
    before = np.append(_shares_above_cuts(old_histograms)[matters], old_classes)
    after = np.append(_shares_above_cuts(new_histograms)[matters], new_classes)
    if odds_have_changed(Shares(before, then.rows), Shares(after, now.rows), risk / 2):
        return True
    if kind not in ("binary", "multilabel"):
        return False
    old, new = Shares(old_histograms, then.rows), Shares(new_histograms, now.rows)
    return _implied_base_rate_has_moved(bin_centres(kind), old, new, risk / 2)


def odds_have_changed(then: Shares, now: Shares, risk: float) -> bool:
    """Whether the odds of any of the shares have risen or fallen by more than the factor ODDS."""
    if not len(then.values):
        return False
    lowest = min(_p_values_of_rise(then, now).min(), _p_values_of_rise(now, then).min())
    return bool(lowest < risk / (2 * len(then.values)))


def missing_scores_have_risen(then: Shares, now: Shares, risk: float) -> bool:
    """Each holds the one share of rows without a score."""
    is_large = now.values[0] - then.values[0] > MIN_MISSING_RISE
    return bool(is_large and _p_values_of_rise(then, now)[0] < risk)


def distribution(kind: Kind, then: Array | None, now: Array) -> pd.DataFrame:
    """The share of scores in each bin, from the first that holds any to the last."""

    def histogram(shares: Array) -> Array:
        histograms, _ = _histograms_and_classes(kind, shares)
        return histograms.mean(axis=0)

    table = pd.DataFrame({"probability": bin_centres(kind), "now": histogram(now)})
    table["then"] = np.nan if then is None else histogram(then)
    filled = np.flatnonzero((table["now"] > 0) | (table["then"] > 0))
    if not len(filled):
        return table
    return table[filled[0] : filled[-1] + 1].reset_index(drop=True)


def _histograms_and_classes(kind: Kind, shares: Array) -> tuple[Array, Array]:
    """A histogram for the score or for each tag, (1 or tags, bins), and the top classes' shares."""
    bins = len(bin_centres(kind))
    if kind == "multilabel":
        return shares.reshape(-1, bins), np.empty(0)
    return shares[None, :bins], shares[bins:]


def _shares_above_cuts(histograms: Array) -> Array:
    """There is a cut between each two bins."""
    return (1 - histograms.cumsum(axis=1)[:, :-1]).clip(0, 1)


def _cuts_that_matter(kind: Kind, histograms: Array) -> Array:
    """Those with enough of the expected positives above them, and of the negatives below."""

    def share_below(expected: Array) -> Array:
        return ratio(expected.cumsum(axis=1), expected.sum(axis=1, keepdims=True))[:, :-1]

    centres = bin_centres(kind)
    positives_above = 1 - share_below(histograms * centres)
    negatives_below = share_below(histograms * (1 - centres))
    return np.asarray((positives_above >= MIN_PART) & (negatives_below >= MIN_PART))


def _p_values_of_rise(then: Shares, now: Shares) -> Array:
    """Test, for each share, that its odds are now at most ODDS times what they were.

    Take the rows of both samples that are on the rarer side. How many of them are new rows is about
    binomial (Przyborowski and Wilenski 1940). Where both sides are common, this errs towards
    finding no rise.
    """
    new_in, new_out = now.values * now.rows, (1 - now.values) * now.rows
    old_in, old_out = then.values * then.rows, (1 - then.values) * then.rows

    def p_values(surplus: Array, rest: Array, surplus_base: Array, rest_base: Array) -> Array:
        """The binomial chance of `surplus` or more, of the `surplus + rest` rows on the rare side.

        The bases are the same two samples' rows on the common side. They set the chance that a
        row is a surplus one, were the odds up by just ODDS. Half a row each keeps it off 0 and 1.
        """
        chance = (ODDS * surplus_base + 0.5) / (ODDS * surplus_base + rest_base + 1)
        return np.where(surplus > 0, betainc(np.maximum(surplus, 1e-9), rest + 1, chance), 1)

    # A rise shows as too many new rows inside the share, or as too many old rows outside it.
    is_rare = new_in + old_in < new_out + old_out
    return np.where(
        is_rare,
        p_values(new_in, old_in, new_out, old_out),
        p_values(old_out, new_out, old_in, new_in),
    )


def _implied_base_rate_has_moved(centres: Array, then: Shares, now: Shares, risk: float) -> bool:
    """Whether the mean probability has moved further than a slight change of base rate would do.

    If each class scores as before, the mean probability moves by the change in the base rate times
    var(p) / (mean (1 - mean)), the distance between the two classes' means (Tjur 2009). The shares
    are histograms over `centres`, with the shape (1 or tags, bins).
    """
    old_mean, new_mean = then.values @ centres, now.values @ centres
    old_variance = np.maximum(then.values @ centres**2 - old_mean**2, 0)
    new_variance = np.maximum(now.values @ centres**2 - new_mean**2, 0)
    distance = old_variance / (old_mean * (1 - old_mean))
    # Scores that barely separate the classes would call any change of theirs a large one.
    distance = np.maximum(distance, MIN_DISTANCE)

    change = new_mean - old_mean
    slightly_moved_rate = expit(logit(old_mean) + np.sign(change) * np.log(ODDS))
    allowed = np.abs(slightly_moved_rate - old_mean) * distance
    variance = np.maximum(old_variance, new_variance) * (1 / then.rows + 1 / now.rows)
    statistic = ratio(np.abs(change) - allowed, np.sqrt(variance))
    return bool(ndtr(-statistic.max()) < risk / (2 * len(statistic)))
