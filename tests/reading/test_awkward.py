"""Files that invite a wrong reading give the right figures, or a question whose answers do."""

import json
from pathlib import Path

import numpy as np
import pytest

import calib_core as cc
from calib_core.reading import NoLabelsError

from .models import (
    ANIMALS,
    FEATURES,
    LOGITS,
    ROWS,
    SHARES,
    TOP,
    TRUTH,
    P,
    Y,
    Z,
    assert_binary,
    assert_multiclass,
    csv,
    named,
    npy,
    spread,
)

FILES = Path(__file__).parent / "awkward"
EXPECTED = json.loads((FILES / "expected.json").read_text())
ANSWERS = {"truth_named_with_day.csv": {"label": "readmit_30_day"}}  # only the user can know


def suggestions(note):
    return [{each.name: each.value} for each in note.settings if each.value is not None]


def question(source, match=None, **settings):
    with pytest.raises(cc.CalibrationError, match=match) as caught:
        cc.read_predictions(source, **settings)
    assert "--" not in str(caught.value)
    return caught.value.note


def answered(source, match=None, **settings):
    """The predictions after following the one suggestion of the reader's question."""
    (answer,) = suggestions(question(source, match, **settings))
    return cc.read_predictions(source, **settings, **answer)


def assert_figures(data, expected):
    assert (data.rows, data.kind) == (expected["rows"], expected["kind"])
    assert list(data.classes) == expected.get("classes", list(data.classes))
    for figure in {"accuracy", "brier"} & set(expected):
        assert getattr(cc.evaluate(data), figure) == pytest.approx(expected[figure], abs=1e-5)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "rows" in EXPECTED[name]])
def test_right_figures_directly_or_by_every_suggestion(name):
    expected, settings = EXPECTED[name], {}
    match expected.get("flags"):
        case ["--labels-file", labels]:
            settings = {"labels_file": FILES / labels}
        case ["--positive", positive]:
            settings = {"positive": positive}
    try:
        assert_figures(cc.read_predictions(FILES / name, **settings), expected)
    except cc.CalibrationError as error:
        assert expected.get("or_ask"), error
        offered = suggestions(error.note)
        if name in ANSWERS:  # only the user knows which column is right
            assert not offered or ANSWERS[name] in offered
            offered = [ANSWERS[name]]
        assert offered
        for answer in offered:
            assert set(answer) <= {setting.name for setting in error.note.settings}
            data = cc.read_predictions(FILES / name, **answer)
            if "model" in answer:
                assert data.columns["version"].tolist() == [answer["model"]] * 19
            else:
                assert_figures(data, expected)


def test_a_score_column_of_errors_is_not_passed_over():
    data = answered(FILES / "scores_mostly_errors.csv", 'column "score" has "error"')
    assert (data.rows, data.model_output.origin.scores) == (20, ("score",))


LOST = np.arange(ROWS) % 3 == 0


@pytest.mark.parametrize(
    ("name", "scores", "code"),
    [("p", P, -1), ("p", P, 999), ("x", P, -9), ("prob", 100 * P, -1), ("logit", Z, -999)],
)
def test_a_code_for_no_score_does_not_set_the_scale(name, scores, code):
    data = answered(csv({"y": Y, name: np.where(LOST, code, scores)}), str(code))
    np.testing.assert_allclose(data.probabilities, P[~LOST])


@pytest.mark.parametrize(
    ("truth", "code", "scores"),
    [
        (Y, -1, {"p": P}),
        (Y, 255, {"p0": 1 - P, "p1": P}),
        (TRUTH, -100, {"logits": LOGITS.tolist()}),
        (TRUTH % 2, -100, spread("p{}", SHARES)),
        (TRUTH, -100, {"pred": TOP, "conf": SHARES.max(axis=1)}),
    ],
)
def test_a_code_for_no_label_is_no_class(truth, code, scores):
    data = answered(csv({"label": np.where(LOST, code, truth), **scores}), "is not a class")
    np.testing.assert_array_equal(data.labels, truth[~LOST])


def test_a_row_of_totals_is_no_reason_to_change_the_scale():
    content = csv({"y": ANIMALS[TRUTH], **spread("p_{}", SHARES, ANIMALS)})
    assert_multiclass(answered(content + b"Total,98.5,99,102.5\n", "Line 302"))


def test_a_doubtful_relation_is_no_rival_to_an_overwhelming_one():
    won, scores = np.tile(Y, 10), np.tile(P, 10)
    neutral = np.isin(np.arange(len(won)), np.flatnonzero(scores > 0.95)[:3]) * 1
    data = cc.read_predictions(csv({"neutral": neutral, "elo_prob": scores, "result": won}))
    assert data.model_output.origin.label == "result"


def test_ignoring_the_label_0_keeps_the_score_0():
    data = cc.read_predictions(b"y,p\n0,0.5\n1,0\n2,0.9\n1,0.95\n2,0.2\n", ignore=0)
    assert (data.classes, data.probabilities.tolist()) == (("1", "2"), [0, 0.9, 0.95, 0.2])


def test_the_class_of_each_score_can_be_set():
    assert_multiclass(answered(csv({"y": named(TRUTH, *"zam"), "probs": SHARES.tolist()})))
    data = cc.read_predictions(csv({"y": TRUTH, **spread("{}", SHARES, "uvw")}), classes=ANIMALS)
    assert_multiclass(data)
    assert data.classes == tuple(ANIMALS)
    assert_binary(cc.read_predictions(csv({"y": named(Y, *"za"), "p": P}), classes=["z", "a"]))
    question(csv({"y": Y, "p": P}), "for 2 classes", classes=ANIMALS)


def test_a_frequency_is_a_count_only_in_a_summary():
    scores, labels = np.repeat([0.2, 0.5, 0.8], 2), [0, 1] * 3
    assert (
        cc.read_predictions(csv({"p": scores, "y": labels, "Freq": [8, 2, 5, 5, 2, 8]})).rows == 30
    )
    note = question(csv({"y": Y, "p": P, "frequency": FEATURES["age"]}), "may be a feature")
    assert suggestions(note) == [{"count": ""}, {"count": "frequency"}]


IDS = np.array([f"r{n}" for n in range(ROWS)])
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def test_labels_are_joined_by_the_values_of_an_id():
    scores = csv({"file": IDS, "label": 1 - Y, "p": P})
    assert_binary(
        cc.read_predictions(scores, labels_file=csv({"bild": IDS[SHUFFLED], "y": Y[SHUFFLED]}))
    )
    partly = cc.read_predictions(scores, labels_file=csv({"file": IDS[100:], "y": Y[100:]}))
    np.testing.assert_array_equal(partly.labels, Y[100:])
    assert any("100 rows left out" in note for note in partly.notes)
    repeated = csv({"file": np.where(IDS == "r8", "r7", IDS)[SHUFFLED], "y": Y[SHUFFLED]})
    question(scores, '"r7" is repeated', labels_file=repeated)


def test_two_row_numberings_are_not_joined_in_silence():
    scores, labels = csv({"a": range(ROWS), "p": P}), csv({"b": SHUFFLED, "y": Y[SHUFFLED]})
    assert suggestions(question(scores, labels_file=labels)) == [{"join": "a"}, {"join": ""}]
    assert_binary(cc.read_predictions(scores, labels_file=labels, join="a"))
    by_position = cc.read_predictions(scores, labels_file=labels, join="")
    np.testing.assert_array_equal(by_position.labels, Y[SHUFFLED])


@pytest.mark.parametrize("source", [npy(P), npy(LOGITS), FILES / "join_by_id.csv"], ids=range(3))
def test_scores_alone_wait_for_labels(source):
    with pytest.raises(NoLabelsError):
        cc.read_predictions(source)


def test_scores_for_several_tags_wait_for_labels():
    with pytest.raises(NoLabelsError):
        cc.read_predictions(csv({"image": IDS, "prob_edema": P, "prob_mass": SHARES[:, 0]}))


def test_a_placeholder_for_the_truth_does_not_make_a_confidence_a_probability():
    columns = {"true_class": -1, "pred_class": TOP + 2 * Y, "pred_confidence": SHARES.max(axis=1)}
    question(csv(columns), '"true_class" holds "-1"')


def test_whole_numbers_with_no_telling_header_are_offered_as_scores():
    data = answered(csv({"y": Y, "judge": (10 * P).astype(int)}), 'whole numbers in "judge"')
    assert (data.rows, data.scale) == (ROWS, "score")
