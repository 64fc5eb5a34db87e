"""Bring predictions into the class order of a calibrator or of another file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..util import CalibrationError, listed
from .labels import index_labels, numbered
from .predictions import Kind, Predictions, as_binary, other_side, values_of
from .scales import Scale


def layout_of(fitted: Any) -> dict[str, Any]:
    """What `reading.read_like` needs to know of earlier Predictions, or of a Calibrator."""
    return {"origin": fitted._origin} | {
        k: getattr(fitted, k) for k in ("kind", "classes", "scale")
    }


def matched(data: Predictions, kind: Kind, classes: Sequence[str], scale: Scale) -> Predictions:
    """Match classes by name, or say why these predictions cannot be of the same model."""
    classes = tuple(classes)
    if (data.scale == "logit") != (scale == "logit"):
        raise CalibrationError(
            f"These scores are on the {data.scale} scale, but the fit used the {scale} scale. "
            "Give scores of the same kind."
        )
    data = _as_kind(data, kind, classes)
    if kind == "top-label" or data.classes == classes:
        return data
    if data.labels is None and data.classes == numbered(len(classes)) != tuple(sorted(classes)):
        return replace(data, classes=classes)
    if set(data.classes) != set(classes):
        raise CalibrationError(
            f"The classes do not match: expected {listed(classes)}, but found "
            f"{listed(data.classes)}. Use predictions of the same model, with the same class names."
        )
    order = [data.classes.index(name) for name in classes]
    return replace(
        data,
        classes=classes,
        labels=None if data.labels is None else index_labels(data.labels, data.classes, classes),
        _values=other_side(data) if kind == "binary" else values_of(data).take(order, axis=1),
        _predicted=None,
        _lazy=None,
    )


def _as_kind(data: Predictions, kind: Kind, classes: tuple[str, ...]) -> Predictions:
    """A batch of top-label rows may hold two classes by chance, or only one of two."""
    if data.kind == kind:
        return data
    if kind == "top-label" and data._predicted is not None:
        confidence = np.where(data._predicted == 1, data._values, other_side(data))
        return replace(data, kind=kind, _values=confidence)
    if (data.kind, kind) == ("top-label", "binary") and set(data.classes) <= set(classes):
        return as_binary(data, classes)
    raise CalibrationError(
        f"These predictions are {data.kind}, but the fit used {kind} predictions. "
        "Use predictions of the same model, in the same layout."
    )
