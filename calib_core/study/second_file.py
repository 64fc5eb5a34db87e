"""Check a test file against the fit file."""

from dataclasses import replace

from ..data import (
    Predictions,
    at_shares_of,
    grouped_by,
    matched,
    overall_view,
    require_labels,
    why_far_below_chance,
)
from ..methods import why_one_outcome
from ..reading import Hints
from ..util import CalibrationError, Note, Setting
from .leakage import without_fit_rows


def hints_for_test_file(first: Hints) -> Hints:
    """The settings that hold for a test file too. Its columns are found from the fit file's."""
    kept = {name: getattr(first, name) for name in ("ignore", "clip", "day_first", "model")}
    declined = {
        name: "" for name in ("count", "weight", "group", "time") if getattr(first, name) == ""
    }
    return Hints().changed(**kept, **declined)


def checked_test_file(data: Predictions, test: Predictions) -> Predictions:
    """The new test rows in the fit file's class order, with a doubt if they can prove nothing."""
    require_labels(test)
    test = matched(test, data.kind, data.classes, data.scale)
    if data.scale == "score":
        direction = data.model_output.direction
        test = replace(test, model_output=replace(test.model_output, direction=direction))
    test = without_fit_rows(data, _with_groups_of(data, test))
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
    if found := why_one_outcome(test):
        doubt = (
            f"The test file is no sample of future rows, as {found}. Give rows of every outcome."
        )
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
