import subprocess
import sys

import numpy as np
import pytest
from joblib import parallel_config
from pytest import approx
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, precision_score, recall_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import calib_core as cc
from calib_core.sklearn import CalibratedClassifier


def rows(classes=2):
    X, y = make_classification(
        9000, n_informative=5, n_redundant=10, n_classes=classes, random_state=0
    )
    return zip(np.split(X, 3), np.split(y, 3), strict=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_scikit_learns_own_checks():
    results = check_estimator(CalibratedClassifier(LogisticRegression()), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def assert_same_plateaus(ours, theirs, X):
    """Between two plateaus the fits differ, as our knots are not the fit rows' scores."""
    expected = theirs.predict_proba(X)
    levels = theirs.calibrated_classifiers_[0].calibrators[0].y_thresholds_
    on_plateau = np.isclose(expected[:, 1:], levels, rtol=0, atol=1e-12).any(axis=1)
    assert on_plateau.mean() > 0.98
    assert ours.predict_proba(X)[on_plateau] == approx(expected[on_plateau], abs=1e-6)


@pytest.mark.parametrize("model", [GaussianNB(), LinearSVC()])
def test_cross_fitted_isotonic_is_scikit_learns(model):
    train, (X, _), _ = rows()
    ours = CalibratedClassifier(model, "isotonic").fit(*train)
    theirs = CalibratedClassifierCV(model, method="isotonic", ensemble=False).fit(*train)
    assert_same_plateaus(ours, theirs, X)


@pytest.mark.parametrize("names", [["ham", "spam"], [3, 7], [False, True], [1.0, 2.0, 10.0]])
def test_labels_keep_their_type(names):
    (X, y), (new, truth), _ = rows(len(names))
    labels = np.array(names)
    model = CalibratedClassifier(GaussianNB(), "temperature").fit(X, labels[y])
    assert model.predict(new).dtype == labels.dtype
    raw = model.estimator_.predict_proba(new)
    assert log_loss(truth, model.predict_proba(new)) < log_loss(truth, raw)


def test_a_frozen_estimator_gets_a_guarantee_and_a_cross_fitted_one_does_not():
    train, held_out, (X, y) = rows()
    frozen = FrozenEstimator(GaussianNB().fit(*train))
    model = CalibratedClassifier(frozen, precision=0.85).fit(*held_out)
    direct = cc.Predictions.from_probabilities(frozen.predict_proba(held_out[0])[:, 1], held_out[1])
    assert model.calibrator_.to_json() == cc.fit(direct, precision=0.85).to_json()
    assert model.calibrator_.threshold.evidence == "guaranteed"
    assert precision_score(y, model.predict(X)) >= 0.85
    crossed = CalibratedClassifier(GaussianNB(), precision=0.85).fit(*train)
    assert crossed.calibrator_.threshold.confidence is None


def test_rows_for_review_are_none_in_decide_alone():
    train, (X, _), _ = rows(3)
    model = CalibratedClassifier(GaussianNB(), "temperature", precision=0.8).fit(*train)
    decided, accepted = (
        model.decide(X),
        model.calibrator_.predict(model.estimator_.predict_proba(X)),
    )
    assert 0 < accepted.mean() < 1
    assert set(decided[~accepted]) == {None}
    assert list(decided[accepted]) == list(model.predict(X)[accepted])


@pytest.mark.parametrize("goal", [{"npv": 0.85}, {"each_class": True}])
def test_a_row_under_review_is_never_predicted_positive(goal):
    train, held_out, (X, y) = rows()
    frozen = FrozenEstimator(GaussianNB().fit(*train))
    model = CalibratedClassifier(frozen, "platt", precision=0.85, **goal).fit(*held_out)
    decided = model.decide(X)
    assert None in decided.tolist()
    assert np.array_equal(model.predict(X) == 1, decided == 1)
    assert precision_score(y, model.predict(X)) >= 0.85


def test_weights_reach_the_calibrator():
    train, (X, y), _ = rows()
    weights, frozen = np.where(y == 1, 1, 20), FrozenEstimator(GaussianNB().fit(*train))
    model = CalibratedClassifier(frozen, "platt").fit(X, y, sample_weight=weights)
    mean = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert mean == approx(np.average(y, weights=weights))


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), CalibratedClassifier(GaussianNB(), cv=3))
    grid = {"calibratedclassifier__method": ["none", "platt"]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2).fit(*next(rows()))
    assert search.best_params_ == {"calibratedclassifier__method": "platt"}


def test_nothing_else_imports_scikit_learn():
    code = "import sys; from calib_core import *; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


SPLITTERS = [
    TimeSeriesSplit(3),
    ShuffleSplit(3, random_state=0),
    RepeatedStratifiedKFold(n_splits=2, n_repeats=3, random_state=0),
    None,
]


@pytest.mark.parametrize("cv", SPLITTERS)
def test_each_held_out_row_counts_once(cv):
    X, y = make_classification(1000, random_state=0)
    held_out = {row for _, test in check_cv(cv).split(X, y) for row in test}
    model = CalibratedClassifier(cv=cv, method="platt").fit(X, y)
    assert model.calibrator_.fitted["rows"] == len(held_out)


@pytest.mark.parametrize("cv", [5, np.int64(5), None, GroupKFold(5)])
def test_groups_do_not_leak_across_folds(cv):
    random = np.random.default_rng(0)
    groups = random.permutation(np.arange(200).repeat(5))
    X, y = random.normal(size=(200, 4))[groups], random.integers(2, size=200)[groups]
    model = CalibratedClassifier(KNeighborsClassifier(3), "platt", cv=cv).fit(X, y, groups=groups)
    assert model.predict_proba(random.normal(size=(500, 4))).max() < 0.7


def assert_as_scikit_learns(model, cv=3, n_jobs=None, **params):
    train, (X, _), _ = rows()
    settings = {"method": "isotonic", "cv": cv, "n_jobs": n_jobs}
    ours = CalibratedClassifier(model, **settings).fit(*train, **params)
    theirs = CalibratedClassifierCV(model, ensemble=False, **settings).fit(*train, **params)
    assert_same_plateaus(ours, theirs, X)


WEIGHTS = np.random.default_rng(0).uniform(0.1, 10, 3000)


def test_weights_are_used_as_scikit_learn_uses_them():
    assert_as_scikit_learns(LinearSVC(), sample_weight=WEIGHTS)


def test_fit_parameters_reach_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LinearSVC())
    assert_as_scikit_learns(pipeline, linearsvc__sample_weight=WEIGHTS)


def test_a_pipeline_that_cannot_take_the_weights_is_warned_of():
    model = CalibratedClassifier(make_pipeline(StandardScaler(), LinearSVC()), "platt")
    with pytest.warns(UserWarning, match="only the calibration is weighted"):
        model.fit(*next(rows()), sample_weight=WEIGHTS)


def test_metadata_is_routed_to_the_steps_that_request_it():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(scaler, LinearSVC().set_fit_request(sample_weight=True))
        assert_as_scikit_learns(pipeline, sample_weight=WEIGHTS)


def test_routing_serves_an_alias_and_a_splitter():
    (X, y), _, _ = rows()
    with config_context(enable_metadata_routing=True):
        svc = LinearSVC().set_fit_request(sample_weight="costs")
        model = CalibratedClassifier(svc, "platt", cv=GroupKFold(3))
        model.fit(X, y, groups=np.arange(3000) // 2, costs=WEIGHTS)
    assert model.estimator_.coef_ == approx(LinearSVC().fit(X, y, WEIGHTS).coef_)


def test_folds_are_fitted_in_parallel():
    with parallel_config(backend="threading"):
        assert_as_scikit_learns(GaussianNB(), n_jobs=2)


@pytest.mark.parametrize("wrapped", [lambda svc: svc, make_pipeline, FrozenEstimator])
def test_scores_for_pairs_of_classes_are_refused(wrapped):
    X, y = make_classification(300, n_informative=5, n_classes=3, random_state=0)
    model = wrapped(SVC(decision_function_shape="ovo").fit(X, y))
    with pytest.raises(cc.CalibrationError, match="ovr"):
        CalibratedClassifier(model).fit(X, y)


def test_a_row_under_review_never_gets_the_class_of_the_target():
    train, (X, _), _ = rows(3)
    model = CalibratedClassifier(GaussianNB(), "temperature", precision=0.8, of_class=2)
    assert np.array_equal(model.fit(*train).predict(X) == 2, model.decide(X) == 2)


def frozen_with(classes=2, **goal):
    train, held_out, fresh = rows(classes)
    frozen = FrozenEstimator(GaussianNB().fit(*train))
    return CalibratedClassifier(frozen, "temperature", **goal).fit(*held_out), *fresh


@pytest.mark.parametrize("goal", [{"specificity": 0.95}, {"fpr": 0.05}])
def test_a_specificity(goal):
    model, X, y = frozen_with(**goal)
    assert 0.94 < recall_score(y, model.predict(X), pos_label=0) < 0.98


def test_a_sensitivity_and_the_best_f():
    model, X, y = frozen_with(sensitivity=0.95)
    assert 0.94 < recall_score(y, model.predict(X)) < 0.98
    best, X, y = frozen_with(fbeta=1)
    assert f1_score(y, best.predict(X)) > f1_score(y, model.predict(X))


def test_prediction_sets():
    model, X, y = frozen_with(3, coverage=0.9)
    assert 0.89 < model.predict_sets(X)[np.arange(len(y)), y].mean() < 0.95
    assert np.array_equal(model.predict(X), model.predict_proba(X).argmax(axis=1))


def test_each_tag_keeps_its_threshold_in_a_multi_output_classifier():
    (X, y), (new, truth), _ = rows()
    model = CalibratedClassifier(GaussianNB(), "platt", precision=0.9)
    tags = MultiOutputClassifier(model).fit(X, np.column_stack([y, 1 - y]))
    assert np.array_equal(tags.predict(new)[:, 0], model.fit(X, y).predict(new))
    assert precision_score(truth, tags.predict(new)[:, 0]) > 0.88
