import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, precision_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit, TimeSeriesSplit, check_cv
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import calib_core as cc
from calib_core.sklearn import CalibratedClassifier


def rows(classes=2):
    X, y = make_classification(
        9000, n_informative=5, n_redundant=10, n_classes=classes, random_state=0
    )
    return zip(np.split(X, 3), np.split(y, 3), strict=True)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    results = check_estimator(CalibratedClassifier(LogisticRegression()), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("model", [GaussianNB(), LinearSVC()])
def test_cross_fitted_isotonic_is_scikit_learns(model):
    train, (X, _), _ = rows()
    ours = CalibratedClassifier(model, "isotonic").fit(*train)
    theirs = CalibratedClassifierCV(model, method="isotonic", ensemble=False).fit(*train)
    assert ours.predict_proba(X) == approx(theirs.predict_proba(X), abs=1e-6)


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
    direct = cc.Predictions.from_probabilities(frozen.predict_proba(held_out[0]), held_out[1])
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


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), ShuffleSplit(3, random_state=0), None])
def test_any_splitter(cv):
    X, y = make_classification(1000, random_state=0)
    rows = sum(len(test) for _, test in check_cv(cv).split(X, y))
    assert CalibratedClassifier(cv=cv).fit(X, y).calibrator_.fitted["rows"] == rows
