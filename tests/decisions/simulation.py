"""Treat some rows as the population, and see what thresholds chosen on samples do to it."""

import numpy as np

import calib_core as cc
from calib_core.decisions import choose_policy, goal_of


def decision(data, **goal):
    """The decision on rows whose scores are taken as calibrated."""
    return choose_policy(data, goal_of(**goal), uncalibrated=data)


def rates(selected, positive):
    return {
        "precision": positive[selected].mean() if selected.any() else 1,
        "recall": selected[positive].mean(),
        "specificity": 1 - selected[~positive].mean(),
    }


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
        achieved = rates(scores >= choice.value, positive)
        missed += achieved[choice.metric] < choice.target
        recalls.append(achieved["recall"])
    return missed / draws, np.mean(recalls)


def allowed_misses(draws, share=0.05):
    """The share, and two standard errors of the simulation."""
    return share + 2 * np.sqrt(share * (1 - share) / draws)
