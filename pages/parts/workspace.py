"""Everything large that belongs to one browser tab. It is released when the tab closes."""

import ctypes
import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import streamlit as st

from calib_core import CalibrationError, Predictions
from calib_core.examples import EXAMPLES, Example
from calib_core.reading import Hints, Table, interpret, read_table

if TYPE_CHECKING:
    from .study import Study

_serials = count()


@dataclass(frozen=True, eq=False)
class Upload:
    """A parsed file, kept so that it can be read another way without uploading it again."""

    name: str
    table: Table
    labels: Table | None = None
    hints: Hints = field(default_factory=Hints)


@dataclass(frozen=True, eq=False)
class Source:
    upload: Upload
    data: Predictions
    example: Example | None = None
    # Identifies the content. Streamlit's caches hash only a sample of it, and confuse large files.
    serial: int = field(default_factory=lambda: next(_serials))


@dataclass(frozen=True, eq=False)
class Inlet:
    """An uploader, until it has handed over a file."""

    take: Callable[[str, bytes], None]
    serial: int = field(default_factory=lambda: next(_serials))


@dataclass(eq=False)
class Workspace:
    own: Source | None = None
    unread: Upload | None = None  # parsed, but waiting for the user to say how to read it
    test: Source | None = None
    unread_test: Upload | None = None
    early_labels: Table | None = None
    problem: tuple[str, str] | None = None
    study: "Study | None" = None
    applying: dict[str, Any] = field(default_factory=dict)
    inlets: dict[str, Inlet] = field(default_factory=dict)
    reading: threading.Lock = field(default_factory=threading.Lock)

    def read(self, upload: Upload) -> None:
        """Make this the user's data. If it cannot be read, all else stays as it is."""
        try:
            source = Source(upload, interpret(upload.table, upload.hints, upload.labels))
        except CalibrationError as error:
            self.unread, self.problem = (
                upload,
                ("Could not read that file", f"{upload.name}: {error}"),
            )
            return
        same_file = self.own is not None and self.own.upload.table is upload.table
        test = self.test.upload if self.test and same_file else None
        self.own, self.test = source, None
        self.dismiss()
        self.end_study()
        if test:
            self.read_test(test, source.data)

    def read_test(self, upload: Upload, like: Predictions) -> None:
        try:
            data = interpret(upload.table, upload.hints, upload.labels, like=like.output)
        except CalibrationError as error:
            self.unread_test = upload
            self.problem = "Could not read the test file", f"{upload.name}: {error}"
        else:
            self.test = Source(upload, data)
            self.dismiss()

    def add_labels(self, labels: Table) -> None:
        """Give labels to the file that waits for them, or keep them for the next upload."""
        upload = self.unread or (self.own.upload if self.own and self.own.upload.labels else None)
        if upload is None:
            self.early_labels = labels
        else:
            self.read(replace(upload, labels=labels, hints=replace(upload.hints, label=None)))

    def dismiss(self) -> None:
        self.unread = self.unread_test = self.early_labels = self.problem = None

    def end_study(self) -> None:
        if self.study:
            self.study.jobs.close()
        self.study = None
        release_memory_soon()

    def close(self) -> None:
        self.own = self.test = None
        self.applying.clear()
        self.dismiss()
        self.end_study()


@st.cache_resource(scope="session", on_release=Workspace.close, show_spinner=False)
def workspace() -> Workspace:
    return Workspace()


@cache
def example(name: str) -> Source:
    upload = Upload(EXAMPLES[name].file.name, read_table(EXAMPLES[name].file))
    return Source(upload, interpret(upload.table), EXAMPLES[name])


def release_memory_soon() -> None:
    """Hand freed memory back to the system, once the page has been drawn."""

    def release() -> None:
        gc.collect()
        pa.default_memory_pool().release_unused()
        with suppress(OSError, AttributeError, TypeError):  # only glibc has this, or needs it
            ctypes.CDLL(None).malloc_trim(0)

    timer = threading.Timer(2, release)
    timer.daemon = True
    timer.start()
