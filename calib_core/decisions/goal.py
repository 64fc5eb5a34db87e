"""What the user needs of a policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..data import class_name
from ..util import CalibrationError, require_whole
from .costs import Costs, costs_of
from .rule import Metric

MAX_BETA = 100

# The metric that each keyword asks for.
_METRICS: dict[str, Metric] = {
    "precision": "precision",
    "recall": "recall",
    "sensitivity": "recall",
    "specificity": "specificity",
    "fpr": "specificity",
    "accuracy": "accuracy",
    "npv": "npv",
    "coverage": "coverage",
    "budget": "budget",
    "fbeta": "fbeta",
    "costs": "cost",
}
# The metrics that each of these keywords goes with.
_SCOPES = {
    "each_class": ("precision", "recall", "specificity", "coverage"),
    "of_class": ("precision", "recall", "specificity", "budget", "fbeta", "cost"),
    "each_segment": ("precision", "recall", "specificity", "budget"),
}
_UNTESTED = ("budget", "fbeta", "cost")


@dataclass(frozen=True)
class Goal:
    """One request. Build it with `goal_of`."""

    metric: Metric
    target: float | None  # None for costs and F, and where only named classes have a target
    confidence: float | None
    of_class: str | None = None
    npv: float | None = None  # beside a precision: the other side of a review band
    each_class: bool = False
    class_targets: tuple[tuple[str, float], ...] = ()
    costs: Costs | None = None
    chosen_from: int = 1  # the number of models that this one was picked from, on these rows
    beta: float | None = None
    each_segment: str | None = None  # a column

    @property
    def promises(self) -> bool:
        """Whether a guarantee is asked for."""
        return self.confidence is not None

    @property
    def risk(self) -> float | None:
        """The chance of a miss that each rule may take. The two sides of a band share it."""
        if self.confidence is None:
            return None
        sides = 1 if self.npv is None else 2
        return (1 - self.confidence) / self.chosen_from / sides

    @property
    def by_order(self) -> bool:
        """Whether only the order of the scores matters, so that no rising map can change it."""
        return not self.each_class and self.metric not in ("accuracy", "coverage", "fbeta", "cost")


def goal_of(
    precision: float | None = None,
    recall: float | None = None,
    confidence: float | None = 0.95,
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    fpr: float | None = None,
    accuracy: float | None = None,
    npv: float | None = None,
    coverage: float | None = None,
    budget: float | None = None,
    fbeta: float | None = None,
    costs: Any = None,
    each_class: bool | Mapping[Any, float] | None = False,
    of_class: Any = None,
    each_segment: str | None = None,
    chosen_from: int = 1,
) -> Goal | None:
    """Check a request, given with the keywords of `fit`. None if nothing is asked."""
    _check_confidence(confidence)
    require_whole("The number of models", chosen_from, 1, 10**6)
    class_targets = _class_targets(each_class)
    asked = _given(
        precision=precision,
        recall=recall,
        sensitivity=sensitivity,
        specificity=specificity,
        fpr=fpr,
        accuracy=accuracy,
        npv=npv,
        coverage=coverage,
        budget=budget,
        fbeta=fbeta,
        costs=costs,
    )
    scopes = _given(each_class=each_class or None, of_class=of_class, each_segment=each_segment)
    if not asked and not class_targets:
        if scopes:
            raise CalibrationError("No target is given.", "Set one, such as {}.", "precision")
        return None

    is_band = "precision" in asked and "npv" in asked
    if is_band:
        del asked["npv"]
    keyword = next(iter(asked), "precision")  # classes' own targets alone are precisions
    metric = _METRICS[keyword]
    _refuse_conflicts(list(asked), list(scopes), "npv" if is_band else keyword)
    if keyword == "fpr":
        class_targets = tuple((name, _complement(rate)) for name, rate in class_targets)

    return Goal(
        metric,
        _target(keyword, asked.get(keyword)),
        confidence=None if confidence is None or metric in _UNTESTED else float(confidence),
        of_class=None if of_class is None else class_name(of_class),
        npv=_share("npv", npv) if is_band else None,
        each_class=bool(each_class),
        class_targets=class_targets,
        costs=None if costs is None else costs_of(costs),
        chosen_from=chosen_from,
        beta=None if fbeta is None else _beta(fbeta),
        each_segment=_column_name(each_segment),
    )


def _given(**keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _refuse_conflicts(targets: list[str], scopes: list[str], keyword: str) -> None:
    """There is one target, and at most one scope, which must go with the target's keyword."""
    if len(targets) > 1:
        raise _conflict(targets[0], targets[1])
    if len(scopes) > 1 and scopes != ["of_class", "each_segment"]:
        raise _conflict(scopes[0], scopes[1])
    for scope in scopes:
        if _METRICS[keyword] not in _SCOPES[scope]:
            raise _conflict(scope, keyword)


def _conflict(first: str, second: str) -> CalibrationError:
    return CalibrationError(
        "These goals conflict, as one policy cannot serve both.",
        "Give one target: either {} or {}.",
        first,
        second,
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _check_confidence(confidence: Any) -> None:
    if confidence is not None and not (_is_number(confidence) and 0 < confidence < 1):
        raise CalibrationError(
            f"The confidence must be between 0 and 1, like 0.95, not {confidence!r}."
        )


def _target(keyword: str, value: Any) -> float | None:
    if value is None or keyword in ("costs", "fbeta"):
        return None
    if keyword != "fpr":
        return _share(keyword, value)
    if not (_is_number(value) and 0 <= value < 1):
        raise CalibrationError(
            f"The false-positive rate must be at least 0 and below 1, like 0.01, not {value!r}."
        )
    return _complement(value)


def _complement(share: float) -> float:
    return round(1 - float(share), 15)  # 1 - 0.07 is not 0.93


def _share(name: str, value: Any) -> float:
    if not (_is_number(value) and 0 < value <= 1):
        example = 0.05 if name == "budget" else 0.95
        raise CalibrationError(
            f"The {name} must be above 0 and at most 1, like {example}, not {value!r}."
        )
    return float(value)


def _beta(value: Any) -> float:
    if not (_is_number(value) and 1 / MAX_BETA <= value <= MAX_BETA):
        raise CalibrationError(
            f"The beta of an F-score must be from {1 / MAX_BETA} to {MAX_BETA}, not {value!r}. "
            "It is 1 for F1, and 2 if recall counts twice as much as precision."
        )
    return float(value)


def _column_name(name: Any) -> str | None:
    if name is not None and not isinstance(name, str):
        raise CalibrationError(
            f"{name!r} is not the name of one column.",
            "Set {} to the column whose segments each need the target.",
            "each_segment",
        )
    return name


def _class_targets(each_class: Any) -> tuple[tuple[str, float], ...]:
    if isinstance(each_class, Mapping):
        return tuple(
            (class_name(name), _share(f'target of "{name}"', target))
            for name, target in each_class.items()
        )
    if not isinstance(each_class, bool | None):
        raise CalibrationError(
            f"{each_class!r} does not say which classes have a target.",
            "Set {} to True, or to a mapping from class to target.",
            "each_class",
        )
    return ()
