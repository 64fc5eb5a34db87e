"""Bring predictions into the class order of a calibrator or of another file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..util import CalibrationError, listed
from .labels import index_labels, numbered
from .predictions import Predictions
from .scales import Scale
from .scores import Kind, Scores


def matched(data: Predictions, kind: Kind, classes: Sequence[str], scale: Scale) -> Predictions:
    """Match classes by name, or say why these predictions cannot be of the same model."""
    classes = tuple(classes)
    if _family(data.scale) != _family(scale):
        raise CalibrationError(
            f"These scores are on the {data.scale} scale, but the fit used the {scale} scale. "
            "Give scores of the same kind."
        )
    output = _as_kind(data.model_output, kind, classes)
    if kind == "top-label" or data.classes == classes:
        return data if output is data.model_output else replace(data, model_output=output)
    if data.labels is None and output.classes == numbered(len(classes)) != tuple(sorted(classes)):
        return replace(data, model_output=replace(output, classes=classes))
    if set(output.classes) != set(classes):
        raise CalibrationError(
            f"The classes do not match: expected {listed(classes)}, but found "
            f"{listed(data.classes)}. Use predictions of the same model, with the same class names."
        )
    order, labels = [output.classes.index(name) for name in classes], data.labels
    if output.classes != classes:
        output = _reordered(output.stored(), classes, order)
    design = data.design
    if labels is not None and kind == "multilabel":
        known = None if design.known_cells is None else design.known_cells[:, order]
        design = replace(design, labels=labels[:, order], known_cells=known)
    elif labels is not None:
        design = replace(design, labels=index_labels(labels, data.classes, classes))
    return Predictions(design, output, data.repairs)


def _family(scale: Scale) -> str:
    """Scales of one family have the same values once they are cleaned."""
    return scale if scale in ("logit", "score") else "probability"


def _reordered(output: Scores, classes: tuple[str, ...], order: list[int]) -> Scores:
    if output.scale == "score":  # it is no one class's own, so it stays as it is
        return replace(output, classes=classes, direction=-output.direction)
    values = output.other_side if output.kind == "binary" else output.values.take(order, axis=1)
    return replace(output, classes=classes, values=values, predicted=None)


def _as_kind(output: Scores, kind: Kind, classes: tuple[str, ...]) -> Scores:
    """A batch of top-label rows may hold two classes by chance, or only one of two."""
    if output.kind == kind:
        return output
    if kind == "top-label" and output.predicted is not None:
        confidence = np.where(output.predicted == 1, output.values, output.other_side)
        return replace(output, kind=kind, values=confidence)
    if (output.kind, kind) == ("top-label", "binary") and set(output.classes) <= set(classes):
        return output.as_binary(classes)
    raise CalibrationError(
        f"These predictions are {output.kind}, but the fit used {kind} predictions. "
        "Use predictions of the same model, in the same layout."
    )
