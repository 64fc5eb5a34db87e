"""The Overview page, and the questions that take its place."""

import threading

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.measures import find_segments
from calib_core.study import Study

from .. import made
from . import frames
from .driver import saved
from .expected import ece_text
from .headless import headline, labelled, opened, settled, state, words


@pytest.mark.parametrize(
    ("rows", "sharpen", "expected"), [(3000, 1, "good"), (3000, 3, "bad"), (30, 1, "unclear")]
)
def test_a_plain_file_gets_its_verdict_and_no_question(rows, sharpen, expected):
    frame = made.binary_frame(rows, sharpen=sharpen)[["label", "score"]]
    app = opened(frame)
    evaluation = cc.evaluate(cc.read_predictions(frame))
    assert state(app) == expected
    assert evaluation.summary in headline(app)
    assert ece_text(evaluation.data) in words(app)
    assert not app.main.button
    assert "Calibrate by" not in [control.label for control in app.sidebar.multiselect]


def test_the_diagram_does_not_wait_for_any_fit(monkeypatch):
    release, trial = threading.Event(), Study.trial
    monkeypatch.setattr(Study, "trial", lambda *given: release.wait(60) and trial(*given))
    try:
        assert opened(made.binary_frame()).get("plotly_chart")
    finally:
        release.set()


def test_a_column_that_may_be_weights_is_asked_about_once():
    frame = made.binary_frame()
    app = opened(frame.assign(pop_weight=np.where(frame["label"], 1, 20)))
    assert state(app) == "question"
    (use,) = [button for button in app.main.button if "` pop_weight `" in button.label]
    use.click()
    assert 'weights from "pop_weight"' in words(settled(app))


def test_a_file_without_labels_leads_to_the_label_page():
    app = opened(made.binary_frame()[["score"]])
    assert state(app) == "question"
    assert [link.proto.page for link in app.main.get("page_link")] == ["label"]


def test_drift_leads_the_headline():
    generator = np.random.default_rng(0)
    logits, age = generator.normal(0, 2, 6000), np.linspace(0, 1, 6000)
    frame = pd.DataFrame(
        {
            "label": (generator.random(6000) < expit(logits - 1.5 * age)).astype(int),
            "score": expit(logits),
            "date": pd.date_range("2024-01-01", periods=6000, freq="h"),
        }
    )
    app = opened(frame)
    assert "drift" in headline(app)
    assert state(app) == "bad"


def test_a_segment_that_is_off_gets_a_line():
    frame = frames.with_segment_fault()
    app = opened(frame)
    assert find_segments(cc.read_predictions(frame)).attrs["headline"] in words(app)


def test_words_are_drawn_in_their_order_which_can_be_changed():
    app = opened(frames.in_words(["low", "medium", "high"]))
    assert "rank" in headline(app)
    assert ">ECE<" not in words(app)
    assert "fitted by" in app.get("plotly_chart")[0].proto.spec

    app = opened(frames.in_words(["meh", "okay-ish", "stellar"]))
    assert state(app) == "question"
    labelled(app.multiselect, "Levels, lowest first").set_value(["meh", "okay-ish", "stellar"])
    app.main.get("form")[0].button[0].click()
    assert '"meh", "okay-ish", "stellar"' in words(settled(app))


def test_the_diagram_downloads_for_a_paper(tab, tmp_path):
    tab.page.get_by_text("For a paper").click()
    assert "<svg" in tab.download("Download the diagram", tmp_path).read_text()


def test_class_names_stay_text(tab, tmp_path):
    names = ["猫 *a*", "<b>b</b> $x$", "![](/fetched.png)", "007"]
    logits, labels = made.multiclass()
    frame = pd.DataFrame(softmax(logits, axis=1), columns=names)
    tab.upload(saved(frame.assign(label=np.array(names)[labels]), tmp_path / "names.csv"))
    expect(tab.main).to_contain_text('"<b>b</b> $x$"')
    assert not [request for request in tab.requests if "fetched" in request]
