"""Check test rows that are no random part of the fit file: a second file, or later rows."""

from dataclasses import replace

import pandas as pd

from ..data import (
    Predictions,
    at_shares_of,
    column_of,
    grouped_by,
    matched,
    require_labels,
    sample_rows,
    shares_rows,
)
from ..methods import why_one_outcome
from ..reading import Hints
from ..util import CalibrationError, Note, Setting

HASHES = 20_000


def hints_for_test_file(first: Hints) -> Hints:
    """The settings that hold for a test file too. Its columns are found from the fit file's."""
    kept = {name: getattr(first, name) for name in ("ignore", "clip", "day_first", "model")}
    declined = {name: "" for name in ("count", "weight", "group") if getattr(first, name) == ""}
    return Hints().changed(**kept, **declined)


def checked_test_file(data: Predictions, test: Predictions) -> Predictions:
    """The test rows in the fit file's class order, with a doubt if they can prove nothing."""
    require_labels(test)
    test, group = matched(test, data.kind, data.classes, data.scale), data.model_output.origin.group
    if group and test.groups is None:
        if test.columns is None or group not in test.columns:
            raise CalibrationError(
                f'The test file lacks the id column "{group}" of the fit file.',
                "Add it there, or set {}.",
                Setting("group", ""),
            )
        test = grouped_by(test, group)
    if _lacks_weights(data, test):
        fix = "Give theirs with {}; if they need none, set {}."
        cause = "The fit rows are weighted, but the test rows are not."
        test = _doubting(test, Note(cause, fix, "weight", Setting("weight", "")))
    test = test if test.design.fixed_shares else at_shares_of(test, data)
    return _doubting(test, _doubt(data, test, group))


def checked_later_rows(data: Predictions, test: Predictions) -> Predictions:
    """Later rows have a base rate of their own, so they are weighted to the one that was set."""
    found = why_one_outcome(test)
    doubt = found and f"The later rows are no sample of future ones, as {found}."
    return _doubting(at_shares_of(test, data), doubt)


def _doubting(test: Predictions, doubt: str | None) -> Predictions:
    return replace(test, design=test.design.doubting(Note(doubt))) if doubt else test


def _lacks_weights(data: Predictions, test: Predictions) -> bool:
    def has_own(rows: Predictions) -> bool:
        given = rows.weights is not None and not rows.design.fixed_shares
        return given or rows.model_output.origin.weight is not None

    is_asked = any(s.name.endswith("weight") for d in test.design.doubts for s in d.settings)
    return has_own(data) and not (has_own(test) or test.design.declined_weights or is_asked)


def _doubt(data: Predictions, test: Predictions, group: str | None) -> str | None:
    if shares_rows(sample_rows(data, HASHES), test):
        return "The results are too favourable: the test file holds the fit rows. Give other rows."
    if group and _share_ids(column_of(data, group), test):
        return (
            f'The results are too favourable: some ids in "{group}" are in both the fit file and '
            "the test file. Keep each id in one."
        )
    if found := why_one_outcome(test):
        return f"The test file is no sample of future rows, as {found}. Give rows of every outcome."
    return None


def _share_ids(ids: pd.Series, test: Predictions) -> bool:
    column = test.model_output.origin.group
    theirs = column_of(test, column).dropna() if column else ids[:0]
    return bool(theirs.astype(str).isin(ids.astype(str)).any())
