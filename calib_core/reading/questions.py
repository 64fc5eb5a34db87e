"""The ways in which the reader stops to ask."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..data import in_natural_order
from ..util import CalibrationError, Setting, listed

MAX_CHOICES = 4


class NoLabelsError(CalibrationError):
    """The scores were found, and only the true labels are missing."""


class SeveralModelsError(CalibrationError):
    """The file holds the scores of several models. `model=` takes any of `names`."""

    names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the score columns of all of them, unless their rows are stacked


def no_labels(remarks: Sequence[str] = (), candidates: Sequence[str] = ()) -> NoLabelsError:
    """`remarks` say why no column was taken for labels. The `candidates` may hold them even so."""
    cause = "; ".join(["The file has no true labels", *remarks])
    if 0 < len(candidates) <= MAX_CHOICES:
        answers = [Setting("label", name) for name in candidates]
        fix = f"Add a column of true labels, give a {{}}, or set {either(answers)}."
        return NoLabelsError(f"{cause}.", fix, "labels_file", *answers)
    fix = "Add a column of true labels, name it with {}, or give a {}."
    return NoLabelsError(f"{cause}.", fix, "label", "labels_file")


def class_mismatch(expected: Sequence[str], found: Sequence[str]) -> CalibrationError:
    return CalibrationError(
        f"The classes do not match: expected {listed(expected)}, but found "
        f"{listed(in_natural_order(found))}. Use predictions of the same model, with the same "
        "class names."
    )


def which_column(cause: str, *settings: str) -> CalibrationError:
    """A question that is answered by naming a column for each of these settings.

    It is for when the reader has no column to suggest. Otherwise `choices` gives the answers.
    """
    blanks = " and ".join(["{}"] * len(settings))
    fix = f"Name the right {'columns' if len(settings) > 1 else 'one'} with {blanks}."
    return CalibrationError(cause, fix, *settings)


def choices(setting: str, values: Iterable[Any]) -> tuple[Any, ...]:
    """The `fix` and settings of a question with one answer per value."""
    settings = [Setting(setting, value) for value in values]
    if len(settings) == 1:
        return "Set {}.", *settings
    if len(settings) > MAX_CHOICES:
        return "Choose one with {}.", Setting(setting)
    return f"Choose one: {either(settings)}.", *settings


def either(answers: Sequence[Setting]) -> str:
    """A blank in a `fix` for each answer."""
    return " or ".join(["{}"] * len(answers))


def several_models(cause: str, names: Sequence[str], other: Setting) -> SeveralModelsError:
    """`other` is the way out if they are not several models."""
    fix, *settings = choices("model", names)
    fix += " To compare them, use {}. If they are not several models, set {}."
    error = SeveralModelsError(f"{cause}: {listed(names)}.", fix, *settings, "models", other)
    error.names = tuple(names)
    return error
