"""Where the reader can tell what the answers are, its question offers them, and each one works."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc

from .models import ANIMALS, FEATURES, ROWS, SHARES, TOP, TRUTH, P, Y, csv, spread
from .test_awkward import answered, question, suggestions

# Coded 1 and 2, as in a census. It goes with the scores, but only one row in seven has a 1.
DISABILITY = np.where(P + 0.3 * FEATURES["ratio"] < 0.25, 1, 2)


def test_a_feature_of_a_file_without_labels_is_not_taken_for_them():
    content = csv({"DIS": DISABILITY, "probability": P})
    data = answered(content, '"DIS" .* may be a feature')
    np.testing.assert_array_equal(data.labels, DISABILITY == 2)


def test_codes_that_are_as_common_as_the_scores_say_are_the_labels():
    data = cc.read_predictions(csv({"DIS": Y + 1, "probability": P}))
    np.testing.assert_array_equal(data.labels, Y)


def test_a_rare_yes_is_the_label_of_a_class_weighted_model():
    fraud = Y * (FEATURES["ratio"] < 0.4)
    data = cc.read_predictions(csv({"fraud": fraud, "probability": P}))
    np.testing.assert_array_equal(data.labels, fraud)


def test_a_column_that_only_its_header_speaks_against_is_offered_as_the_labels():
    data = answered(csv({"sex": Y, "city": FEATURES["city"], "probability": P}), "no true labels")
    np.testing.assert_array_equal(data.labels, Y)


def test_either_of_two_columns_of_classes_is_offered_as_the_truth():
    classes = {"first": ANIMALS[TRUTH], "second": ANIMALS[TOP]}
    content = csv({**classes, "confidence": SHARES.max(axis=1)})
    answers = suggestions(question(content, "could each be that class"))
    assert answers == [{"label": "first"}, {"label": "second"}]
    data = cc.read_predictions(content, **answers[0])
    np.testing.assert_array_equal(data.labels, TRUTH)
    np.testing.assert_array_equal(data.model_output.predicted, TOP)


def test_the_columns_that_go_with_the_labels_are_offered_as_the_scores():
    unrelated = spread("prob_{}", SHARES[::-1], ANIMALS)
    content = csv({"label": ANIMALS[TRUTH], **unrelated, **spread("x{}", SHARES)})
    related, as_headed = suggestions(question(content, "show no relation"))
    assert cc.read_predictions(content, **related).probabilities == approx(SHARES)
    assert as_headed == {"scores": tuple(unrelated)}


def test_one_score_cannot_be_multi_label():
    note = question(csv({"label": Y, "score": P}), "a score per tag", multilabel=True)
    assert suggestions(note) == [{"multilabel": False}]


@pytest.mark.parametrize("columns", [{"xgb": P}, {"xgb": P, "forest": P**2}])
def test_a_later_file_without_the_fitted_column_offers_its_own(columns):
    calibrator = cc.fit(cc.read_predictions(csv({"label": Y, "score": P})), "platt")
    content = csv({"label": Y, **columns})
    with pytest.raises(cc.CalibrationError, match='lacks "score"') as caught:
        cc.check(calibrator, content)
    answers = suggestions(caught.value.note)
    assert [name for answer in answers for name in answer.values()] == list(columns)
    for answer in answers:
        assert cc.check(calibrator, content, **answer).labelled_rows == ROWS
