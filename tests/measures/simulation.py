"""Samples whose truth is known. Run as a module, it prints the figures in docs/metrics.md."""

from functools import cache

import numpy as np
from scipy.special import expit, ndtr, softmax

import calib_core as cc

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
