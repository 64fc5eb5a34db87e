"""Which scores have labels: all alike, some ranges more densely, or some ranges not at all."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit, xlogy

from ..util import Array

CELLS = 2000
# Twice the log likelihood that splitting a range must gain. Random labels gain that much about
# once in a thousand files.
SPLIT_GAIN = 22
MIN_RANGE_ROWS = 20
MIN_RANGE_LABELS = 10  # a few stray labels cannot stand for a range of ten times as many rows
LABELS_PER_STEP = 50
MAX_STEPS = 10  # per range
# Labels count as even if weighting them would move less than this share, and no weight far.
SLIGHT_SHIFT, SLIGHT_RATIO = 0.01, 1.5


@dataclass(frozen=True)
class LabelGap:
    """The scores from `low` up to `high` have next to no labels. An open end is infinite."""

    low: float
    high: float
    rows: int
    words: str  # such as "scores below 0.71"


@dataclass(frozen=True)
class ScoreRange:
    """The scores from `low` up to, but not including, `high`."""

    low: float
    high: float
    rows: float
    labelled: float

    @property
    def rate(self) -> float:
        return self.labelled / self.rows

    @property
    def is_gap(self) -> bool:
        return self.labelled < min(MIN_RANGE_LABELS, self.rows / 10)


@dataclass(frozen=True, eq=False)
class LabelCoverage:
    """The rows, and the labelled rows, in narrow cells of the score. It adds up by block.

    Cell i holds the scores from edges[i - 1] up to edges[i], and the outer two are open.
    """

    edges: Array
    rows: Array
    labelled: Array

    @classmethod
    def between(cls, edges: Array) -> Self:
        return cls(edges, np.zeros(len(edges) + 1), np.zeros(len(edges) + 1))

    @classmethod
    def on_probabilities(cls) -> Self:
        """With fixed cells, for probabilities that are not all at hand at once."""
        return cls.between(expit(np.linspace(-16, 16, CELLS)))

    @classmethod
    def of(cls, scores: Array, is_labelled: Array, counts: Array | None = None) -> Self:
        """With cells at the quantiles of all scores, and at those of the rarer kind of row."""
        is_rarer = is_labelled if is_labelled.mean() < 0.5 else ~is_labelled
        edges = np.union1d(_quantiles(scores), _quantiles(scores[is_rarer]))
        return cls.between(edges).added(scores, is_labelled, counts)

    def added(self, scores: Array, is_labelled: Array, counts: Array | None = None) -> Self:
        cell = 2 * self.edges.searchsorted(scores, side="right") + is_labelled
        without, labelled = np.bincount(cell, counts, 2 * len(self.rows)).reshape(-1, 2).T
        return replace(self, rows=self.rows + without + labelled, labelled=self.labelled + labelled)

    def __add__(self, other: Self) -> Self:
        return replace(self, rows=self.rows + other.rows, labelled=self.labelled + other.labelled)

    @cached_property
    def ranges(self) -> tuple[ScoreRange, ...]:
        """The ranges within which labels are spread evenly, lowest first."""
        return self._ranges_from(self._range_starts)

    @property
    def gaps(self) -> tuple[LabelGap, ...]:
        if not self.labelled.any() or len(self.ranges) == 1:
            return ()
        return tuple(
            LabelGap(each.low, each.high, round(each.rows), range_in_words(each.low, each.high))
            for each in self.ranges
            if each.is_gap
        )

    @property
    def needs_weights(self) -> bool:
        """Whether, outside the gaps, some scores have labels much more often than others."""
        covered = [each for each in self.ranges if not each.is_gap]
        if len(covered) < 2:
            return False
        rows = np.array([each.rows for each in covered])
        labelled = np.array([each.labelled for each in covered])
        shift = np.abs(rows / rows.sum() - labelled / labelled.sum()).sum() / 2
        rates = labelled / rows
        return bool(shift > SLIGHT_SHIFT or rates.max() > SLIGHT_RATIO * rates.min())

    @property
    def is_even(self) -> bool:
        """Whether the labelled rows score like a random sample of all rows."""
        return not (self.gaps or self.needs_weights)

    def range_of(self, scores: Array) -> Array:
        """Each score's position in `ranges`."""
        return _position(self.ranges, scores)

    def weights_at(self, scores: Array) -> Array:
        """How many rows a labelled row with each of these scores stands for.

        Ranges are cut into steps, since the density of labels may also change within one. A stray
        label in a gap stands for itself.
        """
        steps = self._ranges_from(self._step_starts())
        weights = [1.0 if step.is_gap else 1 / step.rate for step in steps]
        return np.array(weights)[_position(steps, scores)]

    def is_explained_by(self, mean_weights: Array) -> bool:
        """Whether given weights, averaged over each range's labelled rows, undo the unevenness."""
        is_covered = np.array([not each.is_gap for each in self.ranges])
        rates = np.array([each.rate for each in self.ranges])[is_covered]
        unevenness = np.ptp(np.log(rates))
        unevenness_left = np.ptp(np.log(rates * mean_weights[is_covered]))
        return bool(unevenness_left < unevenness / 2)

    @cached_property
    def _range_starts(self) -> list[int]:
        """The first cell of each range, by binary segmentation (Scott and Knott 1974)."""
        starts, pending = [], [(0, len(self.rows))]
        while pending:
            start, stop = pending.pop()
            split = _best_split(self.rows[start:stop], self.labelled[start:stop])
            if split is None:
                starts.append(start)
            else:
                pending += [(start, start + split), (start + split, stop)]
        return sorted(starts)

    def _step_starts(self) -> list[int]:
        starts = set(self._range_starts)
        for start, stop in pairwise([*self._range_starts, len(self.rows)]):
            labels_before = np.cumsum(self.labelled[start:stop]) - self.labelled[start:stop]
            labels = self.labelled[start:stop].sum()
            steps = int(min(labels // LABELS_PER_STEP, MAX_STEPS))
            for step in range(1, steps):
                first = labels_before.searchsorted(labels * step / steps)
                if first < stop - start and labels - labels_before[first] >= MIN_RANGE_LABELS:
                    starts.add(start + int(first))
        return sorted(starts)

    def _ranges_from(self, starts: list[int]) -> tuple[ScoreRange, ...]:
        bounds = np.concatenate([[-np.inf], self.edges, [np.inf]]).tolist()
        return tuple(
            ScoreRange(
                bounds[start],
                bounds[stop],
                float(self.rows[start:stop].sum()),
                float(self.labelled[start:stop].sum()),
            )
            for start, stop in pairwise([*starts, len(self.rows)])
        )


def range_in_words(low: float, high: float, noun: str = "scores") -> str:
    if low == -np.inf:
        return f"{noun} below {high:.4g}"
    if high == np.inf:
        return f"{noun} from {low:.4g} up"
    return f"{noun} from {low:.4g} to {high:.4g}"


def _position(ranges: tuple[ScoreRange, ...], scores: Array) -> Array:
    return np.searchsorted([each.low for each in ranges[1:]], scores, side="right")


def _quantiles(scores: Array) -> Array:
    ordered = np.sort(scores[:: len(scores) // (50 * CELLS) + 1])
    return ordered[:: len(ordered) // CELLS + 1]


def _best_split(rows: Array, labelled: Array) -> int | None:
    """The cell from which the share of labelled rows changes most clearly, if it clearly does."""
    rows_below, labelled_below = rows.cumsum()[:-1], labelled.cumsum()[:-1]
    rows_above, labelled_above = rows.sum() - rows_below, labelled.sum() - labelled_below
    is_possible = np.minimum(rows_below, rows_above) >= MIN_RANGE_ROWS
    if not is_possible.any():
        return None
    apart = _log_likelihood(rows_below, labelled_below) + _log_likelihood(
        rows_above, labelled_above
    )
    gain = 2 * (apart - _log_likelihood(rows.sum(), labelled.sum()))
    best = int(np.argmax(np.where(is_possible, gain, -np.inf)))
    return best + 1 if gain[best] > SPLIT_GAIN else None


def _log_likelihood(rows: Array, labelled: Array) -> Array:
    """Of so many labels among so many rows, at their own rate."""
    rate = labelled / np.maximum(rows, 1)
    return xlogy(labelled, rate) + xlogy(rows - labelled, 1 - rate)
