"""The names that the core's settings have on screen."""

from dataclasses import fields

from calib_core.reading import Hints
from calib_core.util import Setting, listed

from .files import LABELS, OF_TEST
from .workspace import TEST

READING = {each.name for each in fields(Hints)} | {"models"}
CONTROLS = {
    "label": "True label",
    "scores": "Scores",
    "predicted": "Predicted class",
    "positive": "Positive class",
    "group": "Group id",
    "join": "Join id",
    "day_first": "Dates",
    "multilabel": "Multi-label",
    "classes": "Class of each score",
    "clip": "Clip scores",
    "ignore": "Leave out rows with",
    "models": "Compare as models",
    "base_rate": "Share in production",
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
    label, _, value = _with_value(setting).partition(": ")
    return f"{label}: {literal(value)}" if value else label


def literal(words: str) -> str:
    """Users' text for a widget's label, which is Markdown."""
    fence = "`" * (words.count("`") + 1)
    return f"{fence} {' '.join(words.split())} {fence}"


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
