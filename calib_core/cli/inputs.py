"""Turn flags into what the workflow takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..data import Predictions
from ..reading import Hints, read_predictions, read_table, read_test_file
from ..study import hints_for_test_file
from ..util import CalibrationError, Note, Setting, require_writable
from .flags import READING_KEYWORDS, Flags


def reading_settings(flags: Flags, prefix: str = "") -> dict[str, Any]:
    given = {name: flags.get(prefix + name) for name in READING_KEYWORDS}
    return {name: value for name, value in given.items() if value is not None}


def hints_of(flags: Flags) -> Hints:
    settings = reading_settings(flags)
    settings.pop("labels_file", None)
    return Hints().changed(**settings)


def read_data(flags: Flags) -> Predictions:
    return at_base_rate(read_predictions(flags["file"], **reading_settings(flags)), flags)


def at_base_rate(data: Predictions, flags: Flags) -> Predictions:
    return data if flags["base_rate"] is None else data.at_base_rate(flags["base_rate"])


def read_test(flags: Flags, data: Predictions) -> Predictions | None:
    settings = reading_settings(flags, "test_")
    if flags["test"] is None:
        if settings:
            raise CalibrationError("There is no test file.", "Give one with {}.", "test")
        return None
    labels_file = settings.pop("labels_file", None)
    hints = hints_for_test_file(hints_of(flags)).changed(**settings)
    with _about_test_file(flags["test"]):
        table = read_table(flags["test"], encoding=hints.encoding, sheet=hints.sheet)
        test = read_test_file(
            table, data.model_output, hints, labels_file and read_table(labels_file)
        )
    return at_base_rate(test, flags)


@contextmanager
def _about_test_file(path: Path) -> Iterator[None]:
    try:
        yield
    except CalibrationError as error:
        raise CalibrationError(_for_test_file(error.note).after(f'In "{path}": ')) from None


def _for_test_file(note: Note) -> Note:
    twins = (
        Setting(f"test_{each.name}", each.value) if each.name in READING_KEYWORDS else each
        for each in note.settings
    )
    return Note(note.cause, note.fix, *twins)


def check_outputs(flags: Flags, *names: str) -> None:
    """Before any work: each output can be written, and would replace no other file of the call."""
    for name in names:
        if (output := flags[name]) is None:
            continue
        for other, path in flags.items():
            if other != name and isinstance(path, Path) and _same_file(output, path):
                raise CalibrationError(f'The output would replace "{path}". Name another file.')
        require_writable(output)


def _same_file(first: Path, second: Path) -> bool:
    both_exist = first.exists() and second.exists()
    return first.samefile(second) if both_exist else first.resolve() == second.resolve()
