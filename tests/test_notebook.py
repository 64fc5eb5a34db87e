"""Results draw themselves, and keep users' text as text."""

import pytest

import calib_core as cc

from . import made
from .check.sources import tags

MARKUP = "<img src=x>$a$"


def results():
    data, many = made.binary_data(), tags(2000, 0)
    names = [MARKUP, *"bcdefgh"]
    tagged = cc.Predictions.from_multilabel(many.probabilities, many.labels, classes=names)
    yield cc.evaluate(tagged)
    yield cc.check(cc.fit(tagged, "platt"), tagged)
    yield cc.compare_models({MARKUP: data, "other": data}, methods=["platt"])
    rare = cc.Predictions.from_multilabel(many.probabilities[:60], many.labels[:60], classes=names)
    yield cc.compare(rare, methods=["platt"])


@pytest.mark.parametrize("result", list(results()), ids=lambda result: type(result).__name__)
def test_a_result_shows_its_sentence_table_and_picture(result):
    html = result._repr_html_()
    assert ("<table" in html, "&lt;img" in html, "<img" in html) == (True, True, False)
    figure = result.plot()
    assert figure.layout.template.layout.plot_bgcolor == "white"
    assert "<img" not in str(figure.to_plotly_json())
