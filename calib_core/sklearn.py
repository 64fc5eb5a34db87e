"""A scikit-learn classifier with calibrated probabilities. Nothing else here needs scikit-learn."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, check_cv, cross_validate
from sklearn.utils import Tags, _safe_indexing, column_or_1d, get_tags, indexable
from sklearn.utils._response import _get_response_values
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, has_fit_parameter

from .data import Predictions, class_name
from .decisions import REVIEW
from .study import fit
from .util import Array, CalibrationError, Note, listed

GOAL = (
    *("precision", "recall", "sensitivity", "specificity", "fpr", "npv", "accuracy"),
    *("fbeta", "coverage", "costs", "budget", "each_class", "of_class", "confidence"),
)
RESPONSES = ["predict_proba", "decision_function"]  # the first that the estimator has
DEFAULT_FOLDS = 5
MIN_ROWS_FOR_AUTO = 100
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
        A number gives stratified folds, which keep each group together. A row that several splits
        hold out counts once, with its first score.
    n_jobs : int, optional
        How many folds are fitted at once.
    precision, recall, sensitivity, specificity, fpr, npv, accuracy, fbeta, coverage, costs, budget
        A goal, as in `calib_core.fit`. Only a frozen estimator can get a guarantee.
    each_class, of_class, confidence
        As in `calib_core.fit`.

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
        cv: Any = DEFAULT_FOLDS,
        n_jobs: int | None = None,
        precision: float | None = None,
        recall: float | None = None,
        sensitivity: float | None = None,
        specificity: float | None = None,
        fpr: float | None = None,
        npv: float | None = None,
        accuracy: float | None = None,
        fbeta: float | None = None,
        coverage: float | None = None,
        costs: Any = None,
        budget: float | None = None,
        each_class: Any = False,
        of_class: Any = None,
        confidence: float | None = 0.95,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.cv = cv
        self.n_jobs = n_jobs
        self.precision = precision
        self.recall = recall
        self.sensitivity = sensitivity
        self.specificity = specificity
        self.fpr = fpr
        self.npv = npv
        self.accuracy = accuracy
        self.fbeta = fbeta
        self.coverage = coverage
        self.costs = costs
        self.budget = budget
        self.each_class = each_class
        self.of_class = of_class
        self.confidence = confidence

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Fit the estimator, unless it is frozen, and then the calibrator.

        Parameters
        ----------
        sample_weight : array, optional
            For the calibrator, and the estimator if it takes them. They add no sample size.
        groups : array, optional
            For the splitter and the calibrator.
        **params
            For the estimator's `fit`; with metadata routing, for whatever has requested them.
        """
        if y is None:
            raise ValueError(
                "CalibratedClassifier requires y to be passed, but the target y is None"
            )
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        weights = None if sample_weight is None else column_or_1d(sample_weight, dtype=np.float64)
        X, y, weights, groups = indexable(X, y, weights, groups)

        if isinstance(self.estimator, FrozenEstimator):
            self.estimator_ = self.estimator
            _refuse_one_versus_one(self.estimator_)
            data = self._predictions(_scores_of(self.estimator_, X), y, weights, groups)
        else:
            data = self._cross_fitted(X, y, weights, groups, params)

        is_too_few = self.method == "auto" and data.rows < MIN_ROWS_FOR_AUTO
        goal = {name: getattr(self, name) for name in GOAL}
        self.calibrator_ = fit(data, "none" if is_too_few else self.method, **goal)
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict_proba(self, X: Any) -> Array:
        """One column per class, in the order of `classes_`."""
        check_is_fitted(self)
        calibrated = self.calibrator_.predict_proba(_scores_of(self.estimator_, X))
        if calibrated.ndim == 1:
            return np.column_stack([1 - calibrated, calibrated])
        return calibrated

    def predict(self, X: Any) -> Array:
        """The policy's class, or without one the likeliest.

        A row under review is never positive. Of two classes it gets the negative one, and of more
        its likeliest, apart from `of_class`. Use `decide` to tell such rows apart.
        """
        calibrated = self.predict_proba(X)
        if self._gives_sets:
            return self.classes_[calibrated.argmax(axis=1)]
        decided = self._decided(calibrated)
        if len(self.classes_) == 2:
            calibrated[:, 1] = -1
        elif self.of_class is not None:
            calibrated[:, self.calibrator_.classes.index(class_name(self.of_class))] = -1
        return self.classes_[np.where(decided == REVIEW, calibrated.argmax(axis=1), decided)]

    def decide(self, X: Any) -> Array:
        """As `predict`, with None for a row that goes to review."""
        calibrated = self.predict_proba(X)
        if self._gives_sets:
            raise CalibrationError("This goal gives each row a set of classes. Use predict_sets.")
        return np.array([*self.classes_.tolist(), None], object)[self._decided(calibrated)]

    def predict_sets(self, X: Any) -> Array:
        """For a `coverage`: whether each row's set holds each class, in the order of `classes_`."""
        check_is_fitted(self)
        return self.calibrator_.predict_sets(_scores_of(self.estimator_, X))

    def get_metadata_routing(self) -> MetadataRouter:
        """Route metadata to the estimator and the splitter, as `CalibratedClassifierCV` does."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        to_split = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        router.add(estimator=self._model(), method_mapping=to_fit)
        return router.add(splitter=self.cv, method_mapping=to_split)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(get_tags(self._model()).input_tags, pairwise=False)
        return tags

    def _model(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    @property
    def _gives_sets(self) -> bool:
        return self.calibrator_.policy is not None and self.calibrator_.policy.all_matches

    def _decided(self, calibrated: Array) -> Array:
        if (policy := self.calibrator_.policy) is None:
            return calibrated.argmax(axis=1)
        return policy.decide(calibrated[:, 1] if len(self.classes_) == 2 else calibrated)

    def _cross_fitted(
        self, X: Any, y: Array, weights: Array | None, groups: Any, params: dict[str, Any]
    ) -> Predictions:
        """Fit `estimator_` on all rows. Returns the rows that the splits hold out, each once."""
        model, for_splitter = self._model(), {"groups": groups}
        if get_config()["enable_metadata_routing"]:
            given = {"sample_weight": weights, "groups": groups, **params}
            given = {name: value for name, value in given.items() if value is not None}
            routed = process_routing(self, "fit", **given)
            for_model = routed.estimator.fit
            for_splitter |= routed.splitter.split
            # cross_validate routes once more, so it takes them under the names they came with.
            consumed = get_routing_for_object(model).consumes("fit", given)
            for_folds = {name: given[name] for name in consumed}
        else:
            for_model = for_folds = params | _weights_for(model, weights)

        self.estimator_ = clone(model).fit(X, y, **for_model)
        if len(self.estimator_.classes_) < 2:
            raise CalibrationError("There is only one class. Add rows of another.")
        _refuse_one_versus_one(self.estimator_)
        folds = cross_validate(
            model,
            X,
            y,
            cv=list(self._splitter(y, groups).split(X, y, **for_splitter)),
            scoring=_no_score,
            n_jobs=self.n_jobs,
            params=for_folds,
            return_estimator=True,
            return_indices=True,
            error_score="raise",
        )
        held_out = folds["indices"]["test"]
        scores = [
            self._fold_scores(fitted, _safe_indexing(X, rows))
            for fitted, rows in zip(folds["estimator"], held_out, strict=True)
        ]
        rows, first = np.unique(np.concatenate(held_out), return_index=True)
        data = self._predictions(
            np.concatenate(scores)[first],
            y[rows],
            None if weights is None else weights[rows],
            None if groups is None else np.asarray(groups)[rows],
        )
        return replace(data, design=data.design.doubting(CROSS_FITTED))

    def _splitter(self, y: Array, groups: Any) -> Any:
        cv = DEFAULT_FOLDS if self.cv is None else self.cv
        if not isinstance(cv, Integral):
            return check_cv(cv, y, classifier=True)
        largest_class = np.unique(y, return_counts=True)[1].max()
        folds = int(min(int(cv), max(largest_class, 2)))
        if groups is None:
            return check_cv(folds, y, classifier=True)
        return StratifiedGroupKFold(folds)

    def _fold_scores(self, model: Any, X: Any) -> Array:
        """A class that the fold's model has not seen gets probability 0."""
        classes = self.estimator_.classes_
        if len(model.classes_) == len(classes):
            return _scores_of(model, X)
        if not hasattr(model, "predict_proba"):
            raise CalibrationError("A split lacks a class. Add rows, or use stratified splits.")
        scores = model.predict_proba(X) @ (model.classes_[:, None] == classes)
        return scores[:, 1] if len(classes) == 2 else scores

    def _predictions(self, scores: Array, y: Array, weights: Any, groups: Any) -> Predictions:
        classes = self.estimator_.classes_
        if len(unknown := np.setdiff1d(y, classes)):
            raise CalibrationError(
                f"The estimator has no class {listed(unknown)}. Check the labels."
            )
        is_logit = not hasattr(self.estimator_, "predict_proba")
        build = Predictions.from_logits if is_logit else Predictions.from_probabilities
        names = [class_name(name) for name in classes]
        return build(scores, y, classes=names, weights=weights, groups=groups)


def _scores_of(model: Any, X: Any) -> Array:
    """One score per row for two classes, and otherwise one per class."""
    return _get_response_values(model, X, RESPONSES)[0]


def _no_score(model: Any, X: Any, y: Any) -> float:
    return 0.0


def _weights_for(model: Any, weights: Array | None) -> dict[str, Array]:
    if weights is None:
        return {}
    if has_fit_parameter(model, "sample_weight"):
        return {"sample_weight": weights}
    warnings.warn(
        "The estimator takes no sample_weight, so only the calibration is weighted. For a "
        "Pipeline, enable metadata routing and have its steps request the weights.",
        stacklevel=4,
    )
    return {}


def _refuse_one_versus_one(model: Any) -> None:
    """Such scores are for pairs of classes. With three classes, their shape does not show it."""
    if hasattr(model, "predict_proba") or len(model.classes_) == 2:
        return
    inner = model.estimator if isinstance(model, FrozenEstimator) else model
    settings = getattr(inner, "best_estimator_", inner).get_params()
    shapes = [value for name, value in settings.items() if name.endswith("decision_function_shape")]
    if "ovo" in shapes:
        raise CalibrationError(
            'With decision_function_shape="ovo", scores are for pairs of classes, and cannot be '
            'calibrated. Use "ovr".'
        )
