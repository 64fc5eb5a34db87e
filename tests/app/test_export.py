"""The Export page."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from playwright.sync_api import expect

import calib_core as cc

from .. import made
from ..exports.test_inside_your_model import FEATURES, linear_model
from .driver import saved
from .headless import headline, labelled, opened, problems, settled, state, visit

SWITCH = "With the policy of the Thresholds page"


def with_target(app, percent):
    target = labelled(visit(app, "thresholds").number_input, "Target (%)")
    return visit(settled(target.set_value(percent).run()), "export")


def shown_code(app, view):
    app.session_state["export"] = view
    assert not problems(settled(app))
    return app.main.code[-1].value


def test_only_a_goal_that_the_user_set_is_exported():
    app = visit(visit(opened(made.binary_frame()), "thresholds"), "export")
    assert not app.main.toggle
    assert "THRESHOLD" not in shown_code(app, "Python")
    assert "Deploy this rule" in headline(with_target(app, 80))
    assert "THRESHOLD" in shown_code(app, "Python")


def test_the_switch_does_not_outlive_the_file():
    app = with_target(opened(made.binary_frame()), 80)
    settled(labelled(app.main.toggle, SWITCH).set_value(False).run())
    assert "THRESHOLD" not in shown_code(app, "Python")
    other = made.binary_frame(seed=1).to_csv(index=False).encode()
    uploaders = [each for each in app.sidebar.file_uploader if each.label == "Upload predictions"]
    uploaders[-1].upload("other.csv", other)
    assert not settled(app).main.toggle
    assert labelled(with_target(app, 80).main.toggle, SWITCH).value


def test_a_goal_out_of_reach_is_the_headline():
    app = with_target(opened(made.binary_frame()), 99.99)
    assert state(app) == "bad"
    assert "THRESHOLD" not in shown_code(app, "Python")


@pytest.mark.slow
@pytest.mark.parametrize("words", [False, True])
def test_every_view_takes_plain_scores(words):
    frame = made.binary_frame()
    rating = (frame.pop("score") * 2).round().astype(int)
    frame["risk"] = np.array(["low", "medium", "high"])[rating] if words else 300 + 250 * rating
    app = visit(opened(frame), "export")
    assert "direction = 1" in shown_code(app, "Parameters")
    if words:
        table = app.main.dataframe[0].value
        assert list(table["Word"]) == ["low", "medium", "high"]
        assert table["Probability"].is_monotonic_increasing
    for view in ("Python", "SQL", "Billions of rows"):
        assert "'risk'" in shown_code(app, view)


def test_the_downloads_reproduce_the_screen(tab, tmp_path):
    tab.upload(path := saved(made.binary_frame(4000, shift=1), tmp_path / "model.csv"))
    tab.choose("Method shown", "isotonic")
    tab.go("Thresholds")
    tab.type("Target (%)", 90)
    rule = tab.headline.inner_text()
    tab.go("Export")
    expect(tab.headline).to_contain_text(rule)
    calibrator = cc.fit(cc.read_predictions(path), "isotonic", precision=0.9)
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == calibrator.to_json()
    assert "isotonic" in set(pd.read_csv(tab.download("Metrics table (CSV)", tmp_path))["method"])
    assert "isotonic" in tab.download("Report (HTML)", tmp_path).read_text()

    tab.click("SQL")
    tab.page.get_by_label("Table", exact=True).fill("typed_table")  # without Enter
    query = tab.download("Download calibrate.sql", tmp_path).read_text()
    assert query == cc.export(calibrator, "sql", table="typed_table")

    tab.click(SWITCH)
    plain = cc.fit(cc.read_predictions(path), "isotonic")
    assert tab.download("Calibrator (JSON)", tmp_path).read_text() == plain.to_json()


def test_the_calibrator_is_attached_to_an_uploaded_model(tab, tmp_path):
    logits, labels = made.binary()
    tab.upload(saved(pd.DataFrame({"label": labels, "logit": logits}), tmp_path / "model.csv"))
    tab.go("Export")
    calibrator = cc.load(tab.download("Calibrator (JSON)", tmp_path))
    tab.click("ONNX")
    (tmp_path / "model.onnx").write_bytes(linear_model(None))
    tab.upload(tmp_path / "model.onnx", "Attach to your model")
    session = onnxruntime.InferenceSession(tab.download("Download calibrator.onnx", tmp_path))
    scores, calibrated = session.run(None, {"features": FEATURES})
    np.testing.assert_allclose(calibrated, calibrator.predict_proba(scores))
