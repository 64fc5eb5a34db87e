"""Tables, the figure for a paper, and the report."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.decisions import goal_of
from calib_core.display import captions, figures, report, tables
from calib_core.study import Search, Study, final_fit

from .. import made
from . import simulation

MARKUP = "<img src=x>"


def report_of(data, by=(), chosen=(), method="auto", **goal):
    study = Study(data)
    search = Search(methods=["platt", "beta"], by=by)
    result = final_fit(study, method, goal_of(**goal), search) if goal else None
    return report(study, study.compare(search), result, "file", chosen).split("</head>")[1]


@pytest.fixture(scope="module")
def frame():
    frame = made.binary_frame(3000, sharpen=1)
    frame["email"] = [f"person{row % 12}@example.org" for row in range(3000)]
    frame["country"] = np.array(["DE", "FR", MARKUP])[np.arange(3000) // 1000]
    frame.loc[frame["country"] == MARKUP, "score"] **= 3
    return frame


def test_the_report_shows_values_only_of_columns_that_the_user_chose(frame):
    data = cc.read_predictions(frame, group="")
    unasked = report_of(data)
    assert "example.org" not in unasked and "img src" not in unasked
    assert "off in segments of &quot;country&quot;" in unasked
    for asked in report_of(data, by=("country",)), report_of(data, chosen=["country"]):
        assert "&lt;img src=x&gt;" in asked and MARKUP not in asked and "example.org" not in asked
        assert "Observed : expected" in asked and "breakdown-0-curve-2" in asked


def test_the_report_leads_with_the_users_method_and_has_the_decision_curve():
    body = report_of(made.binary_data(), method="beta", precision=0.8)
    assert "<strong>The scores are calibrated with beta.</strong>" in body
    assert "<strong>Use platt" not in body
    assert 'id="net-benefit"' in body


def test_the_report_of_plain_scores_is_in_their_own_units():
    z, y = made.binary()
    words = np.array(["low", "medium", "high"])[np.digitize(z, [-2, 2])]
    body = report_of(cc.Predictions.from_scores(words, y), precision=0.8)
    assert "The scores rank" in body and '"ticktext":["low","medium","high"]' in body


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["multiclass", "top-label", "tags", "dated"])
def test_every_kind_of_data_has_a_report(kind):
    z, y = made.binary()
    days = np.datetime64("2024-01-01") + np.arange(2000) // 10
    data = {
        "multiclass": made.multiclass_data,
        "top-label": made.top_label_data,
        "tags": lambda: simulation.tags(np.random.default_rng(0), 600, 3),
        "dated": lambda: cc.Predictions.from_logits(z, y, times=days),
    }[kind]()
    assert 'id="breakdown-0-curve-0"' in report_of(data)


@pytest.mark.parametrize(
    ("goal", "words"),
    [({"fbeta": 1}, "F1"), ({"specificity": 0.9}, "pecificity"), ({"coverage": 0.9}, "coverage")],
)
def test_the_report_states_and_draws_each_goal(goal, words):
    data = made.multiclass_data() if "coverage" in goal else made.binary_data()
    policy = report_of(data, **goal).split("Which policy?")[1].split("<h2>")[0]
    assert words in policy.split("</strong>")[0] and 'id="policy"' in policy


def test_a_methods_standing_follows_its_loss_and_its_name_is_the_charts():
    comparison = cc.compare(made.binary_data(600))
    shown = tables.methods_table(comparison, comparison.table)
    is_behind = (shown["Standing"] == "behind").tolist()
    assert is_behind == sorted(is_behind) and any(is_behind)
    assert set(shown["Method"]) == {trace.name for trace in comparison.plot().data}
    assert "e-" not in shown[["Above the best", "95% interval"]].to_csv(index=False)


@pytest.mark.parametrize(
    ("value", "text"),
    [(-4.6e-5, "-0.000046"), (0.00059, "0.00059"), (0.026, "0.0260"), (-1e-12, "0")],
)
def test_small_losses_are_plain_decimals(value, text):
    assert tables.small_loss(value) == text


def test_the_tables_error_is_the_sentences():
    result = cc.evaluate(made.binary_data())
    assert f"is {tables.metric_text('ece', result.ece).removesuffix('%')} points" in result.details


def drawn(svg, tag):
    return ElementTree.fromstring(svg).findall(f"{{http://www.w3.org/2000/svg}}{tag}")


def test_the_figure_for_a_paper_is_square_and_black_and_places_each_bin():
    result = cc.evaluate(made.binary_data())
    svg = figures.reliability.paper_svg({"none": result}, figures.ProbabilityAxis())
    root = ElementTree.fromstring(svg)
    assert root.get("width") == root.get("height")
    paints = {part.get(name) for part in root for name in ("fill", "stroke")}
    assert paints == {"black", "white", "none", None}
    points = pd.DataFrame([part.attrib for part in drawn(svg, "circle")])[["cx", "cy"]].astype(
        float
    )
    across = np.polyfit(result.reliability["probability"], points["cx"], 1)
    up = np.polyfit(result.reliability["observed"], points["cy"], 1)
    assert across[0] == approx(-up[0], rel=1e-3)
    assert np.polyval(up, result.reliability["observed"]) == approx(points["cy"], abs=0.02)


def test_users_words_stay_text_in_the_figures_of_plain_scores():
    levels = [MARKUP, "a & b\x01"]
    data = cc.Predictions.from_scores(levels * 50, [0, 1] * 49 + [1, 0], levels=levels)
    result = cc.evaluate(data)
    svg = figures.reliability.paper_svg({"none": result}, figures.ProbabilityAxis())
    assert {MARKUP, "a & b"} <= {part.text for part in drawn(svg, "text")}
    assert "<img" not in str(go.Figure(result.plot().to_plotly_json()).to_plotly_json())
    assert "AUC" in result._repr_html_()


def test_scores_that_span_decades_get_a_log_axis():
    z, y = made.binary()
    axis = cc.evaluate(cc.Predictions.from_scores(np.exp(12 * expit(z)), y)).plot().layout.xaxis
    assert list(axis.ticktext)[:3] == ["10", "100", "1,000"]


def test_differences_have_four_decimals_and_show_whether_their_interval_crosses_zero():
    comparison = cc.compare(made.binary_data(600), methods=["none", "platt", "beta"])
    table = comparison.table.assign(
        difference=[0, 2e-6, 0.01234],
        difference_low=[0, -2e-5, 3e-6],
        difference_high=[0, 2.4e-5, 0.02468],
    )
    shown = tables.methods_table(comparison, table)
    assert list(shown["Above the best"]) == ["–", "< 0.0001", "0.0123"]
    assert list(shown["95% interval"]) == ["–", "-0.0001 to 0.0001", "0.0001 to 0.0247"]


def decision_for(data, **goal):
    return final_fit(Study(data), "temperature", goal_of(**goal), Search()).decision


def test_the_costs_caption_says_what_doing_nothing_is():
    of_two = decision_for(made.binary_data(), costs={"fp": 1, "fn": 4})
    of_four = decision_for(made.multiclass_data(), costs=1 - np.eye(4))
    assert captions.costs(of_two).endswith("Doing nothing flags no row.")
    assert "gives every row the same class" in captions.costs(of_four)


def test_the_legend_keeps_the_capital_of_best_f():
    figure = figures.thresholds.picture(decision_for(made.binary_data(), fbeta=1), "temperature")
    assert "best F" in [trace.name for trace in figure.data]
