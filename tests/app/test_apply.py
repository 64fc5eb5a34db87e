"""The Apply page."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from pytest import approx

import calib_core as cc

from .. import made
from ..check.test_segments import countries
from .driver import saved
from .headless import headline, labelled, opened, settled, state, visit


@pytest.fixture(scope="module")
def calibrator():
    return cc.fit(cc.read_predictions(countries(8000, 0)), "platt", precision=0.8)


def uploaded(calibrator, frame):
    app = visit(opened(), "apply")
    files = {
        "Saved calibrator (JSON)": ("c.json", calibrator.to_json().encode()),
        "New predictions, with or without labels": ("new.csv", frame.to_csv(index=False).encode()),
    }
    for label, file in files.items():
        labelled(app.main.file_uploader, label).upload(*file)
        settled(app)
    return app


def test_the_settings_change_the_answer_and_its_colour(calibrator):
    frame = countries(5000, 1, off=1)
    app = uploaded(calibrator, frame)
    assert "country" not in headline(app)
    labelled(app.multiselect, "Judge each segment of").select("country")
    assert state(settled(app)) == "bad"
    assert 'Broken where "country" is "IN"' in headline(app)
    assert app.dataframe[0].value["Segment"][0] == "IN"


def test_a_question_about_weights_has_its_answers_as_buttons(calibrator):
    frame = countries(6000, 1).assign(pop_weight=[1, 5] * 3000)
    app = uploaded(calibrator, frame)
    assert state(app) == "question"
    assert labelled(app.button, "Download calibrated (CSV)")
    next(button for button in app.button if "pop_weight" in button.label).click()
    assert cc.check(calibrator, frame, weight="pop_weight").summary in headline(settled(app))


def test_the_download_is_what_the_calibrator_gives(tab, calibrator, tmp_path):
    new = made.binary_frame(4000, shift=4, seed=1)
    calibrator.save(tmp_path / "calibrator.json")
    tab.go("Apply")
    tab.upload(tmp_path / "calibrator.json", "Saved calibrator")
    tab.upload(saved(new, tmp_path / "new.csv"), "New predictions")
    expect(tab.main).to_contain_text("Broken: precision is")
    applied = pd.read_csv(tab.download("calibrated (CSV)", tmp_path))
    assert applied["calibrated"].to_numpy() == approx(calibrator.predict_proba(new["score"]))


def test_a_share_in_production_reaches_the_check(calibrator):
    frame = countries(6000, 1)
    app = uploaded(calibrator, frame)
    (box,) = [box for box in app.main.number_input if "Share in production" in box.label]
    box.set_value(10)
    assert cc.check(calibrator, frame, base_rate=0.1).summary in headline(settled(app))


def test_a_file_in_the_wrong_box_is_named_in_the_headline(calibrator):
    app = visit(opened(), "apply")
    labelled(app.main.file_uploader, "Saved calibrator (JSON)").upload("new.csv", b"score\n0.5\n")
    assert "Cannot open new.csv as a calibrator" in headline(settled(app))
    box = labelled(app.main.file_uploader, "New predictions, with or without labels")
    box.upload("c.json", calibrator.to_json().encode())
    assert "c.json is a calibrator, not a file of predictions" in headline(settled(app))


def test_the_page_cannot_be_left_while_it_sends_a_file(tab, tmp_path):
    tab.go("Apply")
    held = []
    tab.page.route("**/upload_file/**", lambda route: held.append(route), times=1)
    new = saved(made.binary_frame(), tmp_path / "new.csv")
    tab.file_input("New predictions").set_input_files(new)
    link = tab.page.get_by_test_id("stTopNavLink").filter(has_text="Compare").last
    expect(link).to_have_css("pointer-events", "none")
    link.click(force=True)
    tab.settle()
    held[0].continue_()
    expect(tab.main.locator("[class*=held-file]")).to_contain_text("new.csv")
    tab.go("Compare")
