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
    "levels": "Levels, lowest first",
    "normalize": "Rescale to sum to 1",
    "tokens": "Token scores",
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
    "by": "Calibrate by",
    "npv": "NPV",
    "fpr": "False-positive rate",
    "fbeta": "Best F1",
    "each_class": "For: (each class)",
    "each_segment": "In each",
    "of_class": "For",
    "columns": "Score columns",
}
# Values that have words of their own. "" declines a column that the reader would use.
VALUES: dict[str, dict[object, str]] = {
    "day_first": {True: "day first", False: "month first"},
    "scale": {"score": "plain score"},
    "tokens": {"first": "first token", "mean": "mean of tokens", "sum": "sum of tokens"},
    "join": {"": "none, by position"},
    "model": {"": "all rows as one"},
}
NOT_SHARES = ("fbeta",)  # any other setting's fraction is shown as a percentage


def reading_setting(name: str, slot: str) -> tuple[str, str | None]:
    """The upload that a setting belongs to and its name there, which is None for other settings."""
    own_name = name.removeprefix(OF_TEST)
    if own_name.removeprefix(LABELS) not in READING:
        return slot, None
    if name.startswith(OF_TEST):
        return TEST, own_name
    return slot, own_name


def label_of(name: str) -> str:
    """The label of a setting's control."""
    if name not in CONTROLS:
        name = name.removeprefix(OF_TEST)
    return CONTROLS.get(name) or name.replace("_", " ").capitalize()


def value_text(name: str, value: object) -> str:
    """A setting's value, as its control shows it."""
    if isinstance(value, tuple | list):
        return listed(value, 4).replace('"', "")
    if isinstance(value, float) and name not in NOT_SHARES:
        return f"{100 * value:g}%"
    own_words = VALUES.get(name.removeprefix(OF_TEST), {})
    if value in own_words:
        return own_words[value]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) or "none"


def control_name(setting: Setting) -> str:
    """How a message refers to a setting."""
    label = label_of(setting.name)
    if setting.value is None:
        return f"“{label}”"
    return f"“{label}: {value_text(setting.name, setting.value)}”"


def button_text(setting: Setting) -> str:
    label = label_of(setting.name)
    if setting.value is None:
        return label
    return f"{label}: {literal(value_text(setting.name, setting.value))}"


def literal(words: str) -> str:
    """Users' text for a widget's label, which is Markdown."""
    fence = "`" * (words.count("`") + 1)
    return f"{fence} {' '.join(words.split())} {fence}"
