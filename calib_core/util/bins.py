"""Bin edges and membership. Bins are (a, b], and 0 belongs to the first."""

from functools import cache

import numpy as np

from .blocks import Array
from .errors import require_choice, require_whole

BINNINGS = ("width", "mass")
DEFAULT_BINS = 15
MAX_BINS = 10_000
FINE_BITS = 50  # of a float64: all but its exponent and first two binary digits

_LOW = [float(f"{digit}e{power}") for power in range(-7, -1) for digit in (1, 2, 5)] + [0.1, 0.2]
# Round numbers that are about evenly spaced in log-odds. Exact 0 and 1 each have their own bin.
LOG_ODDS_EDGES = np.array(
    [0, 0, *_LOW, 0.35, 0.5, 0.65, *(1 - np.array(_LOW[::-1])).round(7), 1, 1]
)


def check_bins(bins: int, binning: str) -> None:
    require_whole("The number of bins", bins, 1, MAX_BINS)
    require_choice("binning", binning, BINNINGS)


def width_edges(bins: int) -> Array:
    return np.arange(bins + 1) / bins


def width_bin(probability: Array, bins: int) -> Array:
    """Each probability's equal-width bin: as a search among the edges, but faster.

    The float32 nearest to an edge stands for that edge, even where it lies just above it.
    """
    # The product can round across an edge, so the nearest edge itself decides.
    nearest = np.rint(probability * bins)
    index = nearest.astype(np.intp)
    nearest /= bins
    index -= (probability <= nearest) | (probability == nearest.astype(np.float32))
    return np.maximum(index, 0, out=index)


def log_odds_bin(probability: Array) -> Array:
    """Each probability's bin among `LOG_ODDS_EDGES`: as a search among them, but faster.

    An edge reaches up to its nearest float32, where that lies above it.
    """
    cuts, first_bins = _log_odds_table()
    with np.errstate(divide="ignore"):
        odds = np.abs(probability / (1 - probability), dtype=np.float64)
    index = first_bins.take(odds.view(np.int64) >> FINE_BITS)
    index += probability > cuts.take(index)
    return index


@cache
def _log_odds_table() -> tuple[Array, Array]:
    """The bins' upper edges, and the first bin that odds with these leading bits can be in.

    Odds that share their leading bits are within a quarter of each other, so span two bins at most.
    """
    cuts = np.maximum(LOG_ODDS_EDGES[1:-1], LOG_ODDS_EDGES[1:-1].astype(np.float32))
    cuts[-1] = np.nextafter(1, 0)
    leading = np.arange(int(np.float64(np.inf).view(np.int64) >> FINE_BITS) + 1)
    least = 0.99 * (leading << FINE_BITS).view(np.float64).clip(max=1e12)
    return cuts, cuts.searchsorted(least / (1 + least))


def mass_starts(running_rows: Array, bins: int) -> Array:
    """Where each equal-mass bin starts among the distinct scores, given their cumulative rows.

    Ties stay together, so there may be fewer bins than asked for.
    """
    last_rows = (round(running_rows[-1]) - 1) * np.arange(1, bins) // bins + 1
    if running_rows.dtype.kind == "f":  # sums of weights round, and that must not move a cut
        last_rows = last_rows * (1 - 1e-12)
    starts = np.concatenate([[0], running_rows.searchsorted(last_rows) + 1, [len(running_rows)]])
    return starts[:-1][starts[:-1] < starts[1:]]


def cuts_before(scores: Array, starts: Array) -> Array:
    """Cuts midway between each bin's first distinct score and the one before it."""
    below, above = scores[starts[1:] - 1], scores[starts[1:]]
    middle = (below + above) / 2
    return np.where(middle < above, middle, below)  # neighbouring floats have no midpoint
