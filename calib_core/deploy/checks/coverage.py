"""What the labelled rows can support, given which of the rows have labels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from ...data import LabelCoverage
from ...measures import Bins
from ...util import Array
from .sizes import Sizes, ratio

# Labels are counted in narrow cells of the calibrated probability, evenly spaced in log-odds.
CELLS, CELLS_PER_LOGIT = 512, 16
EDGES = expit((np.arange(1, CELLS) - CELLS / 2) / CELLS_PER_LOGIT)
CENTRES = expit((np.arange(CELLS) + 0.5 - CELLS / 2) / CELLS_PER_LOGIT)
EDGE_ROWS, SLIGHT_SHARE = 20, 0.05
NOTABLE_ODDS = 1.15  # a smaller surplus of one outcome explains no fault


def coverage_cells(probability: Array, is_labelled: Array) -> Array:
    """Each row's flat position in an array of the shape (CELLS, 2): unlabelled, then labelled."""
    with np.errstate(divide="ignore"):
        log_odds = np.log(probability / (1 - probability))
    cell = (log_odds * CELLS_PER_LOGIT + CELLS / 2).clip(0, CELLS - 1).astype(np.intp)
    return 2 * cell + is_labelled


@dataclass(frozen=True)
class Support:
    """Which rows the labelled ones stand for.

    Attributes
    ----------
    is_uneven
        Some scores have labels more often than others, and no weights say why. The labelled rows
        then stand for no others, since labels may arrive sooner for one outcome.
    covered_from
        If some range of probabilities has no labels, every one from here up has them.
    is_weighted_by_score
        Some scores have labels more often than others, and the given weights make up for that.
    are_others_counted
        False if the rows without labels were left out before the check saw them.
    """

    is_uneven: bool = False
    covered_from: float | None = None
    is_weighted_by_score: bool = False
    are_others_counted: bool = True

    @property
    def has_all_scores(self) -> bool:
        """Whether the counted rows, labelled or not, show how all rows score."""
        return self.are_others_counted or self.covered_from is None

    @property
    def is_full(self) -> bool:
        """Whether the labelled rows stand for all rows."""
        return not self.is_uneven and self.covered_from is None


def support_of(counts: Sizes) -> Support:
    """From the rows in each of `coverage_cells`."""
    unlabelled, labelled = counts.rows.T
    if not (unlabelled.any() and labelled.any()):
        return Support()
    rows = unlabelled + labelled
    coverage, covered_from = LabelCoverage(EDGES, rows, labelled), None
    if coverage.gaps:
        in_gap = np.array([each.is_gap for each in coverage.ranges])[coverage.range_of(CENTRES)]
        # Labels start or stop somewhere within a cell at a gap's edge. That is no unevenness.
        is_edge = _just_above(in_gap, rows) | _just_above(in_gap[::-1], rows[::-1])[::-1]
        covered_from = _covered_from(in_gap, is_edge, rows, labelled)
        coverage = LabelCoverage(EDGES, rows * ~is_edge, labelled * ~is_edge)
    if not coverage.needs_weights:
        return Support(covered_from=covered_from)

    in_range = coverage.range_of(CENTRES)
    total_weights = np.bincount(in_range, counts.weight[:, 1])
    is_explained = coverage.is_explained_by(ratio(total_weights, np.bincount(in_range, labelled)))
    return Support(not is_explained, covered_from, is_explained)


def _just_above(in_gap: Array, rows: Array) -> Array:
    """Marks the cells that follow a gap, with fewer than EDGE_ROWS rows between them and it."""
    is_marked, rows_since_gap = np.zeros(CELLS, bool), np.inf
    for cell in range(CELLS):
        if in_gap[cell]:
            rows_since_gap = 0
        elif rows_since_gap < EDGE_ROWS:
            is_marked[cell] = True
            rows_since_gap += rows[cell]
    return is_marked


def _covered_from(in_gap: Array, is_edge: Array, rows: Array, labelled: Array) -> float:
    """The probability at which the highest gap ends; infinite if no labels lie above it.

    Its edge counts as covered, from the first label on, if it holds too few rows to matter.
    """
    last_in_gap = int(np.flatnonzero(in_gap)[-1])
    first_covered = last_in_gap + 1 + int(is_edge[last_in_gap:].sum())
    if not labelled[first_covered:].any():
        return np.inf
    first_labelled = last_in_gap + int(np.flatnonzero(labelled[last_in_gap:])[0])
    if rows[first_labelled:first_covered].sum() <= SLIGHT_SHARE * rows[first_labelled:].sum():
        first_covered = min(first_labelled, first_covered)
    return float(EDGES[max(first_covered - 1, 0)])


def labels_may_follow_outcome(counts: Sizes, support: Support, bins: Bins) -> bool:
    """Whether a calibrated model, whose labels arrive sooner for one outcome, may give these rows.

    Such labels would hold too many of that outcome, and so they would also score differently from
    all rows: by the surplus times the distance between the mean probabilities of the two outcomes.
    That distance is var(p) / (mean (1 - mean)) for a calibrated model (Tjur 2009). The explanation
    is ruled out if the labelled rows' mean probability differs by clearly less.
    """
    first_covered = CENTRES.searchsorted(support.covered_from or 0)
    probability = CENTRES[first_covered:]
    unlabelled, labelled = counts.rows[first_covered:].T
    if not (unlabelled.any() and labelled.any()):
        return False
    if abs(logit(bins.rate) - logit(bins.mean_probability)) < np.log(NOTABLE_ODDS):
        return False

    rows = unlabelled + labelled
    mean = np.average(probability, weights=rows)
    variance = np.average((probability - mean) ** 2, weights=rows)
    if variance < 1e-12:
        return False  # such scores could never tell, however many rows there were
    expected = (bins.rate - mean) * variance / (mean * (1 - mean))
    seen = np.average(probability, weights=labelled) - mean
    error = np.sqrt(variance * (1 / labelled.sum() - 1 / rows.sum()))
    return bool((expected - seen) * np.sign(expected) < ndtri(0.975) * error)
