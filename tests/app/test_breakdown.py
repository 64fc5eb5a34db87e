"""The Breakdown page."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import calib_core as cc
from calib_core.display import tables

from .. import made
from .driver import saved
from .headless import headline, labelled, opened, problems, settled, state, visit


def with_a_faulty_country(rows=4000):
    random = np.random.default_rng(0)
    z, country = random.normal(0, 1.5, rows), random.choice(["DE", "FR", "US"], rows)
    label = random.random(rows) < expit(z - 1.5 * (country == "FR"))
    device = random.choice(["web", "app"], rows)
    return pd.DataFrame(
        {"device": device, "country": country, "label": label * 1, "score": expit(z)}
    )


def test_it_opens_on_the_segment_found_and_one_button_fixes_it():
    frame = with_a_faulty_country()
    app = visit(opened(frame), "breakdown")
    assert labelled(app.main.selectbox, "Break down by").value == "Column: country"
    assert "FR" in headline(app) and state(app) == "bad"
    expected = tables.breakdown_table(cc.breakdown(cc.read_predictions(frame), "country"))
    assert app.main.dataframe[0].value.to_numpy().tolist() == expected.to_numpy().tolist()

    labelled(app.main.button, "Calibrate by this column").click()
    assert "After calibration, no group is off" in headline(settled(app))
    adjustments = app.main.dataframe[0].value
    assert adjustments["Value"].iloc[0] == "FR"
    assert float(adjustments["50% becomes"].iloc[0].rstrip("%")) < 35

    labelled(app.main.button, "Stop calibrating by segment").click()
    assert state(settled(app)) == "bad"


@pytest.mark.slow
def test_dates_offer_the_length_of_a_period():
    days = pd.date_range("2023-01-01", periods=2000, freq="8h")
    app = visit(opened(made.binary_frame().assign(date=days)), "breakdown")
    labelled(app.main.selectbox, "Period").set_value("year")
    assert settled(app).main.dataframe[0].value["Period"].tolist() == ["2023", "2024"]


@pytest.mark.parametrize("columns", [[], ["country"]])
def test_plain_scores_are_broken_down_too(columns):
    frame = with_a_faulty_country(2000)
    frame = frame[[*columns, "label"]].assign(risk_score=(300 + 550 * frame["score"]).round())
    app = visit(opened(frame), "breakdown")
    assert not problems(app)
    assert "AUC" in app.main.dataframe[0].value and "Slope" not in app.main.dataframe[0].value


def test_class_names_stay_text(tab, tmp_path):
    names = ["猫 *a*", "<b>b</b> $x$", "![](/fetched.png)", "007"]
    logits, labels = made.multiclass()
    frame = pd.DataFrame(softmax(logits, axis=1), columns=names)
    tab.upload(saved(frame.assign(label=np.array(names)[labels]), tmp_path / "names.csv"))
    tab.go("Breakdown")
    ticks = tab.main.locator(".ytick").all_text_contents()
    assert sorted(re.sub(r"\d{3} rows$", "", tick) for tick in ticks) == sorted(names)
    tab.click("Each reliability curve")
    assert sorted(tab.main.locator(".annotation-text").all_text_contents()) == sorted(names)
    assert not [request for request in tab.requests if "fetched" in request]


@pytest.mark.slow
def test_ambiguous_dates_are_asked_about_and_the_answer_is_used():
    frame = made.binary_frame().assign(seen=["01/02/2024", "01/03/2024"] * 1000)
    app = visit(opened(frame), "breakdown")
    assert state(app) == "question"
    app.main.button[0].click()
    assert settled(app).main.dataframe[0].value["Period"].tolist() == ["2024-02", "2024-03"]


@pytest.mark.slow
def test_a_drift_is_the_headline_and_every_period_is_shown():
    random, days = np.random.default_rng(0), np.arange(3000) // 10
    z = random.normal(0, 1.5, 3000)
    label = (random.random(3000) < expit(z - days / 150)).astype(int)
    frame = pd.DataFrame(
        {"date": np.datetime64("2023-01-01") + days, "label": label, "p": expit(z)}
    )
    app = visit(opened(frame), "breakdown")
    assert "The scores drift" in headline(app)
    assert len(app.main.dataframe[0].value) == 10
