"""The Compare page."""

import json
import threading

import calib_core as cc
from calib_core.study import Study

from .. import made
from . import frames
from .driver import ROOT
from .headless import headline, labelled, opened, settled, state, visit, words


def methods_listed(app):
    return set(app.dataframe[0].value["Method"])


def test_it_fills_in_as_methods_finish(monkeypatch):
    release, trial = threading.Event(), Study.trial

    def slow_at_spline(study, method, *more):
        if method == "spline":
            release.wait(60)
        return trial(study, method, *more)

    monkeypatch.setattr(Study, "trial", slow_at_spline)
    try:
        app = opened(made.binary_frame()).switch_page(str(ROOT / "pages/compare.py"))
        assert any("platt" in methods_listed(app.run()) for _ in range(200))
        assert state(app) == "waiting"
        assert "spline" not in methods_listed(app)
    finally:
        release.set()
    assert "spline" in methods_listed(settled(app))
    assert state(app) == "good"


def test_any_two_methods_can_be_overlaid():
    app = opened(made.binary_frame())
    app.session_state["compare"] = "Reliability"
    labelled(visit(app, "compare").multiselect, "Methods to overlay").set_value(["beta", "bbq"])
    traces = json.loads(settled(app).get("plotly_chart")[0].proto.spec)["data"]
    assert {trace.get("name") for trace in traces} & set(made.BINARY_METHODS) == {"beta", "bbq"}


def test_the_gain_of_segments_or_that_there_is_none():
    frame = frames.with_segment_fault()
    app = visit(opened(frame), "compare")
    for column, expected in (("country", "good"), ("device", "unclear")):
        labelled(app.multiselect, "Calibrate by").set_value([column])
        gain = cc.compare(cc.read_predictions(frame), by=[column]).segments
        assert gain.sentence in headline(settled(app))
        assert state(app) == expected


def test_a_gain_that_chance_can_explain_is_unclear():
    app = visit(opened(made.binary_frame(600, sharpen=1.5)), "compare")
    assert state(app) == "unclear"
    assert "chance could explain the gain from temperature" in words(app)
