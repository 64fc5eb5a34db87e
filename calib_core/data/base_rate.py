"""Weights that give the classes the shares that they have in another population."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ..util import Array, CalibrationError, listed
from .design import SamplingDesign
from .labels import class_index
from .scores import Scores


def weights_for(base_rate: Any, sample: SamplingDesign, output: Scores) -> Array:
    if sample.labels is None:
        raise CalibrationError(
            "Rows without labels cannot be weighted to a base rate.", "Leave out {}.", "base_rate"
        )
    if output.kind == "multilabel":
        raise CalibrationError(
            "Another base rate needs one true class per row. Use weights instead."
        )
    present = np.bincount(sample.labels, sample.row_weights, len(output.classes)) / sample.observed
    wanted = _shares(base_rate, output, present)
    if len(absent := np.flatnonzero((wanted > 0) & (present == 0))):
        raise CalibrationError(
            f"No row is of class {listed(output.classes[index] for index in absent)}, so no "
            "weight can give it a share. Add rows of that class."
        )
    return weights_like(wanted, sample, unwanted=0)


def weights_like(wanted: Array, sample: SamplingDesign, unwanted: float = 1) -> Array:
    """`unwanted` is the factor for a class without a share."""
    assert sample.labels is not None
    present = np.bincount(sample.labels, sample.row_weights, len(wanted)) / sample.observed
    ratios = np.where(wanted > 0, wanted / np.maximum(present, 1e-300), unwanted)
    return ratios[sample.labels] * (1 if sample.weights is None else sample.weights)


def _shares(base_rate: Any, output: Scores, present: Array) -> Array:
    """Classes that are not named divide the rest as they do now."""
    if not isinstance(base_rate, Mapping):
        if output.kind != "binary":
            raise CalibrationError(
                "One base rate suits two classes only.", "Give {} a share per class.", "base_rate"
            )
        base_rate = {output.classes[1]: base_rate}
    shares = np.full(len(present), np.nan)
    for name, share in base_rate.items():
        if not (isinstance(share, Real) and 0 < float(share) < 1):
            raise CalibrationError(f"A base rate lies between 0 and 1, like 0.005, not {share!r}.")
        shares[class_index(output.classes, name)] = float(share)
    others, rest = np.isnan(shares), 1 - np.nansum(shares)
    if (rest <= 0) if present[others].any() else (abs(rest) > 1e-3 and not others.any()):
        raise CalibrationError(
            f"The base rates sum to {1 - rest:g}. Give shares that sum to 1, or to less and "
            "leave the other classes out."
        )
    room = present[others] if present[others].any() else np.full(others.sum(), rest > 1e-3)
    shares[others] = rest * room / max(room.sum(), 1e-300)
    return shares
