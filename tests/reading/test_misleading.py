"""Files whose headers or values mislead give the right figures, at once or after one question."""

import json
from pathlib import Path

import numpy as np
import pytest

import calib_core as cc

from .models import ANIMALS, FEATURES, ROWS, SHARES, TRUTH, P, Y, Z, csv, named, spread
from .test_awkward import answered, question, suggestions

FILES = Path(__file__).parent / "misleading"
EXPECTED = json.loads((FILES / "expected.json").read_text())
SETTINGS = {
    "option_probabilities.jsonl": {"normalize": True},
    "spark_scores.csv": {"labels_file": FILES / "spark_labels.csv"},
    "tags_ignored_cells.csv": {"ignore": -1},
}
ASKED = {"raw_and_final_score.csv", "shap_column.csv"}


@pytest.mark.parametrize("name", EXPECTED)
def test_reference_figures(name):
    expected, settings = EXPECTED[name], SETTINGS.get(name, {})
    if name in ASKED:
        answers = suggestions(question(FILES / name))
        (settings,) = (answer for answer in answers if expected["or_ask"] in answer.values())
    data = cc.read_predictions(FILES / name, **settings)
    assert data.rows == expected.get("rows", data.rows)
    result = cc.evaluate(data)
    for figure in {"auc", "brier"} & set(expected):
        assert getattr(result, figure) == pytest.approx(expected[figure], abs=1e-6)


def test_an_empty_group_column_is_refused_and_some_blanks_are_counted():
    note = question(FILES / "blank_group.csv", '"patient" is empty', group="patient")
    assert suggestions(note) == [{"group": ""}]
    ids = np.where(np.arange(ROWS) < 7, "", (np.arange(ROWS) // 3).astype(str))
    data = cc.read_predictions(csv({"y": Y, "p": P, "patient": ids}), group="patient")
    assert any('7 rows with no id in "patient"' in note for note in data.notes)


@pytest.mark.parametrize("prefix", ["", "P"])
def test_a_trailing_space_makes_no_new_group(prefix):
    ids = [f"{prefix}{row // 3}" + ("\xa0" if row % 2 else "") for row in range(ROWS)]
    data = cc.read_predictions(csv({"y": Y, "p": P, "patient": ids}), group="patient")
    np.testing.assert_array_equal(data.groups, np.arange(ROWS) // 3)


@pytest.mark.parametrize("read", [cc.read_predictions, cc.read_models])
def test_too_many_stacked_models_are_refused(read):
    with pytest.raises(cc.CalibrationError, match=r"51 values .* at most 50"):
        read(FILES / "stacked_51_no_id.csv")
    assert cc.read_predictions(FILES / "stacked_51_no_id.csv", model="m50").rows == 100


@pytest.mark.parametrize(
    "name", ["label_smoothing", "class_weighted", "target_encoded", "model_y", "reference"]
)
def test_no_model_is_left_out_for_its_name(name):
    assert list(cc.read_models(csv({"label": Y, "xgb": P**2, name: P}))) == ["xgb", name]


def test_probabilities_that_are_not_compared_are_named():
    content = csv({"label": Y, "prob_a": P, "prob_b": P**2, "ratio": FEATURES["ratio"]})
    models = cc.read_models(content)
    assert list(models) == ["prob_a", "prob_b"]
    assert any('between 0 and 1: "ratio"' in note for note in models["prob_a"].notes)


def test_an_ignored_cell_leaves_the_other_tags_of_its_row():
    data = cc.read_predictions(FILES / "tags_ignored_cells.csv", ignore=-1)
    cells = np.loadtxt(FILES / "tags_ignored_cells.csv", delimiter=",", skiprows=1)[:, :3]
    cells = cells[(cells != -1).any(axis=1)]
    np.testing.assert_array_equal(data.design.known_cells, cells != -1)
    np.testing.assert_array_equal(data.labels, cells == 1)


def test_blanks_for_no_are_not_left_out_in_silence():
    marks = np.where(SHARES > 0.3, "1", "")
    question(csv({**spread("y_{}", marks, "abc"), **spread("p_{}", SHARES**0.5, "abc")}), "Write 0")


def test_tags_are_matched_in_any_letter_case():
    data = cc.read_predictions(FILES / "tags_upper_headers.csv")
    assert (data.kind, data.classes) == ("multilabel", ("spam", "rude", "urgent"))
    assert data.labels[3].tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("columns", "settings", "is_guessed"),
    [
        ({"p_fraud": P, "p_legit": 1 - P}, {}, True),
        ({"p_fraud": P, "p_legit": 1 - P}, {"positive": "fraud"}, False),
        ({"p_fraud": P}, {}, False),
        ({"score": P}, {}, False),
        ({"distance": 5 - P}, {}, True),
    ],
)
def test_an_open_positive_class_is_recorded(columns, settings, is_guessed):
    data = cc.read_predictions(csv({"label": named(Y, "legit", "fraud"), **columns}), **settings)
    assert data.model_output.positive_is_guessed == is_guessed


def test_scores_far_worse_than_chance_are_asked_about():
    content = csv({"label": Y, "score": 1 - P})
    other_class, plain, as_it_is = suggestions(question(content, "far worse than guessing"))
    assert cc.read_predictions(content, **other_class).classes == ("1", "0")
    assert cc.read_predictions(content, **plain).model_output.direction == -1
    assert cc.read_predictions(content, **as_it_is).classes == ("0", "1")

    two_sided = csv({"won": Y, "prob_ours": P, "prob_theirs": 1 - P})
    swapped, _ = suggestions(question(two_sided, "far worse than guessing"))
    np.testing.assert_allclose(cc.read_predictions(two_sided, **swapped).probabilities, P)


def test_scores_near_chance_are_not_asked_about():
    random = np.random.default_rng(0)
    for _ in range(20):
        cc.read_predictions(csv({"label": Y, "score": random.random(ROWS)}))


def test_two_named_score_columns_are_not_taken_for_one_models_logits():
    content = csv({"label": Y, "a": P, "b": Z / 2 + 1})
    note = question(content, "could each be the score", scores=["a", "b"])
    assert suggestions(note) == [{"model": "a"}, {"model": "b"}]


def test_classes_numbered_otherwise_in_the_headers_are_asked_about():
    data = answered(csv({"y": (TRUTH + 1) % 3, **spread("p{}", SHARES)}), "which score belongs")
    assert cc.evaluate(data).accuracy > 0.6


@pytest.mark.slow
def test_a_thousand_tags_in_pairs_of_columns():
    random = np.random.default_rng(0)
    scores = random.random((60, 1000)).round(3)
    truth = (random.random(scores.shape) < scores) * 1
    tags = [f"{ANIMALS[number % 3]}{number}" for number in range(1000)]
    data = cc.read_predictions(csv({**spread("p_{}", scores, tags), **spread("y_{}", truth, tags)}))
    assert (data.kind, data.classes) == ("multilabel", tuple(tags))
    np.testing.assert_array_equal(data.labels, truth)
