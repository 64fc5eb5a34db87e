"""Fit one method and calibrate the test rows with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..calibrator import Calibrator, with_reference
from ..data import (
    Predictions,
    Provenance,
    calibrated_scores,
    in_fine_buckets,
    is_bucketed,
    rows_digest,
    sample_rows,
    take,
    values_of,
)
from ..methods import fit_map, options_for
from ..util import Array


@dataclass(frozen=True)
class Recipe:
    """What to fit: a method with its own options, and the columns to calibrate by."""

    method: str
    options: Mapping[str, Any] = field(default_factory=dict)
    by: tuple[str, ...] = ()


class BeforeAndAfter(NamedTuple):
    before: Predictions
    after: Predictions


@dataclass(frozen=True, eq=False)
class Trial:
    """A fitted calibrator, with the test rows that it is judged on."""

    calibrator: Calibrator
    test: Predictions
    out_of_fold: Predictions | None = None

    @cached_property
    def calibrated(self) -> Predictions:
        """The test rows, each by a fit that did not see it."""
        return self.out_of_fold or self.calibrator.calibrate(self.test)

    @cached_property
    def for_ranking(self) -> BeforeAndAfter:
        """The test rows; of a long file, in fine buckets."""
        buckets = in_fine_buckets(self.test)
        if buckets is self.test or self.calibrator.segments or self.out_of_fold:
            return BeforeAndAfter(self.test, self.calibrated)
        return BeforeAndAfter(buckets, self.calibrator.calibrate(buckets))


def fit_calibrator(data: Predictions, recipe: Recipe, in_buckets: bool = False) -> Calibrator:
    """A calibrator on all these rows, with what it records about them."""
    calibrator = _bare_fit(data, recipe, in_buckets)
    fitted = calibrator.fitted | {"rows_digest": rows_digest(data)}
    return with_reference(replace(calibrator, fitted=fitted, fit_rows=sample_rows(data)), data)


def run_trial(train: Predictions, test: Predictions, fold: Array | None, recipe: Recipe) -> Trial:
    """`fold` says, under cross-validation, which fit leaves out each test row."""
    calibrator = fit_calibrator(train, recipe, in_buckets=True)
    if fold is None:
        return Trial(calibrator, test)
    if recipe.method == "none" and not recipe.by:
        return Trial(calibrator, test, out_of_fold=calibrator.calibrate(test))

    fits = {
        part: _bare_fit(take(test, np.flatnonzero(fold != part)), recipe, in_buckets=True)
        for part in np.unique(fold)
    }
    segment_codes = {part: fit.inputs.segment_codes(test.columns) for part, fit in fits.items()}
    calibrate_block = partial(_out_of_fold, values_of(test), fold, fits, segment_codes)
    provenance = Provenance(
        calibrator.digest, seen=True, out_of_fold=True, bucketed=is_bucketed(test)
    )
    scores = calibrated_scores(test.model_output, calibrate_block, provenance)
    return Trial(calibrator, test, out_of_fold=replace(test, model_output=scores))


def _bare_fit(data: Predictions, recipe: Recipe, in_buckets: bool) -> Calibrator:
    options = options_for(recipe.method, recipe.options)
    found = fit_map(in_fine_buckets(data) if in_buckets else data, recipe.method, options)
    calibrator = Calibrator(
        recipe.method,
        data.kind,
        data.scale,
        data.classes,
        found.map,
        data.model_output.origin,
        fitted={"rows": data.rows, "options": options, "converged": found.converged},
        notes=found.notes,
    )
    return calibrator.with_segments(data, recipe.by) if recipe.by else calibrator


def _out_of_fold(
    values: Array,
    fold: Array,
    fits: Mapping[int, Calibrator],
    segment_codes: Mapping[int, Array | None],
    rows: slice,
) -> Array:
    """The probabilities of a block of rows, each from the fit that left it out."""
    probabilities = np.empty(values[rows].shape)
    for part, calibrator in fits.items():
        left_out, codes = fold[rows] == part, segment_codes[part]
        segments = None if codes is None else codes[rows][left_out]
        probabilities[left_out] = calibrator.apply(values[rows][left_out], segments)
    return probabilities
