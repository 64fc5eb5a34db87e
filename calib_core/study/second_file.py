"""Check a test file against the fit file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    at_shares_of,
    column_of,
    grouped_by,
    matched,
    overall_view,
    require_labels,
    sample_rows,
    shares_rows,
    why_far_below_chance,
)
from ..methods import why_one_outcome
from ..reading import Hints
from ..util import CalibrationError, Note, Setting

HASHES = 20_000
ROUNDINGS = (3, 2)


def hints_for_test_file(first: Hints) -> Hints:
    """The settings that hold for a test file too. Its columns are found from the fit file's."""
    kept = {name: getattr(first, name) for name in ("ignore", "clip", "day_first", "model")}
    declined = {
        name: "" for name in ("count", "weight", "group", "time") if getattr(first, name) == ""
    }
    return Hints().changed(**kept, **declined)


def checked_test_file(data: Predictions, test: Predictions) -> Predictions:
    """The test rows in the fit file's class order, with a doubt if they can prove nothing."""
    require_labels(test)
    test = matched(test, data.kind, data.classes, data.scale)
    if data.scale == "score":
        direction = data.model_output.direction
        test = replace(test, model_output=replace(test.model_output, direction=direction))
    test = _with_groups_of(data, test)
    _require_same_direction(data, test)
    if _may_lack_weights(data, test):
        raise CalibrationError(
            "The fit rows are weighted, and the test rows look sampled in the same way, but have "
            "no weights.",
            "Give theirs with {}; if they need none, set {}.",
            "test_weight",
            Setting("test_weight", ""),
        )
    if not test.design.fixed_shares:
        test = at_shares_of(test, data)
    if doubt := _why_no_evidence(data, test):
        test = replace(test, design=test.design.doubting(Note(doubt)))
    return test


def _with_groups_of(data: Predictions, test: Predictions) -> Predictions:
    group = data.model_output.origin.group
    if not group or test.groups is not None:
        return test
    if test.columns is None or group not in test.columns:
        raise CalibrationError(
            f'The test file lacks the id column "{group}" of the fit file.',
            "Add it there, or set {}.",
            Setting("group", ""),
        )
    return grouped_by(test, group)


def _require_same_direction(data: Predictions, test: Predictions) -> None:
    """Ask if the scores do far worse than chance in the test file alone."""
    classes = test.model_output.assumed_classes
    cause = why_far_below_chance(test) if classes else None
    if cause and not why_far_below_chance(data):
        raise CalibrationError(
            f"Test file: {cause}",
            "Check that it names the classes as the fit file does. If it is as meant, set {}.",
            Setting("test_classes", classes),
        )


def _may_lack_weights(data: Predictions, test: Predictions) -> bool:
    """Whether the fit rows have sampling weights, and the test rows resemble them unweighted."""
    design = data.design
    sets_base_rate_only = design.fixed_shares and data.model_output.origin.weight is None
    if data.weights is None or design.weighted_by_score or sets_base_rate_only:
        return False
    if test.weights is not None or test.design.declined_weights:
        return False
    view = overall_view(data)
    weighted, unweighted, tested = view.rate, view.positives / view.rows, overall_view(test).rate
    return abs(tested - unweighted) < abs(tested - weighted)


def _why_no_evidence(data: Predictions, test: Predictions) -> str | None:
    if _holds_fit_rows(data, test):
        return "The results are too favourable: the test file holds the fit rows. Give other rows."
    group = data.model_output.origin.group
    if group and _share_ids(column_of(data, group), test):
        return (
            f'The results are too favourable: some ids in "{group}" are in both the fit file and '
            "the test file. Keep each id in one."
        )
    if found := why_one_outcome(test):
        return f"The test file is no sample of future rows, as {found}. Give rows of every outcome."
    return None


def _holds_fit_rows(data: Predictions, test: Predictions) -> bool:
    """One file may have been saved with fewer digits, so they are also compared when rounded."""
    if shares_rows(sample_rows(data, HASHES), test):
        return True
    return any(
        shares_rows(sample_rows(_rounded(data, decimals), HASHES), _rounded(test, decimals))
        for decimals in ROUNDINGS
    )


def _rounded(data: Predictions, decimals: int) -> Predictions:
    scores = data.model_output.stored()
    # Adding 0 turns -0.0, which hashes differently, into 0.0.
    values = scores.values.astype(np.float64).round(decimals) + 0.0
    return replace(data, model_output=replace(scores, values=values))


def _share_ids(ids: pd.Series, test: Predictions) -> bool:
    column = test.model_output.origin.group
    theirs = column_of(test, column).dropna() if column else ids[:0]
    return bool(theirs.astype(str).isin(ids.astype(str)).any())
