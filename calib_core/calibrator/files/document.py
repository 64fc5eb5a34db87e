"""The file as JSON: its text, and the errors for one that is damaged."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from ...data import MAX_ROWS
from ...util import Array, CalibrationError

Document: TypeAlias = dict[str, Any]

FORMAT = "calib-calibrator"
VERSIONS = (1, 2, 3)
LOWEST_LOG = -1000  # stands in for log(0), as JSON has no infinity

_STRING_OR_NUMBER_LIST = re.compile(r'"(?:[^"\\]|\\.)*"|\[[-+.,\deE\s]+\]')


def as_text(document: Document) -> str:
    """Indented JSON, with each list of numbers on one line."""
    text = json.dumps(
        document, indent=2, ensure_ascii=False, allow_nan=False, default=lambda a: a.tolist()
    )
    return _STRING_OR_NUMBER_LIST.sub(_on_one_line, text) + "\n"


def _on_one_line(match: re.Match[str]) -> str:
    text = match.group()
    if text.startswith('"'):  # matched only so that brackets inside it are left alone
        return text
    return "[" + " ".join(text[1:-1].split()) + "]"


def parsed(text: str | bytes) -> Document:
    """The JSON object of a calibrator file in a version that this release reads."""
    try:
        document = json.loads(text, parse_int=_whole_number)
        # What could not be saved again is refused now: NaN, infinity, half a Unicode pair.
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
    except OverflowError:
        raise damaged("it holds a number that is too large") from None
    except (ValueError, RecursionError):
        if FORMAT in str(text[:200]):
            raise damaged("it is not complete JSON") from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise CalibrationError(
            "This is not a calibrator file. Use the JSON from the Export page or from calib fit."
        )
    version = document.get("version")
    if isinstance(version, int) and version > VERSIONS[-1]:
        raise CalibrationError(
            f"This calibrator file has format version {version}, from a later release; this one "
            f"reads up to version {VERSIONS[-1]}. Upgrade to open it."
        )
    require(version in VERSIONS, "version")
    return document


def _whole_number(digits: str) -> int:
    """JSON allows any number of digits, but every later step needs a float to hold it."""
    if np.isinf(float(digits)):
        raise OverflowError
    return int(digits)


def damaged(cause: str) -> CalibrationError:
    return CalibrationError(
        f"This calibrator file is damaged: {cause}. Download or save it again, unedited."
    )


def require(holds: object, entry: str) -> None:
    if not holds:
        raise damaged(f'"{entry}" is not valid')


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Turn what a wrong entry raises while it is read into a message."""
    try:
        yield
    except KeyError as error:
        raise damaged(f"{error} is missing") from None
    except CalibrationError:
        raise
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError):
        raise damaged("an entry has the wrong name or type") from None


def named(part: object, names: tuple[str, ...]) -> Document:
    """These attributes as entries."""
    return {name: getattr(part, name) for name in names}


def read_texts(values: Any, entry: str) -> tuple[str, ...]:
    require(isinstance(values, list) and all(isinstance(value, str) for value in values), entry)
    return tuple(values)


def read_numbers(values: Any, entry: str) -> Array:
    numbers = np.array(values, np.float64)
    require(np.isfinite(numbers).all(), entry)
    return numbers


def is_count(value: Any) -> bool:
    return isinstance(value, int) and 0 <= value <= MAX_ROWS


def is_rising(numbers: Array) -> bool:
    return numbers.ndim == 1 and bool((np.diff(numbers) > 0).all())
