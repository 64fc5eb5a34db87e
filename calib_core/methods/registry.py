"""Which methods there are, what data each suits, and fitting one by name."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from ..data import Predictions, labels_of, main_view
from ..util import CalibrationError, listed, require_choice
from . import (
    bbq,
    beta,
    histogram,
    isotonic,
    linear,
    none,
    one_versus_rest,
    platt,
    spline,
    structured,
    temperature,
)
from .outcome import Fitted


@dataclass(frozen=True)
class Method:
    """`fit` takes a View if the method is binary, and Predictions otherwise."""

    fit: Callable[..., Fitted]
    takes: Literal["binary", "multiclass", "any"]
    summary: str
    most_classes: float = np.inf  # past this it is too slow to be tried unasked


# Simplest first: a recommendation takes the first that is good enough.
METHODS = {
    "none": Method(none.fit, "any", "The model's own probabilities."),
    "temperature": Method(temperature.fit, "any", "One number softens or sharpens every score."),
    "structured-vector": Method(
        structured.fit_vector, "multiclass", "Temperature, then a cautious correction a class."
    ),
    "vector": Method(linear.fit_vector, "multiclass", "A scale and a shift for each class."),
    "platt": Method(platt.fit, "binary", "A scale and a shift of the log-odds."),
    "beta": Method(beta.fit, "binary", "Like platt, with a scale of its own at each end.", 25),
    "spline": Method(spline.fit, "binary", "A smooth rising curve.", 25),
    "structured-matrix": Method(
        structured.fit_matrix, "multiclass", "Temperature, then a cautious mix of classes.", 200
    ),
    "histogram": Method(histogram.fit, "binary", "Each bin gets its observed rate."),
    "isotonic": Method(isotonic.fit, "binary", "The best-fitting rising staircase."),
    "bbq": Method(bbq.fit, "binary", "An average of many histograms.", 25),
    "matrix": Method(linear.fit_matrix, "multiclass", "A free mix of all classes' logits.", 200),
}


def why_unsuited(name: str, data: Predictions) -> str | None:
    if METHODS[name].takes != "multiclass" or data.kind == "multiclass":
        return None
    return (
        f"{name} needs a score for each of three or more classes, and these predictions are "
        f"{data.kind}. For one score a row, platt is the same model."
    )


def why_too_costly(name: str, data: Predictions) -> str | None:
    limit = METHODS[name].most_classes
    if data.output.width <= limit:
        return None
    return (
        f"Left out by default: {name} is slow, and has too many parameters, on "
        f"{data.output.width:,} classes (over {limit}). Ask for it by name to fit it anyway."
    )


def options_for(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The method's options, with its defaults filled in."""
    require_choice("method", name, list(METHODS))
    _, *accepted = inspect.signature(METHODS[name].fit).parameters.values()
    defaults = {option.name: option.default for option in accepted}
    if unknown := set(given) - set(defaults):
        takes = f"It takes {listed(defaults)}." if defaults else "It takes none."
        raise CalibrationError(f"{name} has no option {listed(sorted(unknown))}. {takes}")
    return {**defaults, **given}


def require_both_outcomes(data: Predictions) -> None:
    outcomes = main_view(data).outcome if data.kind == "top-label" else labels_of(data)
    if outcomes.min() < outcomes.max():
        return
    if data.kind == "top-label":
        found = f"every prediction is {'right' if outcomes[0] else 'wrong'}"
    else:
        found = f'every label is "{data.classes[outcomes[0]]}": only one class is present'
    raise CalibrationError(f"Cannot fit a calibrator when {found}. Add rows with another outcome.")


def fit_map(data: Predictions, name: str, options: Mapping[str, Any]) -> Fitted:
    method = METHODS[name]
    if reason := why_unsuited(name, data):
        raise CalibrationError(reason)
    if name != "none":
        require_both_outcomes(data)
    if method.takes != "binary":
        return method.fit(data, **options)
    if data.kind == "multiclass":
        return one_versus_rest.fit(data, partial(method.fit, **options))
    return method.fit(main_view(data), **options)
