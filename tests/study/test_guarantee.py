"""From a file's rows through `fit` to decisions on fresh rows, on each path to a guarantee."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

import calib_core as cc
from calib_core.data import take

from .. import made
from ..decisions.simulation import allowed_misses

DRAWS, TARGET = 100, 0.85
BINARY, CLASSES = made.binary_data(200_000, shift=1), made.multiclass_data(100_000)
# The population, the file's rows, the method, and further keywords of `fit`.
PATHS = {
    "half held out": (BINARY, 1000, "auto", {}),
    "a small file, in folds": (BINARY, 400, "platt", {}),
    "a step map": (BINARY, 2000, "isotonic", {}),
    "a map that reorders": (BINARY, 2000, "bbq", {}),
    "a test file": (BINARY, 1000, "platt", {"test": 1000}),
    "top label": (CLASSES, 1500, "vector", {}),
    "one class": (CLASSES, 3000, "matrix", {"of_class": "1"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PATHS)
def test_at_most_one_guarantee_in_twenty_misses(name):
    (whole, rows, method, options), random, missed = PATHS[name], np.random.default_rng(0), []
    for _ in range(DRAWS):
        data, test = (take(whole, random.integers(whole.rows, size=rows)) for _ in range(2))
        given = options | {"test": test} if "test" in options else options
        try:
            calibrator = cc.fit(data, method, precision=TARGET, **given)
        except cc.CalibrationError:
            continue
        assert calibrator.threshold.evidence == "guaranteed"
        selected, q = calibrator.predict(whole), calibrator.predict_proba(whole.scores)
        answer = q.argmax(axis=1) if name == "top label" else 1
        missed.append((whole.labels == answer)[selected].mean() < TARGET)
    print(f"{name}: {sum(missed)} of {DRAWS} miss, {len(missed)} found")
    assert len(missed) > DRAWS / 3
    assert sum(missed) / DRAWS <= allowed_misses(DRAWS)


def test_the_rows_of_a_multiclass_cut_do_not_choose_the_method():
    data = made.multiclass_data(3000)
    methods = set()
    for sharpen in (1, 5):
        calibrator = cc.fit(data, precision=0.7, test=made.multiclass_data(sharpen=sharpen, seed=1))
        methods.add(calibrator.method)
    assert methods == {cc.compare(data).recommended}


def test_a_test_file_of_one_outcome_gives_no_guarantee():
    positives = take(BINARY, 2000 + np.flatnonzero(BINARY.labels[2000:6000]))
    rule = cc.fit(take(BINARY, np.arange(2000)), recall=0.8, test=positives).threshold
    assert (rule.evidence, rule.confidence) == ("observed", None)
    assert "no sample of future rows" in " ".join(rule.notes)


@pytest.mark.slow
def test_picking_the_best_of_many_models_keeps_the_guarantee():
    """Twenty models are equally good, and the one that looks best is deployed."""
    random, missed = np.random.default_rng(0), 0
    truth = random.random(200_000) < 0.5
    population = expit(random.normal(2.0 * truth - 1, 1))
    for _ in range(DRAWS):
        labels = random.random(1000) < 0.5
        models = expit(random.normal(2.0 * labels - 1, 1, (20, 1000)))
        best = max(models, key=lambda scores: labels[scores > 0.6].mean())
        data = cc.Predictions.from_probabilities(best, labels)
        calibrator = cc.fit(data, "platt", precision=TARGET, chosen_from=20)
        missed += truth[calibrator.predict(population)].mean() < TARGET
    assert missed / DRAWS <= allowed_misses(DRAWS)


def shifted_rows(random, rows, rate):
    """Each class scores alike at any base rate."""
    labels = random.random(rows) < rate
    return expit(random.normal(2.0 * labels - 1, 1)), labels


@pytest.mark.slow
@pytest.mark.parametrize("later", ["by time", "test file"])
def test_a_base_rate_holds_for_test_rows_with_another_mix(later):
    random, missed = np.random.default_rng(0), []
    scores, truth = shifted_rows(random, 400_000, 0.05)
    for _ in range(DRAWS):
        parts = [shifted_rows(random, 3000, rate) for rate in (0.1, 0.3)]
        first, second = (cc.Predictions.from_probabilities(*part) for part in parts)
        split = {"test": second}
        if later == "by time":
            both, years = (
                map(np.concatenate, zip(*parts, strict=True)),
                np.repeat([2020, 2021], 3000),
            )
            first, split = cc.Predictions.from_probabilities(*both, times=years), {}
        calibrator = cc.fit(first.at_base_rate(0.05), "platt", precision=0.4, **split)
        missed.append(truth[calibrator.predict(scores)].mean() < 0.4)
    assert np.mean(missed) <= allowed_misses(DRAWS)
    assert calibrator.predict_proba(scores).mean() == approx(0.05, abs=0.005)


def test_test_rows_that_seem_to_lack_their_weights_are_asked_about():
    first, second = made.binary_frame(), made.binary_frame(seed=1)
    data = cc.read_predictions(first.assign(w=np.where(first["label"], 1, 5)), weight="w")
    with pytest.raises(cc.CalibrationError, match="weight='' on reading the test file"):
        cc.fit(data, precision=0.7, test=cc.read_predictions(second))
    declined = cc.read_predictions(second, weight="")
    plain_sample = cc.read_predictions(second[(second["label"] == 0) | (second.index % 5 == 0)])
    for test in (declined, plain_sample):
        assert cc.fit(data, precision=0.4, test=test).threshold.confidence == 0.95


def test_a_class_rule_loses_its_guarantee_as_a_cut_on_all_rows():
    calibrator = cc.fit(made.multiclass_data(8000), "temperature", precision=0.7, each_class=True)
    assert calibrator.rules[0].confidence == 0.95
    assert calibrator.with_threshold(calibrator.rules[0]).threshold.confidence is None


@pytest.mark.parametrize("count", [0, -1, 0.1])
def test_the_number_of_models_is_a_whole_number(count):
    with pytest.raises(cc.CalibrationError, match="number of models"):
        cc.fit(made.binary_data(), precision=0.8, chosen_from=count)


@pytest.mark.parametrize("sampling", [{"times": [2020, 2021]}, {"groups": range(6)}])
def test_fit_rows_that_cannot_be_split_alike_still_give_a_policy(sampling):
    data = made.multiclass_data(3000)
    given = {name: np.resize(values, 3000) for name, values in sampling.items()}
    rows = cc.Predictions.from_probabilities(data.scores, data.labels, **given)
    assert cc.fit(rows, precision=0.7).threshold.precision >= 0.7
