"""What is said when a target is out of reach."""

from pathlib import Path

import numpy as np
import pytest

import calib_core as cc
from calib_core.util import Setting

from .. import made

probabilities = cc.Predictions.from_probabilities


def test_there_is_one_best_target_and_every_lower_one_is_in_reach():
    file = cc.read_predictions(Path(__file__).with_name("best_target.csv"))
    for data in (file, made.binary_data(150), made.binary_data(900)):
        best = cc.choose_threshold(data, precision=1).best_target
        for target in np.arange(50, 100) / 100:
            choice = cc.choose_threshold(data, precision=target)
            assert choice.best_target == (None if target <= best else best)
        assert choice.notes[-1].settings == (Setting("precision", best),)


@pytest.mark.parametrize(("flawless", "proven"), [(103, False), (104, True)])
def test_104_flawless_rows_at_the_top_of_a_longer_file_prove_95_percent(flawless, proven):
    data = probabilities(np.linspace(0.9, 0.1, 1000), np.arange(1000) < flawless)
    assert (cc.choose_threshold(data, precision=0.95).value is not None) == proven


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "rows"),
    [({"precision": 0.93}, 200), ({"recall": 0.98}, 100)],
)
def test_the_range_of_rows_needed_holds_the_true_number(goal, rows):
    def choices(size):
        return [cc.choose_threshold(made.binary_data(size, seed=s), **goal) for s in range(60)]

    ranges = [choice.rows_needed_range for choice in choices(rows) if choice.value is None]
    true = rows
    while np.mean([choice.value is not None for choice in choices(true)]) < 0.8:
        true = int(true * (1.3 if "precision" in goal else 1.15))
    held = np.mean([low <= true <= (high or true) for low, high in ranges])
    print(f"{goal}: {true} rows are needed; {held:.0%} of {len(ranges)} ranges hold that")
    assert held >= 0.8
