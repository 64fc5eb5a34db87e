"""Every reading setting, in one record."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..data import SCALES, Scale, class_name
from ..util import require_choice

_SCALE_NAMES = {
    **dict.fromkeys(("probabilities", "prob", "probs"), "probability"),
    **dict.fromkeys(("logits", "log-odds"), "logit"),
    **dict.fromkeys(("log-probabilities", "logprob", "logprobs"), "log-probability"),
    **dict.fromkeys(("percents", "percentage", "percentages"), "percent"),
}
_LISTS = ("scores", "classes", "ignore")
_SWITCHES = ("multilabel", "clip", "day_first")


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

    def changed(self, **settings: Any) -> "Hints":
        """With these settings, given as users give them: a list or one name, a number or text."""
        return replace(self, **{name: _plain(name, value) for name, value in settings.items()})


NO_HINTS = Hints()


def _plain(setting: str, value: Any) -> Any:
    if value is None:
        return None
    if setting in _SWITCHES:
        return bool(value)
    if setting == "scale":
        return _scale_named(value)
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


def _scale_named(name: str) -> str:
    plain = str(name).strip().lower().replace("_", "-").replace(" ", "-")
    plain = _SCALE_NAMES.get(plain, plain)
    require_choice("scale", plain, SCALES)
    return plain
