"""Treat some rows as the population, and see what thresholds chosen on samples do to it."""

import numpy as np

import calib_core as cc


def simulate(scores, positive, rows, draws, **goal):
    """The share of thresholds that miss, and their mean recall, with no answer counting as 0."""
    random, missed, recalls = np.random.default_rng(0), 0, []
    for _ in range(draws):
        sample = random.integers(len(scores), size=rows)
        data = cc.Predictions.from_probabilities(scores[sample], positive[sample])
        choice = cc.choose_threshold(data, **goal)
        if choice.value is None:
            recalls.append(0)
            continue
        selected = positive[scores >= choice.value]
        achieved = {"precision": selected.mean(), "recall": selected.sum() / positive.sum()}
        missed += achieved[choice.metric] < choice.target
        recalls.append(achieved["recall"])
    return missed / draws, np.mean(recalls)


def allowed_misses(draws):
    """5%, and two standard errors of the simulation."""
    return 0.05 + 2 * np.sqrt(0.05 * 0.95 / draws)
