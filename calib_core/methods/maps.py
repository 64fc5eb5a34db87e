"""The few shapes that a fitted calibrator can have.

A map is called with cleaned float64 scores (see `scales.clean`) and returns probabilities of the
same shape. Its fields are its parameters in the calibrator file.
"""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeAlias, get_args

import numpy as np
import scipy
from scipy.special import expit

from ..data import against_rest, log_sides, log_softmax, softmax, to_logits, to_probabilities
from ..util import Array


def product(a: Array, b: Array) -> Array:
    """a @ b by SciPy's BLAS, as in L-BFGS: NumPy's has threads of its own that would fight it."""
    gemm = scipy.linalg.get_blas_funcs("gemm", (a, b))
    flip_a, flip_b = not a.flags.c_contiguous, not b.flags.c_contiguous
    return gemm(1, b if flip_b else b.T, a if flip_a else a.T, trans_a=flip_b, trans_b=flip_a).T


@dataclass(frozen=True, eq=False)
class Identity:
    shape: ClassVar = "identity"

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return to_probabilities(scores, is_logit)


@dataclass(frozen=True, eq=False)
class Temperature:
    """sigmoid(z / T) for one score per row, softmax(z / T) for more."""

    shape: ClassVar = "temperature"
    temperature: float
    epsilon: float

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return to_probabilities(to_logits(scores, is_logit, self.epsilon) / self.temperature, True)


@dataclass(frozen=True, eq=False)
class Sigmoid:
    """sigmoid(a z + b)."""

    shape: ClassVar = "sigmoid"
    a: float
    b: float
    epsilon: float

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return expit(self.a * to_logits(scores, is_logit, self.epsilon) + self.b)


@dataclass(frozen=True, eq=False)
class Beta:
    """sigmoid(a log p - b log(1 - p) + c)."""

    shape: ClassVar = "beta"
    a: float
    b: float
    c: float
    epsilon: float

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        log_p, log_rest = log_sides(scores, is_logit, self.epsilon)
        return expit(self.a * log_p - self.b * log_rest + self.c)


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

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        x = to_logits(scores, is_logit, self.epsilon)
        if self.temperature is not None:
            x = log_softmax(x / self.temperature)
        mixed = x * self.weights if self.weights.ndim == 1 else product(x, self.weights.T)
        return softmax(mixed + self.bias)


@dataclass(frozen=True, eq=False)
class Steps:
    """values[i], where i is the number of cuts strictly below the score."""

    shape: ClassVar = "steps"
    cuts: Array
    values: Array

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return self.values[np.searchsorted(self.cuts, scores)]


@dataclass(frozen=True, eq=False)
class Curve:
    """Straight lines through the points (x, y), flat outside them, on the score as it is."""

    shape: ClassVar = "curve"
    x: Array
    y: Array

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return np.interp(scores, self.x, self.y).clip(0, 1)


@dataclass(frozen=True, eq=False)
class LogitCurve:
    """The sigmoid of straight lines through the points (x, y), flat outside them, on z."""

    shape: ClassVar = "logit-curve"
    x: Array
    y: Array
    epsilon: float

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        return expit(np.interp(to_logits(scores, is_logit, self.epsilon), self.x, self.y))


BinaryMap: TypeAlias = Identity | Temperature | Sigmoid | Beta | Steps | Curve | LogitCurve


@dataclass(frozen=True, eq=False)
class OneVersusRest:
    """One map per class on `scales.against_rest`, divided by their sum.

    A row whose outputs are all zero keeps the model's own probabilities.
    """

    shape: ClassVar = "one-versus-rest"
    maps: tuple[BinaryMap, ...]

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        by_class = np.ascontiguousarray(against_rest(scores, is_logit).T)
        out = np.array([part(row, is_logit) for part, row in zip(self.maps, by_class, strict=True)])
        total = out.sum(axis=0)
        all_zero = total == 0
        out = (out / np.where(all_zero, 1, total)).T
        out[all_zero] = to_probabilities(scores[all_zero], is_logit)
        return out


@dataclass(frozen=True, eq=False)
class PerTag:
    """One map per tag, each on its own column. A row need not sum to 1."""

    shape: ClassVar = "per-tag"
    maps: tuple[BinaryMap, ...]

    def __call__(self, scores: Array, is_logit: bool) -> Array:
        by_tag = zip(self.maps, np.ascontiguousarray(scores.T), strict=True)
        return np.array([part(column, is_logit) for part, column in by_tag]).T


Map: TypeAlias = BinaryMap | Softmax | OneVersusRest | PerTag
SHAPES: dict[str, Any] = {shape.shape: shape for shape in get_args(Map)}


def is_increasing(mapping: Map) -> bool:
    """Whether a higher binary score, or tag's score, never gets a lower probability."""
    match mapping:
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
    """Whether a higher binary score, or tag's score, always gets a higher probability."""
    match mapping:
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
        case OneVersusRest() | PerTag():
            return any(map(claims_certainty, mapping.maps))
        case Steps(values=heights) | Curve(y=heights):
            return bool(heights.min() == 0 or heights.max() == 1)
    return False


def describe(mapping: Map) -> dict[str, Any]:
    """The shape's name and its parameters, as plain JSON values."""
    if isinstance(mapping, OneVersusRest | PerTag):
        parameters: dict[str, Any] = {"maps": [describe(part) for part in mapping.maps]}
    else:
        values = {item.name: getattr(mapping, item.name) for item in fields(mapping)}
        parameters = {
            name: np.asarray(value).tolist() for name, value in values.items() if value is not None
        }
    return {"shape": mapping.shape, "parameters": parameters}
