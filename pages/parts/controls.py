"""The names that the core's settings have on screen."""

from dataclasses import fields

from calib_core.reading import Hints
from calib_core.util import Setting, listed

from .files import LABELS
from .workspace import TEST

OF_TEST = "test_"  # before a reading setting of the test file
READING = {each.name for each in fields(Hints)}
CONTROLS = {
    "label": "True label",
    "scores": "Score",
    "predicted": "Predicted class",
    "positive": "Positive class",
    "group": "Group id",
    "join": "Join id",
    "day_first": "Dates",
    "multilabel": "Multi-label",
    "classes": "Class of each score",
    "clip": "Clip scores",
    "ignore": "Leave out rows with",
    "models": "Models",
    "base_rate": "In production",
    "test": "Test file",
    "folds": "Cross-validate",
    "test_size": "Share held out",
    "npv": "NPV",
    "each_class": "Every class",
    "of_class": "For",
    "columns": "Score columns",
}
WORDS = {("day_first", True): "day first", ("day_first", False): "month first"}


def reading_setting(name: str, slot: str) -> tuple[str, str | None]:
    """The upload that a setting belongs to and its name there, which is None for other settings."""
    own = name.removeprefix(OF_TEST)
    if own.removeprefix(LABELS) not in READING:
        return slot, None
    return slot if own == name else TEST, own


def label_of(name: str) -> str:
    name = name if name in CONTROLS else name.removeprefix(OF_TEST)
    return CONTROLS.get(name) or name.replace("_", " ").capitalize()


def control_name(setting: Setting) -> str:
    return f"“{_with_value(setting)}”"


def button_text(setting: Setting) -> str:
    """A button's label is Markdown, and a value may be the user's text."""
    label, _, value = _with_value(setting).partition(": ")
    fence = "`" * (value.count("`") + 1)
    return f"{label}: {fence} {' '.join(value.split())} {fence}"


def _with_value(setting: Setting) -> str:
    label, value = label_of(setting.name), setting.value
    if value is None:
        return label
    if isinstance(value, bool):
        value = WORDS.get((setting.name.removeprefix(OF_TEST), value), "yes" if value else "no")
    elif isinstance(value, tuple):
        value = listed(value, 4).replace('"', "")
    elif isinstance(value, float):
        value = f"{100 * value:g}%"
    elif value == "":
        value = "none, by position" if setting.name.endswith("join") else "none"
    return f"{label}: {value}"
