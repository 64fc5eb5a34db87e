"""The map of a calibrator whose cut was proven. It keeps the order in which rows were tested."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import logit

from ..calibrator import Calibrator
from ..data import Predictions, SamplingDesign
from ..methods import fit_map, fit_step, maps
from ..util import Array, CalibrationError
from .answers import is_right

STEP_ROWS = 100_000
SLIGHTEST_SLOPE = 0.01
NEGLIGIBLE_EPSILON = 1e-12
# The few labels that fit a temperature could otherwise push many rows into a tie.
TEMPERATURES = (0.25, 10)


def calibrator_with(mapping: maps.Map, pool: Predictions, rows: int) -> Calibrator:
    method = "temperature" if isinstance(mapping, maps.Temperature) else "platt"
    fitted = {"rows": rows, "options": {}, "converged": True}
    origin = pool.model_output.origin
    return Calibrator(method, pool.kind, pool.scale, pool.classes, mapping, origin, fitted=fitted)


def temperature_of(sample: Predictions | None) -> maps.Temperature:
    """Fitted on the sample, or 1 if its labels allow no fit."""
    if sample is not None:
        with suppress(CalibrationError):
            fitted = fit_map(sample, "temperature", {}).map
            assert isinstance(fitted, maps.Temperature)
            return replace(fitted, temperature=float(np.clip(fitted.temperature, *TEMPERATURES)))
    return maps.Temperature(1.0, NEGLIGIBLE_EPSILON)


def platt_of(sample: Predictions, pool_scores: Array, direction: int) -> maps.Map:
    """Platt scaling. The rows were picked by their score alone, so it needs no sampling weights.

    A plain score first becomes the logit of its rank among `pool_scores`, which are shuffled and
    rise towards the positives. In the sample, most of the pool would share the lowest few ranks.
    """
    if sample.scale != "score":
        return _rising_sigmoid(sample)
    step = fit_step(direction * pool_scores[:STEP_ROWS], direction, None, None)
    output = sample.model_output
    logits = replace(output, scale="logit", direction=1, values=step(output.values))
    return maps.Ranked(step, _rising_sigmoid(replace(sample, model_output=logits)))


def _rising_sigmoid(sample: Predictions) -> maps.Sigmoid:
    """Where the labels show no rise, it is all but flat, at their rate (by Laplace's rule)."""
    right = is_right(sample, either_answer=False)
    if not right.all():
        alone = replace(sample, design=SamplingDesign(sample.design.size, sample.labels))
        fitted = fit_map(alone, "platt", {}).map
        if isinstance(fitted, maps.Sigmoid) and fitted.a >= SLIGHTEST_SLOPE:
            return fitted
    rate = (right.sum() + 1) / (len(right) + 2)
    return maps.Sigmoid(SLIGHTEST_SLOPE, float(logit(rate)), NEGLIGIBLE_EPSILON)
