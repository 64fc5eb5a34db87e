"""Samples that reach every range of scores: the scouts, and surveys with known weights."""

import numpy as np
from scipy.special import expit, logit

from ..util import Array
from .curves import PlausibleCurves
from .draws import ShuffledPool, Window

SCOUT_RANGES = 15
SURVEY_RANGES = 8
MIN_LABELS_PER_RANGE = 15
MIN_RANGE_ROWS = 60
MAX_OVERSTATEMENT = 200  # how many times too many rows a model may take for positive
LOWEST_EDGE = 0.9  # as a share of the pool from the top
EVEN_SHARE = 0.4  # of a survey is spread evenly over the rows, so that no weight grows large
SELECTED_SHARE = 0.8  # of the labels for a check go to the rows that the threshold selects


def scout_windows(pool: ShuffledPool, labels: int, even_odds: float | None) -> tuple[Window, ...]:
    """Labels spread evenly over the log-odds of the rank, so that rare positives are found too.

    `even_odds` is the score that means 50%. Plain scores have none, and either end may be the top.
    """
    edges = _edges(pool, min(SCOUT_RANGES, labels), even_odds)
    return _windows(edges, np.ones(len(edges) - 1), labels)


def survey_for_calibration(
    pool: ShuffledPool, labels: int, even_odds: float | None
) -> tuple[Window, ...]:
    """More labels towards the top, where a plain sample would leave the curve unknown."""
    edges = _edges(pool, _survey_ranges(labels), even_odds)
    return _surveyed(pool, edges, np.ones(len(edges) - 1), labels)


def survey_for_recall(
    pool: ShuffledPool,
    curves: PlausibleCurves,
    labels: int,
    positives_needed: int,
    even_odds: float | None,
) -> tuple[Window, ...]:
    """A plain sample if it would hold enough positives, since only that has an exact test.

    Otherwise each range gets labels by its rows times the root of its rate of positives, which
    gives the least variance for a count of positives (Neyman 1934).
    """
    if labels * np.median(curves.positives_within(np.ones(1))) >= positives_needed:
        return (Window(-np.inf, np.inf, labels),)
    edges = _edges(pool, _survey_ranges(labels), even_odds)
    shares = pool.share_from(edges)
    positives = np.diff(curves.positives_within(shares)).mean(axis=0)
    return _surveyed(pool, edges, np.sqrt(np.diff(shares) * positives.clip(min=0)), labels)


def survey_for_cut(cut: float, labels: int) -> tuple[Window, ...]:
    """Most labels above the cut, where they test its precision."""
    edges = np.array([np.inf, cut, -np.inf])
    return _windows(edges, np.array([SELECTED_SHARE, 1 - SELECTED_SHARE]), labels)


def weighted_rows(pool: ShuffledPool, windows: tuple[Window, ...]) -> tuple[Array, Array]:
    """A survey's positions in the pool, and how many of the pool's rows each stands for."""
    parts = [pool.rows_in([window], pool.scouts) for window in windows]
    drawn = np.array([len(part) for part in parts])
    in_pool = np.array([np.count_nonzero(window.holds(pool.scores)) for window in windows])
    return np.concatenate(parts), (in_pool / np.maximum(drawn, 1)).repeat(drawn)


def _survey_ranges(labels: int) -> int:
    return min(labels // (2 * MIN_LABELS_PER_RANGE), SURVEY_RANGES)


def _edges(pool: ShuffledPool, ranges: int, even_odds: float | None) -> Array:
    """Falling scores that part the pool into ranges, from infinity to minus infinity."""
    top = min(MIN_RANGE_ROWS / pool.size, 0.2)
    bottom = 1 - top
    if even_odds is not None:
        # In a huge pool, the very top is far inside what the model takes for positive.
        top = max(top, float(pool.share_from(np.array(even_odds))) / MAX_OVERSTATEMENT)
        bottom = LOWEST_EDGE
    cuts = np.unique(pool.cut_at(expit(np.linspace(logit(top), logit(bottom), ranges - 1))))
    # Tied scores may put the lowest cut on the lowest score, which leaves no range under it.
    cuts = cuts[pool.share_from(cuts) < 1]
    return np.concatenate([[np.inf], cuts[::-1], [-np.inf]])


def _surveyed(pool: ShuffledPool, edges: Array, focus: Array, labels: int) -> tuple[Window, ...]:
    even = np.diff(pool.share_from(edges))
    shares = EVEN_SHARE * even + (1 - EVEN_SHARE) * focus / focus.sum()
    return _windows(edges, np.maximum(shares, MIN_LABELS_PER_RANGE / labels), labels)


def _windows(edges: Array, shares: Array, labels: int) -> tuple[Window, ...]:
    """Share out the labels among the ranges, so that they add up."""
    running = np.round(np.cumsum(shares) / shares.sum() * labels).astype(int)
    sizes = np.diff(running, prepend=0)
    return tuple(map(Window, edges[1:].tolist(), edges[:-1].tolist(), sizes.tolist()))
