"""Adding, renaming or moving unrelated columns gives the same figures, or a question."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import calib_core as cc

from .models import ANIMALS, FEATURES, LOGITS, ROWS, SHARES, TOP, TRUTH, P, Y, Z, csv, spread

LAYOUTS = [
    {"label": Y, "score": P},
    {"churned": Y, "xgb": P},
    {"target": Y, "logit": Z},
    {"outcome": Y, "out": Z},
    {"y": ANIMALS[TRUTH], **spread("p_{}", SHARES, ANIMALS)},
    {"kind": TRUTH, **spread("logit_{}", LOGITS)},
    {"truth": TRUTH, "pred": TOP, "conf": SHARES.max(axis=1)},
    {"score": P.round(1), "label": Y},
    {"y_a": Y, "y_b": TRUTH == 1, "p_a": P, "p_b": SHARES[:, 1]},
]
HEADERS = [
    *("label", "y_true", "target_group", "class", "correct", "readmit_30_day", "actual_cost"),
    *("probability", "logit", "credit_score", "confidence", "pred", "prediction", "prediction_id"),
    *("frequency", "n", "weight", "model", "id", "p_x", "y_x", "x", "年龄"),
]
KINDS = {
    "flags": lambda random: random.integers(0, 2, ROWS),
    "codes": lambda random: random.integers(0, 3, ROWS),
    "ages": lambda random: random.integers(1, 90, ROWS),
    "ids": lambda random: random.permutation(ROWS),
    "shares": lambda random: random.random(ROWS),
    "measurements": lambda random: random.normal(0, 3, ROWS),
    "answers": lambda random: random.choice(["yes", "no"], ROWS),
    "classes": lambda random: random.choice(ANIMALS, ROWS),
}
EXTRAS = st.tuples(
    st.sampled_from(HEADERS), st.sampled_from(list(KINDS)), st.integers(100, 999), st.integers(0, 6)
)


def figures(columns):
    data = cc.read_predictions(csv(columns))
    own = data.probabilities
    if data.kind == "multiclass":
        own = own[np.arange(ROWS), data.labels]
    outcome = (
        data.labels == data.model_output.predicted if data.kind == "top-label" else data.labels
    )
    return data.kind, data.rows, own.sum().round(6), (own.T @ outcome).sum().round(6)


def with_extras(columns, extras):
    items = list(columns.items())
    for header, kind, seed, place in extras:
        if header not in dict(items):
            items.insert(place, (header, KINDS[kind](np.random.default_rng(seed))))
    return dict(items)


@pytest.mark.slow
@pytest.mark.parametrize("columns", LAYOUTS, ids=",".join)
@settings(max_examples=30)
@given(extras=st.lists(EXTRAS, min_size=1, max_size=4))
def test_the_same_figures_or_a_question(columns, extras):
    expected = figures(columns)
    try:
        assert figures(with_extras(columns, extras)) == expected
    except cc.CalibrationError as error:
        assert error.note.settings, "a question names the setting that answers it"


@pytest.mark.parametrize("columns", LAYOUTS, ids=",".join)
def test_ordinary_columns_raise_no_question(columns):
    ordinary = {name: FEATURES[name] for name in ("id", "age", "city", "sex")}
    assert figures(ordinary | columns) == figures(columns | ordinary) == figures(columns)


def test_on_few_rows_a_plain_name_stands_and_no_name_asks():
    rows = {"smoker": P[:30] + SHARES[:30, 0] > 0.7, "score": P[:30]}
    weak = np.arange(30) % 2
    assert cc.read_predictions(csv({**rows, "label": weak})).model_output.origin.label == "label"
    with pytest.raises(cc.CalibrationError, match="could each be the true label"):
        cc.read_predictions(csv({**rows, "readmitted": weak}))


def test_features_do_not_make_a_summary_of_rounded_scores():
    columns = {**LAYOUTS[7], "age": np.arange(ROWS) % 97, "frequency": FEATURES["age"]}
    with pytest.raises(cc.CalibrationError, match="may be a feature"):
        figures(columns)


def test_two_misleading_names_do_not_outweigh_the_values():
    extras = [("probability", "shares", 100, 0), ("label", "flags", 102, 0)]
    with pytest.raises(cc.CalibrationError, match='"xgb" goes with "churned"'):
        figures(with_extras(LAYOUTS[1], extras))


def test_two_cells_of_a_serial_number_do_not_flip_the_classes():
    extras = [("label", "codes", 101, 1), ("pred", "ids", 102, 4)]
    assert figures(with_extras(LAYOUTS[2], extras)) == figures(LAYOUTS[2])
