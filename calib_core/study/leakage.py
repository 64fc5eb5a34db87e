"""Leave the fit rows out of a test file, since figures on them would be too favourable."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import (
    Predictions,
    at_shares_of,
    column_of,
    is_id,
    predicted_classes,
    require_labels,
    rows_with_same_scores,
    sample_rows,
    shares_rows,
    take,
    values_of,
)
from ..util import Array, CalibrationError, Setting, counted

HASHES = 20_000
ROUNDINGS = (3, 2)
SAME_SCORE = 0.0051  # one file may have been saved with two decimals
MIN_TELLING_PAIRS = 10  # rows that would differ, if their ids matched by accident
MAX_TIED_SHARE = 0.02  # of the remaining test rows: those that may or may not be fit rows
ENOUGH_ROWS = 100


def without_fit_rows(data: Predictions, test: Predictions) -> Predictions:
    """The test rows that are new to the fit, or a question if they are few or cannot be told.

    Rows are known by their group, then by an id of their own, and last by their exact scores.
    """
    group = _group_of_both(data, test)
    if group:
        test = _without_shared_groups(data, test, group)
    test = _without_shared_ids(data, test)
    if not _holds_fit_rows(data, test):
        return test

    rest, is_shared = test, np.zeros(test.design.size, bool)
    for precision in (np.float64, np.float32):
        matches = rows_with_same_scores(data, test, precision)
        is_tied = (matches > 1) & ~is_shared
        if _observed(test, is_tied) > MAX_TIED_SHARE * _observed(test, matches == 0):
            break  # scores this coarse are shared by chance, too
        is_shared |= matches == 1
        rest = _without(test, is_shared, "whose exact scores are in the fit file too")
        if not _holds_fit_rows(data, rest):
            return rest
    if group:  # its ids show that the rows are only alike
        return rest
    raise CalibrationError(
        "The test file repeats scores and labels of the fit file far more than chance explains, "
        "so it seems to hold fit rows, and results on it would be too favourable.",
        "Remove those rows, or leave out {}. If they are other rows, give both files an id column "
        "that shows it, and name it with {}.",
        "test",
        "group",
    )


def _group_of_both(data: Predictions, test: Predictions) -> str | None:
    """The fit file's group column, unless each file merely numbers its own rows there."""
    ours, theirs = data.model_output.origin.group, test.model_output.origin.group
    if not (ours and theirs):
        return None
    columns = column_of(data, ours), column_of(test, theirs)
    return None if all(map(_numbers_rows, columns)) else ours


def _numbers_rows(ids: pd.Series) -> bool:
    """Whether the ids count up from 0 or 1. Some rows may have been left out."""
    if ids.dtype.kind not in "iuf" or not ids.is_unique:
        return False
    return bool(ids.min() <= 1 and ids.max() < 2 * len(ids))


def _without_shared_groups(data: Predictions, test: Predictions, group: str) -> Predictions:
    theirs = column_of(test, test.model_output.origin.group or group)
    ours, theirs = _comparable(column_of(data, group), theirs)
    is_shared = theirs.isin(ours.dropna()).to_numpy(bool)
    if _leaves_too_few(test, is_shared):
        raise CalibrationError(
            f'Of {counted(test.rows, "test row")}, {_observed(test, is_shared):,} have a "{group}" '
            "that is in the fit file too, so results on them would be too favourable.",
            "Keep each id in one file, or leave out {}. If rows with one id are unrelated, set {}.",
            "test",
            Setting("group", ""),
        )
    return _without(test, is_shared, f'whose "{group}" is in the fit file too')


def _without_shared_ids(data: Predictions, test: Predictions) -> Predictions:
    if data.columns is None or test.columns is None:
        return test
    for name in data.columns.columns.intersection(test.columns.columns):
        if not is_id(data.columns[name]):
            continue
        ours, theirs = _comparable(data.columns[name], column_of(test, name))
        if not ours.is_unique:
            continue
        fit_row = pd.Index(ours).get_indexer(theirs)
        is_shared = fit_row >= 0
        if _are_same_rows(data, fit_row[is_shared], test, np.flatnonzero(is_shared)):
            test = _without(test, is_shared, f'whose "{name}" is in the fit file too')
    return test


def _comparable(ours: pd.Series, theirs: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Two columns of ids: as numbers if both hold numbers, and else as text."""
    if ours.dtype.kind in "iuf" and theirs.dtype.kind in "iuf":
        return ours, theirs
    return _as_text(ours), _as_text(theirs)


def _as_text(ids: pd.Series) -> pd.Series:
    text = ids.astype("string").str.strip()
    return text.mask(text == "")


def _are_same_rows(data: Predictions, ours: Array, test: Predictions, theirs: Array) -> bool:
    """Whether rows that are paired by an id all agree, as rows paired by their number do not."""
    if len(ours) < MIN_TELLING_PAIRS:
        return False
    fit_rows, test_rows = _summary(data)[ours], _summary(test)[theirs]

    def differing(pairing: Array) -> int:
        return int(np.count_nonzero((np.abs(fit_rows - pairing) > SAME_SCORE).any(axis=1)))

    if differing(test_rows):
        return False
    return differing(np.random.default_rng(0).permutation(test_rows)) >= MIN_TELLING_PAIRS


def _summary(data: Predictions) -> Array:
    """Each row's first score and first label: (rows, 2)."""
    scores = values_of(data).reshape(data.design.size, -1)
    labels = _outcomes(data).reshape(data.design.size, -1)
    return np.column_stack([scores[:, 0], labels[:, 0]])


def _outcomes(data: Predictions) -> Array:
    """The labels; for top labels, whether each is right, as two files may list other classes."""
    labels = require_labels(data)
    return labels == predicted_classes(data) if data.kind == "top-label" else labels


def _holds_fit_rows(data: Predictions, test: Predictions) -> bool:
    """One file may have been saved with fewer digits, so they are also compared when rounded."""
    if data.kind == "top-label":
        data, test = (
            replace(rows, design=replace(rows.design, labels=_outcomes(rows)))
            for rows in (data, test)
        )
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


def _without(test: Predictions, is_shared: Array, reason: str) -> Predictions:
    """The other test rows, with a note of how many were left out."""
    if not is_shared.any():
        return test
    shared = _observed(test, is_shared)
    if _leaves_too_few(test, is_shared):
        raise CalibrationError(
            f"Of {counted(test.rows, 'test row')}, {shared:,} are rows of the fit file, which "
            "leaves too few to measure on.",
            "Give other rows, or leave out {} to hold out part of the fit file.",
            "test",
        )
    rest = at_shares_of(take(test, np.flatnonzero(~is_shared)), test)
    return replace(rest, repairs=(*rest.repairs, f"{counted(shared)} left out, {reason}."))


def _leaves_too_few(test: Predictions, is_shared: Array) -> bool:
    return _observed(test, ~is_shared) < min(ENOUGH_ROWS, test.rows / 2)


def _observed(data: Predictions, is_chosen: Array) -> int:
    return int(is_chosen.sum() if data.counts is None else data.counts[is_chosen].sum())
