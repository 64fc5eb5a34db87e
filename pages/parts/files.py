"""An uploaded file, with the settings that say how to read it."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

from calib_core import CalibrationError
from calib_core.calibrator import FORMAT
from calib_core.reading import Hints, Table, read_table
from calib_core.util import Note, Setting

# Larger files are kept only as tables, so they cannot be parsed again in another encoding.
MAX_RAW_BYTES = 64 << 20
# The slots of the sidebar's uploads. Each further model's slot starts with the last.
FIT, TEST, MODEL = "fit", "test", "model-"
LABELS, OF_TEST = "labels_", "test_"  # before a setting of the labels file, or of the test file


class File:
    """Bytes, parsed when first needed. Copies of a workspace share one."""

    def __init__(self, name: str, content: bytes, key: str | None = None) -> None:
        self.name = name
        self.content = content
        self.key = key or uuid4().hex  # part of the keys of this file's controls
        self._table: Table | None = None
        self._parsed_with: tuple[str | None, str | None] = None, None  # encoding and sheet
        self._table_bytes = 0
        self._lock = threading.Lock()

    def table(self, encoding: str | None, sheet: str | None) -> Table:
        with self._lock:
            if self._table is None:
                return self._parse(encoding, sheet)
            if self.content and self._parsed_with != (encoding, sheet):
                return self._parse(encoding, sheet)
            return self._table

    def _parse(self, encoding: str | None, sheet: str | None) -> Table:
        table = read_table(self.content, self.name, encoding=encoding, sheet=sheet)
        self._table = table
        self._parsed_with = encoding, sheet
        self._table_bytes = sum(cells.nbytes for _, cells in table.written)
        if len(self.content) > MAX_RAW_BYTES and not table.sheets:
            self.content = b""
        return table

    @property
    def is_calibrator(self) -> bool:
        """Whether it starts as a saved calibrator does."""
        return FORMAT.encode() in self.content[:100]

    @property
    def size(self) -> int:
        """The bytes that it holds in memory."""
        return len(self.content) + self._table_bytes


@dataclass(frozen=True)
class Upload:
    """Equal uploads give equal predictions, so one can stand for its content in a cache.

    Streamlit's own caches hash only a sample of the content, and confuse large files.
    """

    file: File
    hints: Hints = field(default_factory=Hints)
    labels: "Upload | None" = None
    models: bool = False  # the user has said that it holds several

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def table(self) -> Table:
        return self.file.table(self.hints.encoding, self.hints.sheet)

    @property
    def labels_table(self) -> Table | None:
        try:
            return self.labels.table if self.labels else None
        except CalibrationError as error:
            raise CalibrationError(prefixed(error.note, LABELS).after("Labels file: ")) from None

    def changed(self, name: str, value: Any) -> "Upload":
        if self.labels and name.startswith(LABELS):
            return replace(self, labels=self.labels.changed(name.removeprefix(LABELS), value))
        if name == "models":
            return replace(self, models=value)
        # Another sheet has other columns.
        hints = Hints() if name == "sheet" else self.hints
        return replace(self, hints=hints.changed(**{name: value}))

    def with_labels(self, file: File | None) -> "Upload":
        hints = self.hints.changed(label=None, join=None, positive=None)
        return replace(self, hints=hints, labels=Upload(file) if file else None)


def prefixed(note: Note, prefix: str) -> Note:
    """The same note, with its settings marked as those of a second file."""
    settings = (Setting(prefix + each.name, each.value) for each in note.settings)
    return Note(note.cause, note.fix, *settings)
