"""Which methods there are, what data each suits, and fitting one by name."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from ..data import Predictions, main_view, require_labels
from ..util import CalibrationError, listed, require_choice
from . import (
    base_rate,
    bbq,
    beta,
    histogram,
    isotonic,
    linear,
    maps,
    none,
    one_versus_rest,
    platt,
    spline,
    structured,
    tags,
    temperature,
)
from .fitted import Fitted
from .merging import merged, without_near_ties
from .ranks import on_ranks
from .separation import finite_fit
from .unlabelled import within_labels

CERTAINTY = (
    "This calibrator gives some scores a probability of exactly 0 or 1, so one mistake there "
    "ruins the log loss. A smooth method does not."
)
LONG_FILE = 200_000  # rows, from which smooth methods are fitted on merged rows
LONG_FILE_CELLS_PER_LOGIT = 128
FOR_TAGS = ("none", "shared-platt", "shrunk-platt", "platt")


@dataclass(frozen=True)
class Method:
    """`fit` takes a View if the method is binary, and Predictions otherwise.

    A binary method also serves top-label data, each tag, each class against the rest, and the
    ranks of plain scores.
    """

    fit: Callable[..., Fitted]
    takes: Literal["binary", "multiclass", "multilabel", "any"]
    summary: str
    max_classes: float = np.inf  # past this it is too slow to be tried unasked
    fit_classes: Callable[..., Fitted] | None = None  # in place of one class against the rest
    stepped: bool = False  # it cuts between the fit rows' own scores
    unsmoothed: bool = False  # gives observed rates as they are, 0 and 1 included


# Simplest first: a recommendation takes the first that is good enough.
METHODS = {
    "none": Method(none.fit, "any", "The model's own probabilities."),
    "base-rate": Method(base_rate.fit, "binary", "The same probability for every row."),
    "temperature": Method(
        temperature.fit,
        "binary",
        "One number softens or sharpens every score.",
        fit_classes=temperature.fit_classes,
    ),
    "shared-platt": Method(tags.fit_shared, "multilabel", "One scale and shift for all tags."),
    "shrunk-platt": Method(
        tags.fit_shrunk, "multilabel", "A scale and shift per tag, drawn towards the shared one."
    ),
    "structured-vector": Method(
        structured.fit_vector, "multiclass", "Temperature, then a cautious correction per class."
    ),
    "vector": Method(linear.fit_vector, "multiclass", "A scale and a shift for each class."),
    "platt": Method(platt.fit, "binary", "A scale and a shift of the log-odds."),
    "beta": Method(
        beta.fit, "binary", "Like platt, with a scale of its own at each end.", max_classes=25
    ),
    "spline": Method(spline.fit, "binary", "A smooth rising curve.", max_classes=25),
    "structured-matrix": Method(
        structured.fit_matrix,
        "multiclass",
        "Temperature, then a cautious mix of classes.",
        max_classes=200,
    ),
    "histogram": Method(
        histogram.fit, "binary", "Each bin gets its observed rate.", stepped=True, unsmoothed=True
    ),
    "isotonic": Method(
        isotonic.fit, "binary", "The best-fitting rising staircase.", stepped=True, unsmoothed=True
    ),
    "bbq": Method(
        bbq.fit, "binary", "An average of many histograms.", max_classes=25, stepped=True
    ),
    "matrix": Method(
        linear.fit_matrix, "multiclass", "A free mix of all classes' logits.", max_classes=200
    ),
}


def baseline_of(data: Predictions) -> str:
    """The method that the others have to beat."""
    return "base-rate" if data.scale == "score" else "none"


def suited_methods(data: Predictions) -> list[str]:
    return [name for name in METHODS if not why_unsuited(name, data)]


def default_methods(data: Predictions) -> list[str]:
    return [name for name in suited_methods(data) if not why_left_out(name, data)]


def why_unsuited(name: str, data: Predictions) -> str | None:
    if data.scale == "score" and name in ("none", "temperature"):
        return (
            f"{name} starts from the model's probabilities, and these scores state none. "
            "Use platt, or base-rate as a baseline."
        )
    if data.scale != "score" and name == "base-rate":
        return "base-rate is the baseline for scores that are no probabilities. Use none."
    takes = METHODS[name].takes
    if takes in ("any", "binary", data.kind):
        return None
    if takes == "multilabel":
        return f"{name} is for multi-label data, and these predictions are {data.kind}. Use platt."
    return (
        f"{name} needs a score for each of three or more classes, and these predictions are "
        f"{data.kind}. For one score per row, platt is the same model."
    )


def why_left_out(name: str, data: Predictions) -> str | None:
    """Why a method that suits the data is fitted only when asked for."""
    limit, width = METHODS[name].max_classes, data.model_output.width
    if data.kind == "multilabel" and name not in FOR_TAGS:
        cause = f"{name} is fitted on each tag alone, which rare tags have too few rows for"
    elif width > limit:
        cause = f"{name} is slow, and has too many parameters, on {width:,} classes (over {limit})"
    elif data.design.gaps and METHODS[name].stepped:
        cause = f"{name} says nothing sensible about the scores that have no labels"
    else:
        return None
    return f"Left out by default: {cause}. Ask for it by name to fit it anyway."


def options_for(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The method's options, with its defaults filled in."""
    require_choice("method", name, list(METHODS))
    _rows, *accepted = inspect.signature(METHODS[name].fit).parameters.values()
    defaults = {option.name: option.default for option in accepted}
    if unknown := set(given) - set(defaults):
        takes = f"It takes {listed(defaults)}." if defaults else "It takes none."
        raise CalibrationError(f"{name} has no option {listed(sorted(unknown))}. {takes}")
    return {**defaults, **given}


def why_one_outcome(data: Predictions) -> str | None:
    outcomes = main_view(data).outcome if data.kind == "top-label" else require_labels(data)
    if outcomes.min() < outcomes.max():
        return None
    if data.kind == "top-label":
        return f"every prediction is {'right' if outcomes[0] else 'wrong'}"
    if data.kind == "multilabel":
        return f"{'every' if outcomes.any() else 'no'} tag is true"
    return f'every label is "{data.classes[outcomes[0]]}": only one class is present'


def require_both_outcomes(data: Predictions) -> None:
    if found := why_one_outcome(data):
        raise CalibrationError(
            f"Cannot fit a calibrator when {found}. Add rows with another outcome."
        )


def fit_map(data: Predictions, name: str, options: Mapping[str, Any]) -> Fitted:
    if reason := why_unsuited(name, data):
        raise CalibrationError(reason)
    if name != "none":
        require_both_outcomes(data)
    fitted = _fit(data, METHODS[name], options)
    if maps.claims_certainty(fitted.map):
        return replace(fitted, notes=(*fitted.notes, CERTAINTY))
    return fitted


def _fit(data: Predictions, method: Method, options: Mapping[str, Any]) -> Fitted:
    fit = partial(method.fit, **options)
    if method.takes in ("any", "multilabel"):
        return fit(data)
    if data.kind == "multiclass" and (method.takes == "multiclass" or method.fit_classes):
        return _noting_absent_classes(finite_fit(method.fit_classes or fit, data), data)
    fit_view = partial(finite_fit, fit)
    if data.kind == "multiclass":
        return one_versus_rest.fit(data, fit_view, smooth=not method.stepped)
    if data.kind == "multilabel":
        return tags.fit_each(data, fit_view, smooth=not method.stepped)

    step, data = on_ranks(data) if data.scale == "score" else (None, data)
    view = main_view(data)
    if method.stepped:
        view = without_near_ties(view)
    elif data.design.size >= LONG_FILE:
        view = merged(view, LONG_FILE_CELLS_PER_LOGIT)
    fitted = fit_view(view)
    if step is not None:  # which never runs far past its rows
        return replace(fitted, map=maps.Ranked(step, cast(maps.BinaryMap, fitted.map)))
    return replace(fitted, map=within_labels(fitted.map, view, data.design.gaps))


def _noting_absent_classes(fitted: Fitted, data: Predictions) -> Fitted:
    sizes = np.bincount(require_labels(data), minlength=len(data.classes))
    if sizes.all():
        return fitted
    absent = listed((data.classes[index] for index in np.flatnonzero(sizes == 0)), 5)
    return replace(fitted, notes=(*fitted.notes, f"For {absent}: {one_versus_rest.NO_ROWS}"))
