from itertools import product

import numpy as np
import pytest

from .simulation import allowed_misses, simulate

DRAWS = 300
RANKS = np.linspace(0, 1, 30_000)
# Each row's score, and its chance of being positive.
POPULATIONS = {
    "smooth": (RANKS, RANKS**0.5),
    "heavy ties": (RANKS.round(1), RANKS**0.5),
    "a third at exactly 1": (np.minimum(RANKS * 1.5, 1), RANKS**0.3),
    "the surest rows are wrong": (RANKS, np.where(RANKS > 0.99, 0.3, RANKS**0.1)),
    "waves": (RANKS, 0.9 + 0.1 * np.sin(40 * RANKS)),
    "just short everywhere": (RANKS, np.full(len(RANKS), 0.895)),
}


def population(name):
    scores, chance = POPULATIONS[name]
    # Spread evenly, not drawn, so that the population has just these rates.
    return scores, np.diff(np.floor(np.cumsum(chance)), prepend=0) > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric"),
    [
        *((name, "precision") for name in POPULATIONS),
        *product(["smooth", "heavy ties"], ["recall", "specificity"]),
    ],
)
def test_at_most_one_threshold_in_twenty_misses(name, metric):
    missed, recall = simulate(*population(name), 2000, DRAWS, **{metric: 0.9})
    print(f"{name}, {metric}: {missed:.1%} miss")
    assert missed <= allowed_misses(DRAWS)
    assert recall > 0.1 or name in (
        "waves",
        "just short everywhere",
    )


def test_the_empirical_cut_misses_about_half_the_time():
    missed, _ = simulate(*population("smooth"), 2000, DRAWS, precision=0.9, confidence=None)
    assert 0.4 < missed < 0.65
