"""Bytes as text. All that is not UTF-8 is left to chardet."""

import codecs
import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import IO

from ...util import CalibrationError, Note
from ..table import Table

Opener = Callable[[], IO[bytes]]  # each call starts again at the first byte

CHUNK_BYTES = 1 << 20


class Text:
    """A text file, in the encoding that was given or else in the one that it seems to have."""

    def __init__(self, start: Opener, given: str | None) -> None:
        self.start, self.encoding = start, _codec(given) if given else _encoding_of(start())
        cause, fix = f"The text was read as {self.encoding}.", "If any letters look wrong, set {}."
        self.notes = () if given or self.encoding == "utf-8" else (Note(cause, fix, "encoding"),)

    def open(self) -> IO[str]:
        """Bytes that do not decode are spelled out, so that different cells stay different."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return io.TextIOWrapper(self.start(), encoding, "backslashreplace", newline="")

    def noted(self, table: Table) -> Table:
        return replace(table, encoding=self.encoding, notes=(*self.notes, *table.notes))


def _encoding_of(stream: IO[bytes]) -> str:
    """Reads the stream through, as the first accent may come late."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    chunk = stream.read(CHUNK_BYTES)
    if b"\0" in chunk[:2000] or chunk.startswith(b"%PDF"):  # valid UTF-8, perhaps, but no text
        return _detected(chunk)
    while chunk:
        try:
            if not chunk.isascii() or decoder.getstate()[0]:
                decoder.decode(chunk)
        except UnicodeDecodeError:
            # Digits and repeats would drown the few words that tell.
            texts = dict.fromkeys(re.split(rb"[,;\t\r\n]", chunk))
            return _detected(b" ".join(text for text in texts if not text.isascii()))
        chunk = stream.read(CHUNK_BYTES)
    return "utf-8"


def _detected(sample: bytes) -> str:
    import chardet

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
