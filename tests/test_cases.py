"""Small inputs of the kinds that calibration tools get wrong."""

import numpy as np
import pytest
from pytest import approx

import calib_core as cc
from calib_core.methods import maps

from . import made

probabilities = cc.Predictions.from_probabilities


def measured(p, y):
    return cc.evaluate(probabilities(p, y), bins=10)


@pytest.mark.parametrize(
    ("p", "y", "ece", "bins"),
    [
        pytest.param([0, 1], [0, 1], 0, 2, id="score of 0"),
        pytest.param([0.92, 1], [1, 0], 0.46, 1, id="score of 1"),
        pytest.param([0.3, 0.25], [1, 0], 0.225, 1, id="score on an edge"),
        pytest.param([0.91] * 100, [1] * 91 + [0] * 9, 0, 1, id="gap from the bin's mean"),
        pytest.param([0.3, 0.7], [1, 1], 0.5, 2, id="the positive class's ECE"),
        pytest.param([0.3, 0.1], [0, 0], 0.2, 2, id="one class present"),
    ],
)
def test_ece(p, y, ece, bins):
    result = measured(p, y)
    assert result.ece == approx(ece, abs=1e-12)
    assert len(result.reliability) == bins
    assert result.view == 'the positive class "1"'


def test_fitting_and_applying_agree_on_an_edge():
    calibrator = cc.fit(probabilities([0.3, 0.25], [1, 0]), "histogram", bins=10)
    assert calibrator.predict_proba([0.3, 0.25, 0.31]) == approx([0.5, 0.5, 0.35])


@pytest.mark.parametrize("method", [*made.BINARY_METHODS[1:], "auto"])
def test_one_class_has_no_auc_and_no_fit(method):
    result = measured([0.3, 0.1], [0, 0])
    assert result.auc is None
    assert result.summary.startswith("Too few positives to tell")
    with pytest.raises(cc.CalibrationError, match="only one class"):
        cc.fit(probabilities([0.3, 0.1], [0, 0]), method)


def test_outside_the_fitted_range():
    calibrator = cc.fit(probabilities([0.2, 0.6], [0, 1]), "isotonic")
    assert calibrator.predict_proba([0.9, 0.4, 0]) == approx([1, 0.5, 0])


def test_tied_scores():
    calibrator = cc.fit(probabilities([0.2, 0.2, 0.2, 0.6], [1, 1, 1, 0]), "isotonic")
    assert calibrator.predict_proba([0.2, 0.6]) == approx([0.75, 0.75])


def test_isotonic_ties_move_auc():
    data = probabilities([0.1, 0.2, 0.3, 0.4], [0, 1, 0, 1])
    assert cc.evaluate(data).auc == 0.75
    assert cc.evaluate(cc.fit(data, "isotonic").calibrate(data)).auc == 0.875


def test_an_all_zero_row_keeps_its_probabilities():
    zero = maps.Steps(np.array([0.9]), np.array([0.0, 1.0]))
    row = np.array([[0.5, 0.3, 0.2]])
    assert maps.apply(maps.OneVersusRest((zero,) * 3), row, "probability") == approx(row)


def test_a_fit_on_equal_scores_finds_the_rate():
    calibrator = cc.fit(cc.Predictions.from_logits([4] * 4, [1, 1, 1, 0]), "temperature")
    assert calibrator.parameters == {"temperature": approx(3.641, abs=1e-3)}
    assert calibrator.predict_proba([4]) == approx([0.75])


def test_runaway_temperature():
    calibrator = cc.fit(cc.Predictions.from_logits([2, -2], [0, 1]), "temperature")
    assert 0 < calibrator.parameters["temperature"] < np.inf
    assert "flipped" in " ".join(calibrator.notes)


def test_platt_leaves_calibrated_probabilities_alone():
    calibrator = cc.fit(made.binary_data(50_000, sharpen=1), "platt")
    assert calibrator.parameters == approx({"a": 1, "b": 0}, abs=0.03)


def test_the_scale_is_never_guessed_per_batch():
    calibrator = cc.fit(cc.Predictions.from_logits(*made.binary()), "temperature")
    alone, together = (calibrator.predict_proba(z) for z in ([0.2, 0.7], [0.2, 0.7, -5]))
    assert alone == approx(together[:2])
    assert alone.min() > 0.5


def test_no_invented_curve_point():
    data = probabilities([0.9, 0.8, 0.7, 0.1], [0, 1, 1, 0])
    assert list(cc.threshold_curve(data)["precision"]) == approx([0, 0.5, 2 / 3, 0.5])
    assert cc.choose_threshold(data, precision=0.9, confidence=None).value is None


def test_confidence_is_not_the_probability_of_one():
    data = cc.Predictions.from_top_label([0.95, 0.8], [0, 1], [0, 1])
    assert data.kind == "binary"
    assert data.probabilities == approx([0.05, 0.8])


def test_a_probability_just_above_one_is_repaired():
    data = cc.read_predictions(b"label,score\n1,1.00001\n0,0.2\n1,0.6\n")
    assert (data.scale, data.probabilities.max()) == ("probability", 1)
    assert "clipped" in " ".join(data.notes)


def test_the_positive_class_is_shown_and_can_be_changed():
    assert (
        '"poor" was taken as the positive' in probabilities([0.2, 0.9], ["good", "poor"]).notes[0]
    )
    chosen = probabilities([0.2, 0.9], ["good", "poor"], classes=["poor", "good"])
    assert list(chosen.labels) == [1, 0]


def test_labels_from_another_split():
    logits, labels = made.multiclass()
    shuffled = np.random.default_rng(0).permutation(labels)
    assert "at chance" in " ".join(cc.Predictions.from_logits(logits, shuffled).notes)
    with pytest.raises(cc.CalibrationError, match="1,500 rows of scores but 1,400 labels"):
        cc.Predictions.from_logits(logits, labels[:1400])


def test_sparse_bins_have_counts_and_intervals():
    result = cc.evaluate(made.binary_data(50), bins=10)
    table = result.reliability
    assert table["rows"].sum() == 50
    assert (table["observed_high"] - table["observed_low"] > 0.1).all()
