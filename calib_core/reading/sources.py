"""Open a source, unpack it, and tell its format from its first bytes."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import os
import re
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..util import CalibrationError, listed
from . import limits
from .formats import arff, arrays, delimited, frames, json_text, workbook
from .formats.encoding import encoding_of
from .table import Table, from_arrow

HEAD_BYTES = 1 << 16
_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p0\n|c(numpy|copy_reg|pandas)[\w.]*\n")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_BINARY = (b"PK\x03\x04", b"\x93NUMPY", _OLD_WORKBOOK, *_PACKED)
# What the libraries behind the formats raise for a damaged file.
_DAMAGE = (
    *(ValueError, OSError, EOFError, OverflowError, SyntaxError, TypeError, RuntimeError),
    *(pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError, csv.Error),
    *(struct.error, tokenize.TokenError),
)


def read_table(
    source: Any, name: str | None = None, *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """Parse a path, bytes, a binary file object or a DataFrame. `name` is for messages."""
    if isinstance(source, Table):
        return source
    is_path = isinstance(source, str | os.PathLike)
    with explained(name or (str(source) if is_path else None)):
        if isinstance(source, pd.DataFrame | pd.Series):
            return frames.from_frame(pd.DataFrame(source))
        if is_path and Path(source).is_file():
            limits.require_within(Path(source).stat().st_size, limits.MOST_BYTES, "bytes")
        with Path(source).open("rb") if is_path else io.BytesIO(_content(source)) as stream:
            return _parse(stream if stream.seekable() else io.BytesIO(_content(stream)))


@contextmanager
def explained(name: str | None) -> Iterator[None]:
    """Turn a library's complaint about a file into a CalibrationError."""
    subject = f'"{name[:200]}"' if name else "the file"
    try:
        yield
    except CalibrationError:
        raise
    except RecursionError:
        raise CalibrationError(
            f"Cannot read {subject}: it has more than {limits.MOST_NESTING} levels of nesting. "
            "Save one flat record a row."
        ) from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise CalibrationError(
                f"Cannot read {subject}: {error.strerror}. Give the path of one file."
            ) from None
        raise CalibrationError(
            f"Cannot read {subject}: it is damaged or cut short ({str(error)[:120].strip()}). "
            "Save or download it again."
        ) from None


def _content(source: Any) -> bytes:
    if hasattr(source, "getvalue"):
        source = source.getvalue()
    elif hasattr(source, "read"):
        source = source.read()
    if not isinstance(source, bytes | bytearray | memoryview | str):
        raise CalibrationError(
            f"Expected a path, bytes, a file or a DataFrame, not {type(source).__name__}. For "
            "arrays, use Predictions.from_probabilities or Predictions.from_logits."
        )
    limits.require_within(len(source), limits.MOST_BYTES, "bytes")
    return source.encode() if isinstance(source, str) else bytes(source)


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head


def _unpacker(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((unpack for mark, unpack in _PACKED.items() if head.startswith(mark)), None)


def _parse(stream: IO[bytes], layers: int = 0) -> Table:
    limits.require_within(layers, 2, "layers of compression")
    head = _head(stream)
    if unpack := _unpacker(head):
        return _parse(io.BytesIO(_unpacked(unpack(stream))), layers + 1)
    if _PICKLE.match(head):
        raise CalibrationError(arrays.PICKLE_RECIPE)
    if head.startswith(b"PK\x03\x04"):
        return _parse_zip(stream, layers)
    if head.startswith(b"PAR1"):
        return frames.read_parquet(stream)
    if head.startswith(b"\x93NUMPY"):
        return arrays.read_npy(stream.read())
    if head.startswith(_OLD_WORKBOOK):
        return workbook.read_workbook(stream)
    content = stream.read()
    encoding = encoding_of(io.BytesIO(content))
    if encoding != "utf-8":
        content = content.decode(encoding, "replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    if json_text.is_json(content[:HEAD_BYTES]):
        return json_text.read_json(content)
    if arff.is_arff(content[:HEAD_BYTES]):
        return arff.read_arff(content)
    return delimited.read_delimited(content)


def _unpacked(stream: IO[bytes]) -> bytes:
    """Large contents are measured first, with nothing kept, since they may be past the limit."""
    start = chunk = stream.read(1 << 27)
    size = 0
    while chunk:
        size += len(chunk)
        limits.require_within(size, limits.MOST_BYTES, "bytes unpacked")
        chunk = stream.read(1 << 22)
    if size == len(start):
        return start
    stream.seek(0)
    return stream.read(size)


def _parse_zip(stream: IO[bytes], layers: int) -> Table:
    with zipfile.ZipFile(stream) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if any(name.endswith(".pkl") for name in names):
            raise CalibrationError(arrays.PICKLE_RECIPE)
        size = sum(member.file_size for member in archive.infolist())
        limits.require_within(size, limits.MOST_BYTES, "bytes unpacked")
        if any(name.startswith("xl/") for name in names):
            workbook.require_modest(archive)
            stream.seek(0)
            return workbook.read_workbook(stream)
        if any(name.endswith(".npy") for name in names):
            return arrays.read_npz(archive)
        if len(names) != 1:
            raise CalibrationError(
                f"The archive holds {listed(names) or 'nothing'}. Give one file of predictions, "
                "such as CSV or xlsx."
            )
        return _parse(io.BytesIO(archive.read(names[0])), layers + 1)


def is_typed(path: Path) -> bool:
    """Whether a file's format tells numbers from text."""
    with explained(str(path)), path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    return head.startswith((b"PAR1", b"\x93NUMPY")) or json_text.is_json(head)


def read_batches(
    path: Path, *, encoding: str | None = None, sheet: str | None = None
) -> Iterator[tuple[Table, float]]:
    """A file in parts, each with the share read so far. Only text and Parquet have many parts."""
    is_empty = True
    with explained(str(path)), ExitStack() as files:
        for data, share in _streamed(path, files) if path.is_file() else ():
            is_empty = False
            yield from_arrow(data), share
    if is_empty:
        yield read_table(path), 1


def _streamed(path: Path, files: ExitStack) -> Iterator[tuple[pa.Table, float]]:
    """Nothing for a format that cannot be streamed."""
    opened: list[IO[bytes]] = []

    def reopen() -> IO[bytes]:
        opened.append(files.enter_context(path.open("rb")))
        unpack = _unpacker(_head(opened[-1]))
        return files.enter_context(unpack(opened[-1])) if unpack else opened[-1]

    head = reopen().read(HEAD_BYTES)
    if head.startswith(b"PAR1"):
        yield from frames.parquet_batches(reopen())
    elif not head.startswith(_BINARY) and not _PICKLE.match(head):
        encoding = encoding_of(reopen())
        text = head.decode(encoding, "replace").lstrip("\ufeff").encode()
        if not json_text.is_json(text) and not arff.is_arff(text):
            dialect = delimited.sniff(delimited.text_of(reopen(), encoding))
            for data in delimited.batches(reopen, encoding, dialect):
                yield data, 1 if opened[-1].closed else opened[-1].tell() / path.stat().st_size
