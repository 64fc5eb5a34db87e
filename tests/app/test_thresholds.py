"""The Thresholds page: its goals are those of `fit`, and none is set until the user sets it."""

import html

import numpy as np
import pandas as pd
import pytest

import calib_core as cc
from calib_core.decisions import goal_of
from calib_core.study import Search, Study, final_fit

from .. import made
from ..decisions.test_policies import tags
from .driver import saved
from .headless import headline, labelled, opened, problems, settled, state, visit

NEED = "What do you need?"
BINARY = made.binary_frame(1500, shift=1)
TAGS = pd.concat(
    [
        pd.DataFrame(tags(800).labels.astype(int)).add_prefix("y_t"),
        pd.DataFrame(tags(800).scores).add_prefix("p_t"),
    ],
    axis=1,
)
# For each file, the controls to set in turn, and the keywords of `fit` that they then stand for.
STEPS = {
    "two classes": (
        BINARY.assign(site=np.tile(["north", "north", "south"], 500)),
        [
            ({"Measure": "Specificity", "Target (%)": 90}, {"specificity": 0.9}),
            ({"In each": "site"}, {"specificity": 0.9, "each_segment": "site"}),
            ({NEED: "Best F1", "Beta": 2}, {"fbeta": 2}),
            (
                {NEED: "Review the unsure", "NPV of the cleared (%)": 90},
                {"precision": 0.9, "npv": 0.9},
            ),
            ({"How": "Either answer"}, {"accuracy": 0.9}),
            (
                {NEED: "Least cost", "A review costs": 0.5},
                {"costs": {"fp": 1, "fn": 10, "review": 0.5}},
            ),
        ],
    ),
    "four classes": (
        made.multiclass_frame(1500, 4),
        [
            ({"Target (%)": 80, "For": True}, {"precision": 0.8, "each_class": True}),
            ({NEED: "Prediction sets"}, {"coverage": 0.9}),
            ({"For": True}, {"coverage": 0.9, "each_class": True}),
            ({NEED: "Best F1", "For": "2"}, {"fbeta": 1, "of_class": 2}),
        ],
    ),
    "tags": (
        TAGS,
        [
            (
                {"Target (%)": 70, "Tags with their own target": ["0"], "Its target (%)": 80},
                {"precision": 0.7, "each_class": {"0": 0.8}},
            ),
            ({NEED: "Best F1"}, {"fbeta": 1}),
        ],
    ),
    "ratings": (
        pd.DataFrame(
            {"label": BINARY["label"], "rating": np.ceil(5 * BINARY["score"]).astype(int)}
        ),
        [
            ({"Target (%)": 70}, {"precision": 0.7}),
            ({NEED: "Least cost"}, {"costs": {"fp": 1, "fn": 10}}),
        ],
    ),
}


def set_control(app, label, value):
    page = app.main
    controls = [*page.segmented_control, *page.number_input, *page.selectbox, *page.multiselect]
    labelled(controls, label).set_value(value)
    settled(app)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.slow) for name in list(STEPS)[1:]] + ["two classes"],
)
def test_each_goal_answers_as_fit_does(name, tmp_path):
    frame, steps = STEPS[name]
    study = Study(cc.read_predictions(saved(frame, tmp_path / "rows.csv")))
    app = visit(opened(frame), "thresholds")
    for controls, goal in steps:
        for label, value in controls.items():
            set_control(app, label, value)
        result = final_fit(study, "auto", goal_of(**goal), Search())
        expected = result.decision.headline(result.calibrator.raw_rule(result.counted_raw))
        assert result.decision.policy and not problems(app)
        assert expected in html.unescape(headline(app))


def exports_a_policy(app):
    return any(
        "policy" in toggle.label or "rule" in toggle.label for toggle in visit(app, "export").toggle
    )


def test_no_goal_is_set_until_the_user_accepts_it():
    app = visit(opened(made.binary_frame(4000)), "thresholds")
    assert state(app) == "neutral"
    assert not exports_a_policy(app)
    labelled(visit(app, "thresholds").button, "Use this goal").click()
    assert exports_a_policy(settled(app))


def test_too_few_rows_offer_what_is_in_reach_and_lead_to_more_labels():
    app = visit(opened(made.binary_frame(200)), "thresholds")
    assert "too few to prove it" in headline(app)
    assert any("label" in link.proto.label for link in app.main.get("page_link"))
    (offer,) = [button for button in app.main.button if button.label.startswith("Precision")]
    offer.click()
    assert state(settled(app)) == "good"


@pytest.mark.parametrize("goal", [{"budget": 0.05}, {"fbeta": 1}])
def test_the_download_is_what_fit_saves(goal, tab, tmp_path):
    path = saved(BINARY, tmp_path / "rows.csv")
    tab.upload(path)
    tab.go("Thresholds")
    tab.click("Budget" if "budget" in goal else "Best F1")
    tab.go("Export")
    expected = cc.fit(cc.read_predictions(path), **goal).to_json()
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == expected
