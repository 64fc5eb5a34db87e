"""The binomial trials that stand behind a rate at each cut, given how the rows were sampled.

Independent rows of equal weight are such trials as they are. So are rows whose weight depends on
the outcome alone, once the target is restated for the sample. Any other weights, and groups, are
turned into an effective number of trials, and a test on those is approximate.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..data import SamplingDesign, View, independent_units
from ..measures import BinSums, exact_interval
from ..util import Array
from .cuts import every_cut, unweighted
from .effective_sizes import EffectiveSizes, effective_precision, effective_recall


@dataclass(frozen=True)
class Weighting:
    """How the weights of all rows depend on their outcome."""

    negative_weight: float = 1  # what a negative row weighs, if a positive one like it weighs 1
    is_by_outcome: bool = True  # they depend on nothing else

    @classmethod
    def of(cls, view: View, design: SamplingDesign | None = None) -> "Weighting":
        """`design`, if at hand, says where the weights came from."""
        if view.weights is None or _is_constant(view.weights):
            return cls()
        negatives, positives = view.weights[~view.outcome], view.weights[view.outcome]
        if not (_is_constant(negatives) and _is_constant(positives)):
            return cls(1 / BinSums.of(view).weight_ratio, is_by_outcome=False)
        # Where the scores separate the outcomes, weights by score look like weights by outcome.
        is_separated = view.score[~view.outcome].max() < view.score[view.outcome].min()
        if is_separated and not (design and design.fixed_shares):
            return cls(is_by_outcome=False)
        return cls(float(f"{negatives[0] / positives[0]:.12g}"))

    def divided_out(self, view: View) -> View:
        """The view with only the part of its weights that the outcome does not explain."""
        if view.weights is None or self.negative_weight == 1:
            return view
        return replace(view, weights=view.weights / np.where(view.outcome, 1, self.negative_weight))


@dataclass(frozen=True, eq=False)
class Trials:
    """Each array has an entry for each of `every_cut`. Unless exact, sizes are effective ones."""

    hits: Array
    trials: Array
    sizes: Array  # rises with the trials, but does not follow the labels cut by cut
    is_exact: bool
    miss_weight: float | Array = 1  # how many hits one miss weighs, at all cuts or at each

    def in_sample(self, rate: float | Array, at: int | Array = 0) -> Array:
        """The rate among the trials, at some cuts, that means `rate` in the population."""
        weight = self._miss_weight_at(at)
        return np.where(weight == 1, rate, weight * rate / (weight * rate + 1 - rate))

    def interval(self, at: Array) -> list[Array]:
        """The 95% interval of the population's rate at some cuts."""
        weight = self._miss_weight_at(at)
        ends = exact_interval(self.hits[at], self.trials[at])
        return [end / (end + weight * (1 - end)) for end in ends]

    def _miss_weight_at(self, at: int | Array) -> Array:
        return np.broadcast_to(self.miss_weight, self.hits.shape)[at]


def _is_constant(weights: Array) -> bool:
    return not len(weights) or bool(np.ptp(weights) <= 1e-9 * weights.max())


def _is_exact(view: View, weighting: Weighting) -> bool:
    return weighting.is_by_outcome and independent_units(view) == view.rows


def precision_trials(view: View, weighting: Weighting) -> Trials:
    """Each selected row is a trial, and a hit if it is positive."""
    if _is_exact(view, weighting):
        cuts = every_cut(unweighted(view))
        return Trials(cuts.hits, cuts.selected, cuts.selected, True, weighting.negative_weight)
    found = effective_precision(weighting.divided_out(view))
    return Trials(
        found.rate * found.size, found.size, found.steady, False, weighting.negative_weight
    )


def recall_trials(view: View, weighting: Weighting) -> Trials:
    """Each positive row is a trial, and a hit if it is selected.

    An exact bound reckons with one miss more than were seen. With uneven weights, that miss could
    be the heaviest row left out, even in a range where no positive was seen. The misses, with that
    one, are matched to a gamma distribution by their mean and variance (Fay and Feuer 1997).
    """
    if _is_exact(view, weighting) or view.positives == 0:
        hits = every_cut(unweighted(view)).hits
        positives = np.broadcast_to(hits[-1], hits.shape)
        return Trials(hits, positives, positives, True)
    view = weighting.divided_out(view)
    found = effective_recall(view)
    size = found.size if view.groups is None else _size_without_luck(found)
    hits = found.rate * size
    misses = size - hits
    weight_of_a_trial = every_cut(view).positives / size
    unseen_miss = np.maximum(_heaviest_left_out(view) / weight_of_a_trial, 1)
    mean, variance = misses + unseen_miss, misses + unseen_miss**2
    gamma_shape, gamma_scale = mean**2 / variance, variance / mean
    return Trials(hits, hits + gamma_shape - 1, found.steady, False, gamma_scale)


def specificity_trials(view: View, weighting: Weighting) -> Trials:
    """Each negative row is a trial, and a hit if it is left out: a recall, seen from below."""
    # A view ranks its rows by `plain` where it has one, so this reverses their order.
    from_below = replace(view, outcome=~view.outcome, plain=-view.score)
    mirrored = Weighting(1 / weighting.negative_weight, weighting.is_by_outcome)
    found = recall_trials(from_below, mirrored)
    # A cut leaves out what the cut just under it selects from below. `found` runs lowest score
    # first, so for our cut i that is its entry count - 2 - i. Our last cut leaves out nothing.
    count = len(found.hits)
    under = np.maximum(np.arange(count)[::-1] - 1, 0)
    hits = np.append(found.hits[under][:-1], 0)
    miss_weight = np.broadcast_to(found.miss_weight, count)[under]
    return Trials(hits, found.trials[under], found.sizes[under], found.is_exact, miss_weight)


def _size_without_luck(found: EffectiveSizes) -> Array:
    """For groups: no more than the size at the cut that misses three times as many positives.

    A sample that lacks the worst groups shows both a high recall and little spread between groups.
    A higher cut, which more groups miss, shows that spread more reliably. In simulations of 40
    groups, this brought the misses from as many as 9% to at most 4%.
    """
    lower_recall = np.maximum(1 - 3 * (1 - found.rate), np.minimum(found.rate, 0.5))
    higher_cut = found.rate.searchsorted(lower_recall).clip(max=len(found.rate) - 1)
    return np.minimum(found.size, found.size[higher_cut])


def _heaviest_left_out(view: View) -> Array:
    """At each cut, the greatest weight of one observed row at or below it."""
    scores = every_cut(view).scores[::-1]
    if view.row_weights is None:
        return np.ones(len(scores))
    weights = view.row_weights if view.counts is None else view.row_weights / view.counts
    heaviest = np.zeros(len(scores))
    np.maximum.at(heaviest, scores.searchsorted(view.score), weights)
    return np.maximum.accumulate(heaviest)[::-1]
