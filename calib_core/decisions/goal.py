"""What the user needs of a policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..data import class_name
from ..util import CalibrationError, require_whole
from .choice import Metric
from .cost_table import Costs, costs_of


@dataclass(frozen=True)
class Goal:
    """One request. Build it with `goal_of`."""

    metric: Metric
    target: float | None  # None for costs, and where only named classes have a target
    confidence: float | None
    of_class: str | None = None
    npv: float | None = None  # beside a precision: the other side of a review band
    each_class: bool = False
    class_targets: tuple[tuple[str, float], ...] = ()
    costs: Costs | None = None
    chosen_from: int = 1  # the number of models that this one was picked from, on these rows

    @property
    def promises(self) -> bool:
        """Whether a guarantee is asked for."""
        return self.confidence is not None

    @property
    def risk(self) -> float | None:
        """The chance of a miss that each rule may take."""
        if self.confidence is None:
            return None
        return (1 - self.confidence) / self.chosen_from / (2 if self.npv else 1)

    @property
    def by_order(self) -> bool:
        """Whether only the order of the scores matters, so that no rising map can change it."""
        return not self.each_class and self.metric not in ("accuracy", "cost")


def goal_of(
    precision: float | None = None,
    recall: float | None = None,
    confidence: float | None = 0.95,
    *,
    accuracy: float | None = None,
    npv: float | None = None,
    costs: Any = None,
    budget: float | None = None,
    each_class: bool | Mapping[Any, float] | None = False,
    of_class: Any = None,
    chosen_from: int = 1,
) -> Goal | None:
    """Check a request, given with the keywords of `fit`. None if nothing is asked."""
    if confidence is not None and not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise CalibrationError(
            f"The confidence must be between 0 and 1, like 0.95, not {confidence!r}."
        )
    require_whole("The number of models", chosen_from, 1, 10**6)
    class_targets = _class_targets(each_class)
    given = {"precision": precision, "recall": recall, "accuracy": accuracy, "npv": npv}
    given |= {"budget": budget}
    targets = {name: _share(name, value) for name, value in given.items() if value is not None}
    band = targets.pop("npv") if {"precision", "npv"} <= set(targets) else None
    asked = [*targets, *(["costs"] if costs is not None else [])]
    if len(asked) > 1:
        raise _conflict(*asked[:2])
    if not asked and not class_targets:
        if each_class or of_class is not None:
            raise CalibrationError(
                "A class is named, but no target is." if not each_class else "No target is given.",
                "Set one, such as {}.",
                "precision",
            )
        return None
    name = asked[0] if asked else "precision"
    if each_class and (band or name not in ("precision", "recall")):
        raise _conflict("each_class", "npv" if band else name)
    if of_class is not None and (each_class or band or name in ("npv", "accuracy")):
        raise _conflict("of_class", "each_class" if each_class else "npv" if band else name)
    metric: Any = "cost" if name == "costs" else name
    tested = confidence is not None and name not in ("costs", "budget")
    return Goal(
        metric,
        targets.get(name),
        float(confidence) if confidence and tested else None,
        None if of_class is None else class_name(of_class),
        band,
        bool(each_class),
        class_targets,
        None if costs is None else costs_of(costs),
        chosen_from,
    )


def _conflict(first: str, second: str) -> CalibrationError:
    return CalibrationError(
        "These goals conflict, as one policy cannot serve both.",
        "Give one target: either {} or {}.",
        first,
        second,
    )


def _share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) <= 1):
        example = 0.05 if name == "budget" else 0.95
        raise CalibrationError(
            f"The {name} must be above 0 and at most 1, like {example}, not {value!r}."
        )
    return float(value)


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
