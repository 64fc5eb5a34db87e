"""Errors and notes: a cause, and the settings that fix it.

The core knows a setting by its Python keyword. Each front end spells it in its own terms.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

from .wording import listed


@dataclass(frozen=True)
class Setting:
    """A keyword, with the value to give it if the message suggests one."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        if self.name == "models":  # in Python it is a call, not a keyword
            return "read_models and compare_models"
        value = "" if self.value is None else repr(self.value)
        if self.name.startswith("test_") and self.name != "test_size":
            return f"{self.name.removeprefix('test_')}={value} on reading the test file"
        return f"{self.name}={value}"


class Note(str):
    """A message, worded for Python. Users' text goes in `cause` or a setting, never in `fix`.

    >>> Note('"n" may be a count.', "If so, set {}.", Setting("count", "n"))
    '"n" may be a count. If so, set count=\\'n\\'.'
    """

    cause: str
    fix: str
    settings: tuple[Setting, ...]

    def __new__(cls, cause: str, fix: str = "", *settings: Setting | str) -> Self:
        if isinstance(cause, Note) and not fix:
            return cls(cause.cause, cause.fix, *cause.settings)
        named = tuple(Setting(each) if isinstance(each, str) else each for each in settings)
        note = super().__new__(cls, f"{cause} {fix.format(*named)}".strip())
        note.cause, note.fix, note.settings = str(cause), fix, named
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.cause, self.fix, *self.settings

    def after(self, lead: str) -> "Note":
        """The same note behind some opening words, such as a file's name."""
        return Note(lead + self.cause, self.fix, *self.settings)


class CalibrationError(ValueError):
    """Bad input. The message names the cause and the way out."""

    def __init__(self, cause: str, fix: str = "", *settings: Setting | str) -> None:
        self.note = Note(cause, fix, *settings)
        super().__init__(self.note)


def worded(message: str | CalibrationError, spell: Callable[[Setting], str]) -> str:
    """The message with each setting as `spell` names it: a flag, or a control."""
    note = message.note if isinstance(message, CalibrationError) else Note(message)
    return f"{note.cause} {note.fix.format(*map(spell, note.settings))}".strip()


def require_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise CalibrationError(f'Unknown {what} "{value}". Choose from {listed(choices, 20)}.')


def require_whole(what: str, value: object, low: int, high: int) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or not low <= value <= high:  # type: ignore[operator]
        raise CalibrationError(
            f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}."
        )
