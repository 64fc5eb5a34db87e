"""Bytes as text, in the encoding that the user names or that chardet finds."""

import codecs
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import IO

from ...util import CalibrationError, Note
from ..table import Table

Opener = Callable[[], IO[bytes]]  # each call starts again at the first byte

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Text:
    """A text file with its encoding."""

    start: Opener
    encoding: str
    notes: tuple[Note, ...] = ()

    def open(self) -> IO[str]:
        """Bytes that do not decode are spelled out, so that different cells stay different."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return io.TextIOWrapper(self.start(), encoding, "backslashreplace", newline="")

    def noted(self, table: Table) -> Table:
        return replace(table, encoding=self.encoding, notes=(*self.notes, *table.notes))


def open_text(start: Opener, encoding: str | None) -> Text:
    if encoding:
        return Text(start, _codec(encoding))
    sample = _telling_bytes(start())
    encoding = _detect(sample) if sample else "utf-8"
    if encoding.startswith("utf-8"):
        return Text(start, "utf-8")
    note = Note(
        f"The text was read as {encoding}.", "If any letters look wrong, set {}.", "encoding"
    )
    return Text(start, encoding, (note,))


def _telling_bytes(stream: IO[bytes]) -> bytes:
    """What chardet is shown: the first cells that are not ASCII, which may come late in the file.

    Digits and repeats are left out, as they would drown the few words that tell.
    """
    while chunk := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES):
        if b"\0" in chunk[:2000] or chunk.startswith(b"%PDF"):  # UTF-16, or no text at all
            return chunk
        if not chunk.isascii():
            distinct_cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", chunk))
            return b" ".join(cell for cell in distinct_cells if not cell.isascii())
    return b""


def _detect(sample: bytes) -> str:
    import chardet  # slow to import, and most files are ASCII

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)
    if found["encoding"] is None:
        raise CalibrationError(
            "This is not a table in a format that can be read.",
            "Save the predictions as CSV, Parquet, JSON, xlsx or .npz; if it is text, set {}.",
            "encoding",
        )
    return found["encoding"]


def _codec(name: str) -> str:
    """Python's own name for an encoding that a user gave."""
    try:
        "a".encode(name).decode(name, "backslashreplace")
    except (LookupError, ValueError, TypeError):
        fix = "For {}, give a name such as utf-8 or cp1252."
        raise CalibrationError(f'Unknown encoding "{name}".', fix, "encoding") from None
    return codecs.lookup(name).name
