"""The few shapes that a fitted calibrator can have.

A map takes cleaned scores and returns probabilities of the same shape; `apply` calls one. Its
fields are its parameters in the calibrator file. In the formulas, z is the logit of a score.
"""

from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from threading import Lock
from typing import Any, ClassVar, TypeAlias, get_args

import numpy as np
import scipy
from scipy.special import expit

from ..data import Scale, log_softmax, softmax
from ..util import Array
from .map_inputs import Logits, MapInput, map_input

# Two threads that both make short NumPy calls spend their time passing Python's lock back and
# forth. So they take turns at the columns of a wide table, and share the rest of the work.
MANY_COLUMNS = 100
_SHORT_CALLS = Lock()


def product(a: Array, b: Array) -> Array:
    """a @ b by SciPy's BLAS, as in L-BFGS: NumPy's has threads of its own that would fight it."""
    gemm = scipy.linalg.get_blas_funcs("gemm", (a, b))
    # BLAS reads columns, so computing (b' a')' takes row-major arrays without a copy.
    flip_a, flip_b = not a.flags.c_contiguous, not b.flags.c_contiguous
    first = b if flip_b else b.T
    second = a if flip_a else a.T
    return gemm(1, first, second, trans_a=flip_b, trans_b=flip_a).T


@dataclass(frozen=True, eq=False)
class Identity:
    """The model's own probabilities."""

    shape: ClassVar = "identity"

    def __call__(self, scores: MapInput) -> Array:
        return scores.probabilities()


@dataclass(frozen=True, eq=False)
class Temperature:
    """sigmoid(z / T) for one score per row, softmax(z / T) for more."""

    shape: ClassVar = "temperature"
    temperature: float
    epsilon: float

    def logits(self, scores: MapInput) -> Array:
        return scores.logits(self.epsilon) / self.temperature

    def __call__(self, scores: MapInput) -> Array:
        return Logits(self.logits(scores)).probabilities()


@dataclass(frozen=True, eq=False)
class Sigmoid:
    """sigmoid(a z + b)."""

    shape: ClassVar = "sigmoid"
    a: float
    b: float
    epsilon: float

    def logits(self, scores: MapInput) -> Array:
        return self.a * scores.logits(self.epsilon) + self.b

    def __call__(self, scores: MapInput) -> Array:
        return expit(self.logits(scores))


@dataclass(frozen=True, eq=False)
class Beta:
    """sigmoid(a log p - b log(1 - p) + c)."""

    shape: ClassVar = "beta"
    a: float
    b: float
    c: float
    epsilon: float

    def logits(self, scores: MapInput) -> Array:
        log_p, log_rest = scores.log_sides(self.epsilon)
        return self.a * log_p - self.b * log_rest + self.c

    def __call__(self, scores: MapInput) -> Array:
        return expit(self.logits(scores))


@dataclass(frozen=True, eq=False)
class Softmax:
    """softmax(W x + bias), where `weights` is W or its diagonal.

    x is z, or log softmax(z / T) where there is a temperature.
    """

    shape: ClassVar = "softmax"
    weights: Array
    bias: Array
    epsilon: float
    temperature: float | None = None

    def __call__(self, scores: MapInput) -> Array:
        x = scores.logits(self.epsilon)
        if self.temperature is not None:
            x = log_softmax(x / self.temperature)
        mixed = x * self.weights if self.weights.ndim == 1 else product(x, self.weights.T)
        mixed += self.bias
        return softmax(mixed)


@dataclass(frozen=True, eq=False)
class Steps:
    """values[i], where i is the number of cuts strictly below the score."""

    shape: ClassVar = "steps"
    cuts: Array
    values: Array

    def __call__(self, scores: MapInput) -> Array:
        return self.values[self.cuts.searchsorted(scores.values)]


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines through the points (x, y), flat outside them, on the score as it is."""

    shape: ClassVar = "curve"
    x: Array
    y: Array

    def __call__(self, scores: MapInput) -> Array:
        return np.interp(scores.values, self.x, self.y).clip(0, 1)


@dataclass(frozen=True, eq=False)
class LogitCurve:
    """The sigmoid of straight lines through the points (x, y), flat outside them, on z."""

    shape: ClassVar = "logit-curve"
    x: Array
    y: Array
    epsilon: float

    def logits(self, scores: MapInput) -> Array:
        return np.interp(scores.logits(self.epsilon), self.x, self.y)

    def __call__(self, scores: MapInput) -> Array:
        return expit(self.logits(scores))


SmoothMap: TypeAlias = Temperature | Sigmoid | Beta | LogitCurve
BinaryMap: TypeAlias = Identity | SmoothMap | Steps | Curve


def _by_column(parts: tuple[BinaryMap, ...], scores: MapInput) -> Array:
    """Each map on its own column of the scores. The result has the shape (columns, rows)."""
    columns = np.ascontiguousarray(scores.values.T)
    as_input = type(scores)
    calibrated = np.empty(columns.shape)
    with _SHORT_CALLS if len(parts) >= MANY_COLUMNS else nullcontext():
        for index, part in enumerate(parts):
            calibrated[index] = part(as_input(columns[index]))
    return calibrated


@dataclass(frozen=True, eq=False)
class OneVersusRest:
    """One map per class on its score against the rest, divided by their sum.

    A row whose outputs are all zero keeps the model's own probabilities.
    """

    shape: ClassVar = "one-versus-rest"
    maps: tuple[BinaryMap, ...]

    def __call__(self, scores: MapInput) -> Array:
        by_class = _by_column(self.maps, replace(scores, values=scores.against_rest()))
        total = by_class.sum(axis=0)
        all_zero = total == 0
        by_class /= np.where(all_zero, 1, total)
        calibrated = by_class.T
        calibrated[all_zero] = replace(scores, values=scores.values[all_zero]).probabilities()
        return calibrated


@dataclass(frozen=True, eq=False)
class PerTag:
    """One map per tag, each on its own column. A row need not sum to 1."""

    shape: ClassVar = "per-tag"
    maps: tuple[BinaryMap, ...]

    def __call__(self, scores: MapInput) -> Array:
        return _by_column(self.maps, scores).T


@dataclass(frozen=True, eq=False)
class RankStep:
    """From a plain score to the logit of its rank among the fit rows.

    Straight lines join the points (x, y), where x is `direction` times the score. Beyond them the
    logit goes on rising, so that scores keep their order, but by less than 1.
    """

    direction: int
    x: Array
    y: Array

    def __call__(self, values: Array) -> Array:
        oriented = self.direction * values.astype(np.float64, copy=False)
        first, last = self.x[0], self.x[-1]
        beyond = (oriented - oriented.clip(first, last)) / (last - first)
        return np.interp(oriented, self.x, self.y) + beyond / (1 + np.abs(beyond))


@dataclass(frozen=True, eq=False)
class Ranked:
    """For plain scores: the step to a logit, and then an ordinary map on that logit."""

    shape: ClassVar = "ranked"
    step: RankStep
    then: BinaryMap


Map: TypeAlias = BinaryMap | Softmax | OneVersusRest | PerTag | Ranked
SHAPES: dict[str, Any] = {shape.shape: shape for shape in get_args(Map)}


def apply(mapping: Map, values: Array, scale: Scale) -> Array:
    """The calibrated probabilities of scores that `scales.clean` has passed."""
    if isinstance(mapping, Ranked):
        return mapping.then(Logits(mapping.step(values)))
    return mapping(map_input(values, scale))


def is_increasing(mapping: Map) -> bool:
    """Whether a score that is more in favour of its class or tag never gets a lower probability."""
    match mapping:
        case Ranked():
            return is_increasing(mapping.then)
        case PerTag():
            return all(map(is_increasing, mapping.maps))
        case Sigmoid():
            return mapping.a >= 0
        case Beta():
            return mapping.a >= 0 and mapping.b >= 0
        case Steps(values=heights) | Curve(y=heights) | LogitCurve(y=heights):
            return bool((np.diff(heights) >= 0).all())
    return isinstance(mapping, Identity | Temperature)


def keeps_order(mapping: Map) -> bool:
    """Whether such a score always gets a higher probability, so that the map makes no ties."""
    match mapping:
        case Ranked():
            return keeps_order(mapping.then)
        case PerTag():
            return all(map(keeps_order, mapping.maps))
        case Sigmoid():
            return mapping.a > 0
        case Beta():
            return is_increasing(mapping) and mapping.a + mapping.b > 0
        case LogitCurve():
            return bool((np.diff(mapping.y) > 0).all())
    return isinstance(mapping, Identity | Temperature)


def claims_certainty(mapping: Map) -> bool:
    """Whether a whole range of scores gets exactly 0 or 1."""
    match mapping:
        case Ranked():
            return claims_certainty(mapping.then)
        case OneVersusRest() | PerTag():
            return any(map(claims_certainty, mapping.maps))
        case Steps(values=heights) | Curve(y=heights):
            return bool(heights.min() == 0 or heights.max() == 1)
    return False


def describe(mapping: Map) -> dict[str, Any]:
    """The shape's name and its parameters, as plain JSON values."""
    match mapping:
        case OneVersusRest() | PerTag():
            parameters: dict[str, Any] = {"maps": [describe(part) for part in mapping.maps]}
        case Ranked():
            parameters = _numbers_of(mapping.step) | {"then": describe(mapping.then)}
        case _:
            parameters = _numbers_of(mapping)
    return {"shape": mapping.shape, "parameters": parameters}


def _numbers_of(part: Any) -> dict[str, Any]:
    values = {item.name: getattr(part, item.name) for item in fields(part)}
    return {name: np.asarray(value).tolist() for name, value in values.items() if value is not None}
