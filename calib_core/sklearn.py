"""A scikit-learn classifier with calibrated probabilities. Nothing else here needs scikit-learn."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import Tags, _safe_indexing, column_or_1d, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, has_fit_parameter

from .data import Predictions, class_name
from .decisions import REVIEW
from .study import fit
from .util import Array, CalibrationError, Note, listed

GOAL = ("precision", "recall", "npv", "accuracy", "costs", "budget", "each_class", "of_class")
MIN_FOR_AUTO = 100  # rows
CROSS_FITTED = Note(
    "The scores are those of the folds' models, and the final model is refitted on all rows. For "
    "a guarantee, fit the model first and calibrate a FrozenEstimator on other rows."
)


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Calibrate a classifier's probabilities, and decide for a goal.

    Parameters
    ----------
    estimator : classifier, optional
        With `predict_proba` or `decision_function`; by default a logistic regression. Its
        out-of-fold scores fit the calibrator, and it is then refitted on all rows. A
        `FrozenEstimator` is used as it is, and must not have been trained on these rows.
    method : str
        As in `calib_core.fit`. Under 100 rows, "auto" leaves the scores as they are.
    cv : int, splitter or iterable of splits
    precision, recall, npv, accuracy, costs, budget, each_class, of_class, confidence
        A goal, as in `calib_core.fit`. Only a frozen estimator can get a guarantee.

    Attributes
    ----------
    estimator_ : classifier
    calibrator_ : Calibrator
        To save or export. It takes the output of `estimator_.predict_proba` or, where there is
        none, of `decision_function`.
    classes_ : array
    """

    def __init__(
        self,
        estimator: Any = None,
        method: str = "auto",
        *,
        cv: Any = 5,
        precision: float | None = None,
        recall: float | None = None,
        npv: float | None = None,
        accuracy: float | None = None,
        costs: Any = None,
        budget: float | None = None,
        each_class: Any = False,
        of_class: Any = None,
        confidence: float | None = 0.95,
    ) -> None:
        self.estimator, self.method, self.cv, self.confidence = estimator, method, cv, confidence
        self.precision, self.recall, self.npv, self.accuracy = precision, recall, npv, accuracy
        self.costs, self.budget = costs, budget
        self.each_class, self.of_class = each_class, of_class

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Sample weights add no sample size. `groups` go to the splitter and the calibrator."""
        if y is None:
            raise ValueError(
                "CalibratedClassifier requires y to be passed, but the target y is None"
            )
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        weights = None if sample_weight is None else column_or_1d(sample_weight, dtype=np.float64)
        X, y, weights = indexable(X, y, weights)
        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_ = self.estimator
            data = self._predictions(self._scores(X), y, weights, groups)
        else:
            rows, scores = self._cross_fit(X, y, weights, groups)
            parts = (None if each is None else np.asarray(each)[rows] for each in (weights, groups))
            data = self._predictions(scores, y[rows], *parts)
            data = replace(data, design=data.design.doubting(CROSS_FITTED))
        method = "none" if self.method == "auto" and data.rows < MIN_FOR_AUTO else self.method
        goal = {name: getattr(self, name) for name in GOAL}
        self.calibrator_ = fit(data, method, confidence=self.confidence, **goal)
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict_proba(self, X: Any) -> Array:
        """One column per class, in the order of `classes_`."""
        check_is_fitted(self)
        calibrated = self.calibrator_.predict_proba(self._scores(X))
        return np.column_stack([1 - calibrated, calibrated]) if calibrated.ndim == 1 else calibrated

    def predict(self, X: Any) -> Array:
        """The policy's class, or without a goal the likeliest one.

        A row for review is never positive: of two classes it gets the negative one, and of more
        its likeliest. Use `decide` to tell such rows apart.
        """
        calibrated = self.predict_proba(X)
        decided = self._decided(calibrated)
        under_review = 0 if len(self.classes_) == 2 else calibrated.argmax(axis=1)
        return self.classes_[np.where(decided == REVIEW, under_review, decided)]

    def decide(self, X: Any) -> Array:
        """As `predict`, with None for a row that goes to review."""
        decided = self._decided(self.predict_proba(X))
        return np.array([*self.classes_.tolist(), None], object)[decided]

    def __sklearn_tags__(self) -> Tags:
        tags, given = super().__sklearn_tags__(), get_tags(self._model()).input_tags
        tags.input_tags = replace(given, pairwise=False)
        return tags

    def _model(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    @property
    def _response(self) -> str:
        return "predict_proba" if hasattr(self.estimator_, "predict_proba") else "decision_function"

    def _scores(self, X: Any) -> Array:
        return getattr(self.estimator_, self._response)(X)

    def _decided(self, calibrated: Array) -> Array:
        if (policy := self.calibrator_.policy) is None:
            return calibrated.argmax(axis=1)
        return policy.decide(calibrated[:, 1] if len(self.classes_) == 2 else calibrated)

    def _cross_fit(
        self, X: Any, y: Array, weights: Array | None, groups: Any
    ) -> tuple[Array, Array]:
        """Fit `estimator_` on all rows. Returns the splits' test rows, and their scores."""
        params = {} if weights is None else {"sample_weight": weights}
        if params and not has_fit_parameter(self._model(), "sample_weight"):
            warnings.warn(
                "The estimator takes no weights; only the calibration does.", stacklevel=3
            )
            params = {}
        self.estimator_ = clone(self._model()).fit(X, y, **params)
        sizes, cv = np.unique(y, return_counts=True)[1], self.cv or 5
        if len(sizes) < 2:
            raise CalibrationError("There is only one class. Add rows of another.")
        if isinstance(cv, int):
            cv = min(cv, max(int(sizes.max()), 2))
            cv = cv if groups is None else StratifiedGroupKFold(cv)
        rows, scores = [], []
        for train, test in check_cv(cv, y, classifier=True).split(X, y, groups):
            given = {name: values[train] for name, values in params.items()}
            model = clone(self._model()).fit(_safe_indexing(X, train), y[train], **given)
            rows.append(test)
            scores.append(self._for_all_classes(model, _safe_indexing(X, test)))
        return np.concatenate(rows), np.concatenate(scores)

    def _for_all_classes(self, model: Any, X: Any) -> Array:
        scores, classes = getattr(model, self._response)(X), self.estimator_.classes_
        if len(model.classes_) == len(classes):
            return scores
        if self._response != "predict_proba":
            raise CalibrationError("A split lacks a class. Add rows, or use stratified splits.")
        return scores @ (model.classes_[:, None] == classes)

    def _predictions(self, scores: Array, y: Array, weights: Any, groups: Any) -> Predictions:
        classes = self.estimator_.classes_
        if len(unknown := np.setdiff1d(y, classes)):
            raise CalibrationError(
                f"The estimator has no class {listed(unknown)}. Check the labels."
            )
        is_logit = self._response == "decision_function"
        build = Predictions.from_logits if is_logit else Predictions.from_probabilities
        names = [class_name(name) for name in classes]
        return build(scores, y, classes=names, weights=weights, groups=groups)
