"""Check a test file against the fit file."""

from dataclasses import replace

import pandas as pd

from ..data import Predictions, column_of, fingerprint, grouped_by, labels_of, matched, shares_rows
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
    labels_of(test)
    test, group = matched(test, data.kind, data.classes, data.scale), data.output.origin.group
    if group and test.groups is None:
        if test.columns is None or group not in test.columns:
            raise CalibrationError(
                f'The test file lacks the id column "{group}" of the fit file.',
                "Add it there, or set {}.",
                Setting("group", ""),
            )
        test = grouped_by(test, group)
    doubt = _doubt(data, test, group)
    return replace(test, sample=test.sample.doubting(Note(doubt))) if doubt else test


def _doubt(data: Predictions, test: Predictions, group: str | None) -> str | None:
    if shares_rows(fingerprint(data, HASHES), test):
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
    column = test.output.origin.group
    theirs = column_of(test, column).dropna() if column else ids[:0]
    return bool(theirs.astype(str).isin(ids.astype(str)).any())
