"""Scores far worse than chance can be measured, but are fitted only once the user confirms them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import calib_core as cc

from .. import made

P = cc.Predictions
Z, Y = made.binary()
LOGITS, TRUTH = made.multiclass()
SHARES = softmax(LOGITS, axis=1)
TAGS = np.random.default_rng(0).random(LOGITS.shape) < expit(LOGITS)
REVERSED = {
    "probabilities": (P.from_probabilities, expit(-Z), Y),
    "logits": (P.from_logits, -Z, Y),
    "two columns": (P.from_probabilities, np.column_stack([expit(Z), expit(-Z)]), Y),
    "two predicted classes": (P.from_top_label, expit(abs(Z)), (Z < 0).astype(int), Y),
    "negated logits": (P.from_logits, -LOGITS, TRUTH),
    "shifted labels": (P.from_probabilities, SHARES, (TRUTH + 1) % 4),
    "uncertainty": (P.from_top_label, 1 - SHARES.max(axis=1), SHARES.argmax(axis=1), TRUTH),
    "shifted answers": (P.from_top_label, np.full(1500, 0.7), SHARES.argmin(axis=1), TRUTH),
    "tags": (P.from_multilabel, expit(LOGITS), ~TAGS),
}


def answers(call, *args, **options):
    with pytest.raises(cc.CalibrationError, match="far worse than guessing") as asked:
        call(*args, **options)
    return [{each.name: each.value} for each in asked.value.note.settings]


@pytest.mark.parametrize("name", REVERSED)
def test_fitting_asks_and_the_answer_works(name):
    build, *arrays = REVERSED[name]
    data = build(*arrays)
    assert cc.evaluate(data).rows == data.rows
    answers(cc.compare, data)
    answers(cc.learning_curve, data, methods=["platt"])
    answers(cc.fit, data, "platt")
    confirmed = build(*arrays, **answers(cc.fit, data, recall=0.8)[-1])
    assert confirmed.classes == data.classes
    assert (confirmed.scores == data.scores).all()
    assert (confirmed.labels == data.labels).all()
    assert cc.fit(confirmed, "histogram").fitted["rows"] == data.rows


def test_the_question_gives_the_auc_and_offers_the_other_class():
    data = P.from_logits(-Z, Y)
    with pytest.raises(cc.CalibrationError, match=f"AUC {roc_auc_score(Y, -Z):.2f}"):
        cc.fit(data)
    swapped, as_meant = (P.from_logits(-Z, Y, **each) for each in answers(cc.fit, data))
    assert swapped.classes == ("1", "0")
    assert cc.fit(swapped, "platt").parameters["a"] == approx(0.5, abs=0.05)
    assert cc.fit(as_meant, "platt").parameters["a"] == approx(-0.5, abs=0.05)


def test_a_reversed_tag_or_model_is_named():
    tags = np.column_stack([TAGS[:, :3], ~TAGS[:, 3]])
    with pytest.raises(cc.CalibrationError, match='The scores of "3" do far worse'):
        cc.fit(P.from_multilabel(expit(LOGITS), tags))
    with pytest.raises(cc.CalibrationError, match=r'Model "new": .* far worse'):
        cc.compare_models({"old": P.from_logits(Z, Y), "new": P.from_logits(-Z, Y)})


def test_a_plain_score_may_run_either_way():
    low, high = cc.fit(P.from_scores(-Z, Y), "platt").predict_proba([-5, 5])
    assert low > 0.8 > 0.2 > high


RARE = np.arange(60_000) % 6000 == 17
RARE_SCORES = np.random.default_rng(0).random(len(RARE)) * np.where(RARE, 0.2, 1)
FILES = {
    "too rare for the reader's sample": pd.DataFrame(
        {"label": RARE.astype(int), "p_1": RARE_SCORES, "p_0": 1 - RARE_SCORES}
    ),
    "classes": pd.DataFrame(-LOGITS, columns=[f"logit_{name}" for name in "dcba"]).assign(
        label=np.array([*"dcba"])[TRUTH]
    ),
    "top label": pd.DataFrame(
        {"label": TRUTH, "predicted": LOGITS.argmax(axis=1), "confidence": 1 - SHARES.max(axis=1)}
    ),
    "tags": pd.DataFrame(expit(LOGITS), columns=[f"p_{name}" for name in "dcba"]).join(
        pd.DataFrame(1 - TAGS, columns=[f"y_{name}" for name in "dcba"])
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_the_reader_lets_through_is_asked_about_by_the_fit(name):
    data = cc.read_predictions(FILES[name])
    (answer,) = answers(cc.fit, data, "platt")
    confirmed = cc.read_predictions(FILES[name], **answer)
    assert (confirmed.kind, confirmed.classes) == (data.kind, data.classes)
    assert (confirmed.scores == data.scores).all()
    assert (confirmed.labels == data.labels).all()
    assert cc.fit(confirmed, "platt").fitted["rows"] == data.rows


@pytest.mark.parametrize("build", [P.from_logits, P.from_scores])
def test_a_test_file_with_reversed_labels_is_asked_about(build):
    data, (scores, labels) = build(Z, Y), made.binary(seed=1)
    asked = answers(cc.fit, data, "platt", test=build(scores, 1 - labels))
    assert asked == [{"test_classes": ("0", "1")}]
    confirmed = build(scores, 1 - labels, classes=("0", "1"))
    assert cc.fit(data, "platt", test=confirmed).held_out["nll"] > 1


def few_rows(random):
    return P.from_probabilities(random.random(40), np.arange(40) % 2)


def rare_and_tied(random):
    return P.from_probabilities(np.where(random.random(300) < 0.01, 0.1, 0.5), np.arange(300) < 3)


def related_rows(random):
    patient = np.arange(20).repeat(30)
    return P.from_probabilities(random.random(20)[patient], patient % 2, groups=patient)


def uneven_weights(random):
    weights = random.lognormal(0, 2, 300)
    return P.from_probabilities(random.random(300), np.arange(300) % 2, weights=weights)


def many_classes(random):
    return P.from_logits(random.normal(size=(100, 3)), random.integers(3, size=100))


def many_tags(random):
    return P.from_multilabel(random.random((100, 40)), random.random((100, 40)) < 0.2)


@pytest.mark.parametrize(
    "useless", [few_rows, rare_and_tied, related_rows, uneven_weights, many_classes, many_tags]
)
def test_a_useless_model_is_seldom_stopped(useless):
    random, stopped = np.random.default_rng(0), 0
    for _ in range(400):
        try:
            cc.fit(useless(random), "none")
        except cc.CalibrationError:
            stopped += 1
    assert stopped <= 3  # 1 in 700 exceeds this in 3 simulations of 1,000
