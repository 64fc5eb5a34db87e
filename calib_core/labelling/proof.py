"""Prove a precision: test a series of cuts from the highest down, and stop at the first failure.

Each cut has a random sample of the rows that it selects, and an exact binomial test at the whole
risk: tests in a fixed order need no correction (Learn then Test, Angelopoulos et al. 2021). The
samples overlap almost wholly, so the series costs hardly more labels than its last cut.

The first cut has a sheet of its own. If that falls short, the labels that were meant for the lower
cuts give it a second look instead. Its two looks share the risk.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, bdtrin, ndtr

from ..util import Array
from .curves import PlausibleCurves
from .draws import ShuffledPool, Window

CUTS = 7
# The highest cut selects one of these shares of what the lowest selects.
FIRST_CUTS = np.array([0.2, 0.3, 0.4, 0.5, 0.65, 1])
LAST_CUTS = 24  # how many places for the lowest cut are weighed
FIRST_LOOK_SHARE = 0.65  # of the risk


@dataclass(frozen=True)
class CutTest:
    """Passes if the first `size` rows that reach `cut` hold at most `allowed` mistakes."""

    cut: float
    size: int
    allowed: int

    @property
    def window(self) -> Window:
        return Window(self.cut, np.inf, self.size)


@dataclass(frozen=True)
class Proof:
    """Every test is fixed before any of its rows is labelled. Those lie from place `start` on."""

    start: int
    tests: tuple[CutTest, ...]  # highest cut first
    second_look: CutTest | None  # for the first cut
    chance: float  # of proving some cut, as the scouts saw it

    def end(self, pool: ShuffledPool) -> int:
        """The place from which no test of this proof could have asked for a row."""
        tests = [*self.tests, self.second_look or self.tests[0]]
        places = np.concatenate([pool.places_in(test.window, self.start) for test in tests])
        return int(places.max(initial=self.start)) + 1


@dataclass(frozen=True)
class Standing:
    """How far the labels take a proof."""

    sheets: list[list[CutTest]]  # the tests whose rows have been asked for
    passed: list[CutTest]  # final only once every sheet is labelled


def standing_of(proof: Proof, mistakes_in: Callable[[CutTest], int | None]) -> Standing:
    """`mistakes_in` counts a test's mistakes, or gives None while its rows lack labels."""

    def passes(test: CutTest) -> bool:
        mistakes = mistakes_in(test)
        return mistakes is not None and mistakes <= test.allowed

    first, *lower = proof.tests
    if passes(first):
        passed = [first]
        for test in lower:
            if not passes(test):
                break
            passed.append(test)
        return Standing([[first], lower] if lower else [[first]], passed)
    mistakes, second = mistakes_in(first), proof.second_look
    if mistakes is None or second is None or mistakes > second.allowed:
        return Standing([[first]], [])
    return Standing([[first], [second]], [second] if passes(second) else [])


@lru_cache(maxsize=16)
def mistakes_allowed(target: float, risk: float, most: int) -> Array:
    """For 0 to `most` rows: the most mistakes with which they prove `target`, or -1."""
    mistakes = np.arange(int(most * (1 - target)) + 1)
    rows_needed = np.ceil(bdtrin(mistakes, risk, 1 - target))
    return rows_needed.searchsorted(np.arange(most + 1), side="right") - 1


def design_proof(
    pool: ShuffledPool, curves: PlausibleCurves, target: float, risk: float, budget: int, start: int
) -> Proof:
    """The series of cuts that promises the most recall for `budget` labels."""
    cuts, chance = _best_cuts(pool, curves, target, risk, budget, pool.size - start)
    shares = pool.share_from(cuts)
    supply = np.array([len(pool.places_in(Window(cut, np.inf, budget), start)) for cut in cuts])

    # The samples do not overlap quite wholly, so the last one must be a little under the budget.
    last_size = budget
    while True:
        sizes = np.minimum(last_size * shares / shares[-1], supply).astype(int)
        tests = _series(cuts, sizes, target, risk, budget, has_two_looks=supply[0] > sizes[0])
        excess = len(pool.rows_in((test.window for test in tests), start)) - budget
        if excess <= 0:
            break
        last_size -= max(excess // 2, 1)
    return Proof(start, tests, _second_look(tests[0], int(supply[0]), target, risk), chance)


def _series(
    cuts: Array, sizes: Array, target: float, risk: float, budget: int, has_two_looks: bool
) -> tuple[CutTest, ...]:
    """A test for each cut whose rows are enough to pass one."""
    risks = np.full(len(cuts), risk)
    if has_two_looks and len(cuts) > 1:
        risks[0] *= FIRST_LOOK_SHARE
    tests = []
    for cut, size, level in zip(cuts.tolist(), sizes, risks, strict=True):
        allowed = mistakes_allowed(target, level, budget)
        if allowed[size] >= 0:
            tests.append(CutTest(cut, int(_trimmed(allowed, size)), int(allowed[size])))
    return tuple(tests) or (CutTest(float(cuts[-1]), 0, -1),)


def _trimmed(allowed: Array, sizes: Array) -> Array:
    """The fewest rows that allow as many mistakes. Any more could only add a mistake."""
    return allowed.searchsorted(allowed[sizes])


def _second_look(first: CutTest, size: int, target: float, risk: float) -> CutTest | None:
    """The most lenient test on `size` rows such that either look passes wrongly at most at `risk`.

    The rows of the first look are among them, so the chance is an exact sum over its mistakes.
    """
    error, further_rows = 1 - target, size - first.size
    if further_rows <= 0 or first.allowed < 0:
        return None
    at_most = bdtr(np.arange(first.size + 1), first.size, error)
    early = np.arange(first.allowed + 1, first.size + 1)  # the mistakes that fail the first look
    chance_of_early = at_most[early] - at_most[early - 1]
    # No test can be more lenient than one that has the whole risk to itself.
    for allowed in range(mistakes_allowed(target, risk, size)[-1], first.allowed, -1):
        room = allowed - early
        passes_late = np.where(room < 0, 0, bdtr(room.clip(0, further_rows), further_rows, error))
        if at_most[first.allowed] + chance_of_early @ passes_late <= risk:
            return CutTest(first.cut, size, allowed)
    return None


def _best_cuts(
    pool: ShuffledPool, curves: PlausibleCurves, target: float, risk: float, budget: int, rows: int
) -> tuple[Array, float]:
    """Of many series, the one with the highest expected recall, and its chance of any success.

    Arrays are (curves, series, CUTS), or lack the first axis.
    """
    highest = np.quantile(curves.rank_below(target), 0.05)
    lowest = np.quantile(curves.rank_below(target / 3), 0.95)
    fewest = min(2 * mistakes_allowed(target, risk, budget).searchsorted(0) / rows, 1)
    last_shares = np.geomspace(max(highest, fewest), max(lowest, fewest), LAST_CUTS)
    steps = np.linspace(FIRST_CUTS, 1, CUTS, axis=1)
    cuts = pool.cut_at(np.multiply.outer(last_shares, steps).reshape(-1, CUTS))
    shares = pool.share_from(cuts)

    positives = curves.positives_within(shares)
    precision = positives / shares
    recall = positives / curves.positives_within(np.ones((1, 1)))
    supply = np.minimum(shares * rows, budget).astype(int)
    sizes = np.minimum(budget * shares / shares[:, -1:], supply).astype(int)
    passes = _power(mistakes_allowed(target, risk, budget), sizes, precision)
    # Neighbouring tests share most rows, so getting past several is as likely as the hardest.
    reaches = np.minimum.accumulate(passes, axis=-1)
    second_look = _power(
        mistakes_allowed(target, risk / 2, budget), supply[:, 0], precision[..., 0]
    )
    reaches[..., 0] = np.maximum(reaches[..., 0], second_look)

    expected_recall = (reaches * np.diff(recall, prepend=0)).sum(axis=-1).mean(axis=0)
    best = expected_recall.argmax()
    return np.unique(cuts[best])[::-1], float(reaches[:, best, 0].mean())


def _power(allowed: Array, sizes: Array, precision: Array) -> Array:
    """The chance to pass, by the normal approximation to the square root of the mistakes."""
    most = allowed[sizes]
    expected = _trimmed(allowed, sizes) * (1 - precision).clip(min=0)
    z = 2 * (np.sqrt(most.clip(min=0) + 0.75) - np.sqrt(expected)) / np.sqrt(precision + 1e-9)
    return np.where(most < 0, 0, ndtr(z))
