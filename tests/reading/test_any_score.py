"""Ratings, distances, words and the results of language models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import calib_core as cc
from calib_core.data import Inputs
from calib_core.reading import BatchReader, read_table, read_test_file, scores_in

from .models import (
    CONFIDENCE,
    FEATURES,
    HARD,
    ROWS,
    SHARES,
    TOP,
    TRUTH,
    P,
    Y,
    Z,
    assert_binary,
    csv,
    jsonl,
    named,
    read_as_fitted,
)
from .test_awkward import answered, question, suggestions

THIRDS = (3 * P).astype(int)
WORDS = named(THIRDS, "low", "medium", "high")
PLAIN_SCORES = {
    "credit_score": 300 + 550 * P,
    "score": np.exp(12 * P),
    "risk": (1000 * P).round(),
    "confidence": (10 * P).round(),
    "stars": 1 + (5 * P).astype(int),
    "distance": 1 - P,
    "l2_dist": 40 - 30 * P,
    "sentiment": 2 * P - 1,
    "fraud_score": 100 * P,
    "out": np.log(P),
    "prediction": 400 * Z,
}


@pytest.mark.parametrize("name", PLAIN_SCORES)
def test_values_that_are_no_probabilities_need_no_setting(name):
    values = PLAIN_SCORES[name]
    data = cc.read_predictions(csv({"city": FEATURES["city"], "label": Y, name: values}))
    assert (data.scale, data.kind) == ("score", "binary")
    np.testing.assert_array_equal(data.scores, values)
    auc = roc_auc_score(Y, values)
    assert data.model_output.direction == np.sign(auc - 0.5)
    assert cc.evaluate(data).auc == pytest.approx(max(auc, 1 - auc))


@pytest.mark.parametrize("name", ["credit_score", "stars", "distance"])
def test_probabilities_come_before_a_feature_that_is_named_like_a_score(name):
    features = {name: 1 + FEATURES["age"] % 5, "risk": named(FEATURES["smoker"], "low", "high")}
    assert_binary(cc.read_predictions(csv({**features, "label": Y, "xgb": P})))


def test_where_two_scales_fit_the_note_names_the_other():
    for name, other in (("score", "score"), ("fraud_score", "percent")):
        content = csv({"label": Y, name: 100 * P})
        (answer,) = suggestions(cc.read_predictions(content).notes[0])
        assert cc.read_predictions(content, **answer).scale == other


def test_features_alone_are_not_taken_for_scores():
    note = question(csv({"label": Y, "income": FEATURES["income"], "height": 170 + P}), "No scores")
    assert suggestions(note) == [{"scores": "income"}, {"scores": "height"}]


def test_a_code_among_ratings_is_asked_about():
    ratings = np.where(np.arange(ROWS) % 10 == 0, -1, PLAIN_SCORES["stars"])
    assert answered(csv({"label": Y, "rating": ratings}), "-1 lies far").rows == 270


def test_words_take_a_built_in_order_or_the_given_one():
    spelled = np.where(np.arange(ROWS) % 2, np.char.upper(WORDS), WORDS)
    np.testing.assert_array_equal(
        cc.read_predictions(csv({"correct": Y, "confidence": spelled})).scores, THIRDS
    )
    content = csv({"correct": Y, "confidence": named(THIRDS, "meh", "fine", "wow")})
    question(content, "no known order.*levels=")
    data = cc.read_predictions(content, levels=["meh", "fine", "wow"])
    np.testing.assert_array_equal(data.scores, THIRDS)
    question(content, '"wow", which is not one of the levels', levels=["meh", "fine"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (np.where(P > 0.8, "high", P.round(2)), "mixes words and numbers.*levels="),
        (np.where(P > 0.1, WORDS, P.round(2)), "mixes words and numbers.*levels="),
        (np.full(ROWS, 7), "same score"),
        (np.full(ROWS, "High"), "same score"),
    ],
    ids=range(4),
)
def test_unusable_scores_get_a_way_out(cells, message):
    question(csv({"correct": Y, "confidence": cells}), message)


def test_a_stray_word_is_named_by_its_line():
    content = csv({"correct": Y, "confidence": WORDS}) + b"1,Total\n"
    assert answered(content, 'Line 302, column "confidence" has "Total"').rows == ROWS


def test_an_unknown_word_in_a_later_file_gets_no_number():
    fitted = cc.read_predictions(csv({"correct": Y, "confidence": WORDS})).model_output
    table = read_table(b"confidence,correct\nHIGH,1\nhmm,1\n,0\n low,0\n")
    reader = BatchReader.locate(table, fitted)
    scored = reader.scores(table)
    assert scored.usable.tolist() == [True, False, False, True]
    assert (scored.model_output.values.tolist(), scored.unknown_words) == ([2, 0], ("hmm",))
    assert reader.rows(table, scored).missing_scores == 2
    frame = pd.DataFrame({"confidence": ["High", "hmm"]})
    np.testing.assert_array_equal(scores_in(frame, Inputs.of(fitted)), [2, np.nan])


GOLD, ANSWER, SURE = named(TRUTH, *"ABC"), named(TOP, *"ABC"), SHARES.max(axis=1)
IS_RIGHT = TOP == TRUTH
TEXTS = np.array([f"answer {number}" for number in range(ROWS)])
RESULTS = {
    "answer and gold": {"answer": ANSWER, "gold": GOLD},
    "gold answer": {"answer": ANSWER, "gold_answer": GOLD},
    "model answer": {"answer": GOLD, "model_answer": ANSWER},
    "response": {"answer": GOLD, "response": ANSWER},
    "letters and a flag": {"pred": ANSWER, "correct_option": GOLD, "correct": IS_RIGHT},
    "an answer and a flag": {"answer": ANSWER, "is_correct": IS_RIGHT},
    "a prediction and a flag": {"prediction": ANSWER, "is_correct": IS_RIGHT},
    "a label and a flag": {"label": FEATURES["smoker"], "correct": IS_RIGHT},
    "free text": {"gold": TEXTS, "answer": np.where(IS_RIGHT, TEXTS, "no idea")},
    "a judge that accepts other spellings": {
        "gold": GOLD,
        "prediction": np.where(FEATURES["ratio"] < 0.2, np.char.add(ANSWER, ")"), ANSWER),
        "is_correct": IS_RIGHT,
    },
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_of_a_language_model(name):
    data = cc.read_predictions(
        csv({"question_id": range(ROWS), **RESULTS[name], "confidence": SURE})
    )
    assert cc.evaluate(data).brier == pytest.approx(np.mean((SURE - IS_RIGHT) ** 2))


@pytest.mark.parametrize(
    "headers", [("gold", "answer"), ("answer", "model_answer"), ("gold", "pred")]
)
def test_free_answers_stay_out_of_the_calibrator_and_are_judged_again_later(headers):
    answers = np.where(IS_RIGHT, np.char.upper(TEXTS), "no idea")
    content = csv({**dict(zip(headers, (TEXTS, answers), strict=True)), "confidence": SURE})
    data = cc.read_predictions(content)
    assert data.classes == ("wrong", "right")
    for later in (content, csv({"is_correct": IS_RIGHT, "confidence": SURE})):
        again = read_test_file(read_table(later), data.model_output)
        np.testing.assert_array_equal(again.labels, IS_RIGHT)


@pytest.mark.parametrize("stated", [P, WORDS], ids=["numbers", "words"])
def test_a_low_confidence_in_yes_or_no_is_not_the_chance_of_yes(stated):
    answers = FEATURES["smoker"]
    gold = np.where(Y == 1, answers, 1 - answers)
    columns = {"answer": named(answers, "no", "yes"), "gold": named(gold, "no", "yes")}
    data = cc.read_predictions(csv({**columns, "confidence": stated}))
    assert data.kind == "top-label"
    np.testing.assert_array_equal(data.labels == data.model_output.predicted, Y)


@pytest.mark.parametrize("scale", ["probability", "log-probability"])
def test_option_probabilities_are_normalised(scale):
    raw = SHARES * FEATURES["ratio"][:, None]
    raw = np.log(raw) if scale == "log-probability" else raw
    options = [dict(zip("ABC", row, strict=True)) for row in raw.tolist()]
    content = jsonl({"options": options, "answer": GOLD})
    data = cc.read_predictions(content, normalize=True, scale=scale)
    np.testing.assert_allclose(data.probabilities, SHARES, atol=1e-9)
    again = read_as_fitted(read_table(content), data.model_output)
    np.testing.assert_array_equal(again.model_output.values, data.model_output.values)


TOKENS = [np.log(p) * np.linspace(0.5, 1.5, 1 + row % 5) for row, p in enumerate(P)]


@pytest.mark.parametrize("save", [csv, jsonl])
@pytest.mark.parametrize("name", ["logprobs", "token_probs"])
def test_token_lists_become_one_score(save, name):
    lists = [(row if name == "logprobs" else np.exp(row)).tolist() for row in TOKENS]
    content = save({"correct": Y, name: lists})
    answers = suggestions(question(content, "score for each token"))
    for answer, summary in zip(answers, (lambda row: row[0], np.mean, np.sum), strict=True):
        data = cc.read_predictions(content, **answer)
        np.testing.assert_allclose(
            data.probabilities, np.exp(list(map(summary, TOKENS))), 1e-6, 1e-9
        )
        again = read_as_fitted(read_table(content), data.model_output)
        np.testing.assert_array_equal(again.model_output.values, data.model_output.values)


def test_tokens_in_records_are_no_classes():
    records = [{"content": [{"token": "a", "logprob": x} for x in row.tolist()]} for row in TOKENS]
    data = cc.read_predictions(jsonl({"correct": Y, "logprobs": records}), tokens="sum")
    np.testing.assert_allclose(data.probabilities, np.exp(list(map(sum, TOKENS))), atol=1e-9)


def test_confidences_of_several_kinds_are_compared_as_models():
    columns = {"correct": Y, "prob": P, "verbal": WORDS, "logprobs": [r.tolist() for r in TOKENS]}
    models = cc.read_models(csv(columns), scores=list(columns)[1:], tokens="sum")
    assert [data.scale for data in models.values()] == ["probability", "score", "log-probability"]


def test_public_files(real_data):
    faces = cc.read_models(real_data / "face_distances.csv")
    aucs = [cc.evaluate(data).auc for data in faces.values()]
    assert aucs == pytest.approx([0.819082, 0.730663], abs=1e-6)

    path = real_data / "mmlu_pro_llama4.csv.gz"
    assert len(cc.read_models(path)) == 3
    data = cc.read_predictions(path, model="verbal_numerical_confidence")
    result = cc.evaluate(data)
    assert data.rows == 12_029
    assert [result.accuracy, result.auc, result.brier] == pytest.approx(
        [0.785435, 0.727413, 0.166334], abs=1e-6
    )


def test_each_confidence_goes_with_the_answer_of_its_own_method():
    other = np.where(FEATURES["ratio"] < 0.3, 1 - Y, Y)
    columns = {"true_label": Y, "pred_verbal": other, "conf_verbal": CONFIDENCE.round(1)}
    columns |= {"pred_prob": HARD, "conf_prob": CONFIDENCE, "correct_prob": (HARD == Y) * 1}
    models = cc.read_models(csv(columns))
    answers = {name: data.model_output.origin.predicted for name, data in models.items()}
    assert answers == {"conf_verbal": "pred_verbal", "conf_prob": "pred_prob"}
