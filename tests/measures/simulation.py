"""Samples whose truth is known. Run as a module, it prints the figures in docs/metrics.md."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, softmax

import calib_core as cc

FILES = Path(__file__).parent / "files"
QUIET = ("no evidence of miscalibration", "too few rows to tell")
SAMPLINGS = ("plain", "weights", "negatives weigh 20", "by score", "base rate", "groups")
THINNED = ("negatives weigh 20", "by score", "base rate")  # keep one in 20 of most rows
GROUP_SIZE = 10


def sample(random, rows, sampling="plain", mean=0.0, spread=1.5, slope=1.0, shift=0.0):
    """The true log-odds are normal; the model states (true - mean) / slope + mean + shift."""
    drawn = rows * (8 if sampling in THINNED else 1)
    noise, chance, how = random.normal(size=drawn), random.random(drawn), {}
    if sampling == "groups":  # rows of a group share half the variance of both score and outcome
        how["groups"] = np.arange(rows) // GROUP_SIZE
        shared = random.normal(size=(2, rows))[:, how["groups"]]
        noise, latent = (shared + random.normal(size=(2, rows))) / np.sqrt(2)
        chance = ndtr(latent)
    true = mean + spread * noise
    p, y = expit((true - mean) / slope + mean + shift), chance < expit(true)
    if sampling == "weights":
        how["weights"] = random.lognormal(0, 0.8, rows)
    if sampling in THINNED:
        weights = np.where(noise > 1.3 if sampling == "by score" else y, 1, 20)
        kept = random.random(drawn) < 1 / weights
        p, y, how["weights"] = p[kept], y[kept], weights[kept]
    if sampling == "base rate":
        return cc.Predictions.from_probabilities(p, y).at_base_rate(_base_rate(mean, spread))
    return cc.Predictions.from_probabilities(p, y, **how)


@cache
def _base_rate(mean, spread):
    points, weights = np.polynomial.hermite_e.hermegauss(80)
    return float(np.average(expit(mean + spread * points), weights=weights))


@cache
def population(mean, spread, slope):
    """The metrics of infinitely many rows, by weighting both outcomes on a fine grid."""
    noise = np.linspace(-6, 6, 4001).repeat(2)
    true, y = mean + spread * noise, np.arange(len(noise)) % 2
    weights = np.exp(-(noise**2) / 2) * expit(np.where(y, true, -true))
    return cc.evaluate(cc.Predictions.from_logits((true - mean) / slope + mean, y, weights=weights))


def classes(random, rows, count):
    logits = random.normal(0, 2.5, (rows, count))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return cc.Predictions.from_probabilities(softmax(logits, axis=1), labels)


def sites(random, count, shift=0.0):
    """A few large groups, whose outcomes are correlated."""
    groups, z = np.arange(1200) % count, random.normal(-1, 1.5, 1200)
    chance = ndtr(0.3 * random.normal(size=count)[groups] + 0.91**0.5 * random.normal(size=1200))
    return cc.Predictions.from_logits(z + shift, chance < expit(z), groups=groups)


def tags(random, rows, count):
    p = expit(random.normal(np.linspace(-7, 0, count), 1.5, (rows, count)))
    return cc.Predictions.from_multilabel(p, random.random(p.shape) < p)


def wrong_at_the_top(random):
    p = np.append(random.beta(2, 5, 9900), [0.99] * 100)
    y = np.append(random.random(9900) < p[:9900], np.arange(100) % 2)
    return cc.Predictions.from_probabilities(p, y)


def rare_and_too_extreme(random):
    """A slope of 0.25, with the right mean: equal-width bins see next to nothing."""
    z = random.normal(-7, 1.2, 100_000)
    true = expit(0.25 * z)
    true *= expit(z).mean() / true.mean()
    return cc.Predictions.from_probabilities(expit(z), random.random(len(z)) < true)


def with_columns(data, **columns):
    return replace(data, design=replace(data.design, columns=pd.DataFrame(columns)))


def with_noise_columns(random, data):
    """Columns that say nothing beyond the score. With groups, two of them belong to the group."""
    size = data.design.size
    unit = np.arange(size) if data.groups is None else data.groups
    return with_columns(
        data,
        two=random.integers(2, size=size)[unit],
        five=random.integers(5, size=size),
        skewed=np.minimum(random.geometric(0.2, size), 25)[unit],
        amount=random.lognormal(size=size),
        like_the_score=data.probabilities.reshape(size, -1).max(axis=1)
        + random.normal(0, 0.1, size),
    )


def share_with_a_segment(make, draws):
    random = np.random.default_rng(0)
    found = (cc.find_segments(with_noise_columns(random, make(random))) for _ in range(draws))
    return np.mean([not table.empty for table in found])


def share_found(make, draws):
    random = np.random.default_rng(0)
    return np.mean([cc.evaluate(make(random)).verdict not in QUIET for _ in range(draws)])


def coverage(rows, sampling, draws, mean=-1.5, spread=1.5, slope=0.7):
    random, truth = np.random.default_rng(0), population(mean, spread, slope)
    held = {name: [] for name in truth.intervals}
    for _ in range(draws):
        intervals = cc.evaluate(sample(random, rows, sampling, mean, spread, slope)).intervals
        for name, (low, high) in intervals.items():
            held[name].append(low <= getattr(truth, name) <= high)
    return {name: np.mean(hits) for name, hits in held.items()}


def _print_table(columns, rows):
    print("\n| | " + " | ".join(columns) + " |\n|---" + "|---" * len(columns) + "|")
    for name, shares in rows:
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def print_false_segments(draws):
    rows = {}
    for name, size, mean in ("1,000 rows", 1000, 0), ("5,000, 2% positive", 5000, -5):
        miscalibrated = partial(sample, rows=size, mean=mean, slope=0.6, shift=0.5)
        rows[name] = [
            share_with_a_segment(partial(miscalibrated, sampling=how), draws) for how in SAMPLINGS
        ]
    _print_table(SAMPLINGS, rows.items())


def main(draws=500):
    sizes = {"100 rows": (100, 0), "1,000 rows": (1000, 0), "5,000, 2% positive": (5000, -5)}
    false_verdicts = {
        how: [
            share_found(partial(sample, rows=rows, sampling=how, mean=mean), draws)
            for rows, mean in sizes.values()
        ]
        for how in SAMPLINGS
    }
    _print_table(sizes, false_verdicts.items())
    print_false_segments(200)
    cases = {
        "calibrated, 10 classes, 1,000 rows": (partial(classes, rows=1000, count=10), draws),
        "calibrated, 6 tags, 500 rows": (partial(tags, rows=500, count=6), draws),
        "calibrated, 6 groups of 200 rows": (partial(sites, count=6), draws),
        "slope 0.6, 217 rows": (partial(sample, rows=217, mean=-1.5, slope=0.6), draws),
        "slope 0.8, 1,000 rows": (partial(sample, rows=1000, slope=0.8), draws),
        "shift 0.4, 300 rows": (partial(sample, rows=300, shift=0.4), draws),
        "wrong at the top": (wrong_at_the_top, draws // 10),
        "rare and too extreme": (rare_and_too_extreme, draws // 10),
    }
    _print_table(["found"], ((name, [share_found(*case)]) for name, case in cases.items()))
    held = {how: coverage(1000, how, draws) for how in SAMPLINGS}
    _print_table(held, ((name, [each[name] for each in held.values()]) for name in held["plain"]))


if __name__ == "__main__":
    main()
