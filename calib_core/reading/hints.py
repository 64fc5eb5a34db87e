"""Every reading setting, in one record."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, get_args

from ..data import SCALES, Scale, Tokens, checked_levels, class_name
from ..util import CalibrationError, listed, require_choice

TOKENS: tuple[Tokens, ...] = get_args(Tokens)
_CHOICES = {"scale": SCALES, "tokens": TOKENS}
_LISTS = ("scores", "classes", "ignore")
_SWITCHES = ("multilabel", "clip", "day_first", "normalize")


@dataclass(frozen=True)
class Hints:
    """The keywords of `read_predictions`. None leaves a choice to the reader; "" declines it."""

    label: str | tuple[str, ...] | None = None
    scores: tuple[str, ...] | None = None
    predicted: str | None = None
    scale: Scale | None = None
    positive: str | None = None
    count: str | None = None
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    day_first: bool | None = None
    multilabel: bool | None = None
    classes: tuple[str, ...] | None = None
    clip: bool | None = None
    ignore: tuple[str, ...] | None = None
    join: str | None = None
    model: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    levels: tuple[str, ...] | None = None
    normalize: bool | None = None
    tokens: Tokens | None = None

    def changed(self, **settings: Any) -> "Hints":
        """With these settings, given as users give them: a list or one name, a number or text."""
        if unknown := settings.keys() - {field.name for field in fields(self)}:
            raise CalibrationError(f"There is no setting {listed(sorted(unknown))}. Leave it out.")
        return replace(self, **{name: _plain(name, value) for name, value in settings.items()})


NO_HINTS = Hints()


def _plain(setting: str, value: Any) -> Any:
    if value is None:
        return None
    if setting in _SWITCHES:
        return bool(value)
    if setting in _CHOICES:
        require_choice(setting, value, _CHOICES[setting])
        return value
    if setting == "levels":
        return checked_levels(list(names)) if (names := score_names(value)) else None
    if setting in _LISTS:
        return score_names(value)
    if setting == "label" and (names := score_names(value)):
        return names if len(names) > 1 else names[0]
    return class_name(value)


def score_names(names: Any) -> tuple[str, ...] | None:
    """One name or several, as a tuple."""
    if names is None:
        return None
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return tuple(map(class_name, names if several else [names])) or None
