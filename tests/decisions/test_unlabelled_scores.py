"""What can be claimed when a range of scores has no labels, or no class is known to be positive."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.util import Setting

from .. import made


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """Only the scores above 0.7 have labels."""
    frame, path = made.binary_frame(6000, sharpen=1), tmp_path_factory.mktemp("rows") / "rows.csv"
    frame.assign(label=frame["label"].where(frame["score"] > 0.7)).to_csv(path, index=False)
    return cc.read_predictions(path)


@pytest.mark.parametrize("precision", [0.5, 0.9])
def test_a_precision_is_proven_only_above_the_unlabelled_scores(reviewed, precision):
    calibrator = cc.fit(reviewed, precision=precision)
    rule = calibrator.threshold
    assert (rule.evidence, rule.recall, rule.selected) == ("guaranteed", None, None)
    assert not calibrator.predict(np.linspace(0, 0.7, 200)).any()


@pytest.mark.parametrize(
    "goal",
    [
        {"recall": 0.9},
        {"specificity": 0.9},
        {"npv": 0.9},
        {"precision": 0.9, "npv": 0.9},
        {"precision": 0.9, "of_class": 0},
        {"precision": 0.9, "each_class": True},
        {"accuracy": 0.9},
        {"fbeta": 1},
        {"budget": 0.1},
        {"costs": {"fp": 1, "fn": 2}},
    ],
)
def test_every_other_goal_is_refused_and_the_range_is_named(reviewed, goal):
    with pytest.raises(cc.CalibrationError, match=r"scores below 0\.7\d* have no labels"):
        cc.fit(reviewed, **goal)


def test_curves_hold_no_recall(reviewed):
    curve = cc.threshold_curve(reviewed)
    assert curve[["recall", "selected"]].isna().all(axis=None)
    assert curve["precision"].notna().mean() > 0.99
    with pytest.raises(cc.CalibrationError, match="have no labels"):
        cc.decision_curve(reviewed)


def test_a_goal_asks_which_class_is_positive_unless_it_treats_both_alike():
    data = made.binary_data()
    data = replace(data, model_output=replace(data.model_output, positive_is_guessed=True))
    with pytest.raises(cc.CalibrationError, match="Which class") as asked:
        cc.fit(data, "platt", recall=0.8)
    assert asked.value.note.settings == (Setting("positive", "0"), Setting("positive", "1"))
    assert cc.fit(data, "platt", recall=0.8, of_class=1).policy
    assert cc.fit(data, "platt", accuracy=0.8).policy


def test_no_segments_cut_reaches_the_unlabelled_scores(reviewed):
    """The segment has only high scores, so that all of its rows are selected."""
    site = pd.DataFrame({"site": np.where(reviewed.scores > 0.72, "high", "low")})
    data = replace(reviewed, design=replace(reviewed.design, columns=site))
    calibrator = cc.fit(data, "platt", precision=0.6, each_segment="site")
    assert not calibrator.predict(pd.DataFrame({"score": [0.69], "site": ["high"]})).any()
