"""Open a source, unpack it, and tell its format from its first bytes."""

import bz2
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
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..util import CalibrationError, listed
from . import limits
from .formats import arff, arrays, delimited, frames, json_text, workbook
from .formats.text import Opener, Text, open_text
from .table import Table, table_of

HEAD_BYTES = 1 << 16
LARGE_BYTES = 32 << 20  # from here, scores in text are parsed at once, which saves memory
_PACKED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": partial(pa.CompressedInputStream, compression="zstd"),
}
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p0\n|c(numpy|copy_reg|pandas)[\w.]*\n")
_ZIP, _PARQUET, _NPY, _XLS = b"PK\x03\x04", b"PAR1", b"\x93NUMPY", b"\xd0\xcf\x11\xe0"
# What the libraries behind the formats raise for a damaged file.
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    OverflowError,
    SyntaxError,
    TypeError,
    RuntimeError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    csv.Error,
    struct.error,
    tokenize.TokenError,
)


def read_table(
    source: Any, name: str | None = None, *, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """Parse a path, bytes, a binary file object or a DataFrame. `name` is for messages."""
    if isinstance(source, Table):
        return source
    is_path = isinstance(source, str | os.PathLike)
    with _explained(name or (str(source) if is_path else None)), ExitStack() as files:
        if isinstance(source, pd.DataFrame | pd.Series):
            return frames.from_frame(pd.DataFrame(source))
        if is_path and Path(source).is_file():
            limits.require_within(Path(source).stat().st_size, limits.MAX_BYTES, "bytes")
            return _parse(lambda: files.enter_context(Path(source).open("rb")), encoding, sheet)
        content = _content(files.enter_context(Path(source).open("rb")) if is_path else source)
        return _parse(partial(io.BytesIO, content), encoding, sheet)


@contextmanager
def _explained(name: str | None) -> Iterator[None]:
    """Turn a library's complaint about a file into a CalibrationError."""
    lead = f'Cannot read "{name[:200]}"' if name else "Cannot read the file"
    try:
        yield
    except CalibrationError:
        raise
    except UnicodeError as error:
        raise CalibrationError(f"{lead}: {error}.", "If it is text, set {}.", "encoding") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            problem = f"{error.strerror}. Give the path of one file."
        else:
            detail = str(error)[:120].strip()
            problem = f"it is damaged or cut short ({detail}). Save or download it again."
        raise CalibrationError(f"{lead}: {problem}") from None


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
    limits.require_within(len(source), limits.MAX_BYTES, "bytes")
    return source.encode() if isinstance(source, str) else bytes(source)


def _unpacking(start: Opener) -> Opener | None:
    """None if the content is not compressed."""
    head = start().read(8)
    unpack = next((_PACKED[mark] for mark in _PACKED if re.match(mark, head)), None)
    return (lambda: unpack(start())) if unpack else None


def _unpacked(start: Opener) -> bytes:
    """Large contents are measured first, with nothing kept, since they may be past the limit."""
    stream, size = start(), 0
    first = chunk = stream.read(1 << 27)
    while chunk:
        size += len(chunk)
        limits.require_within(size, limits.MAX_BYTES, "bytes unpacked")
        chunk = stream.read(1 << 22)
    return first if size == len(first) else start().read(size)


def _parse(start: Opener, encoding: str | None, sheet: str | None, layers: int = 0) -> Table:
    limits.require_within(layers, limits.MAX_LAYERS, "layers of compression")
    head = start().read(HEAD_BYTES)
    if inner := _unpacking(start):
        return _parse(partial(io.BytesIO, _unpacked(inner)), encoding, sheet, layers + 1)
    if head.startswith(_ZIP):
        return _parse_archive(start, encoding, sheet, layers)
    if _PICKLE.match(head):
        raise CalibrationError(arrays.PICKLE_RECIPE)
    if head.startswith(_PARQUET):
        return frames.read_parquet(start())
    if head.startswith(_NPY):
        return arrays.read_npy(start())
    if head.startswith(_XLS):
        return workbook.read_workbook(start(), sheet)
    return _parse_text(start, encoding)


def _parse_archive(start: Opener, encoding: str | None, sheet: str | None, layers: int) -> Table:
    """A workbook and a .npz are zip archives too."""
    archive = zipfile.ZipFile(start())
    names = _members(archive)
    if any(name.startswith("xl/") for name in names):
        workbook.require_modest(archive)
        return workbook.read_workbook(start(), sheet)
    if any(name.endswith(".npy") for name in names):
        return arrays.read_npz(archive)
    if len(names) != 1:
        raise CalibrationError(
            f"The archive holds {listed(names) or 'nothing'}. Give one file of predictions, such "
            "as CSV or xlsx."
        )
    return _parse(partial(io.BytesIO, archive.read(names[0])), encoding, sheet, layers + 1)


def _members(archive: zipfile.ZipFile) -> list[str]:
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if any(name.endswith(".pkl") for name in names):
        raise CalibrationError(arrays.PICKLE_RECIPE)
    size = sum(member.file_size for member in archive.infolist())
    limits.require_within(size, limits.MAX_BYTES, "bytes unpacked")
    return names


def _whole_reader(text: Text) -> Callable[[str], Table] | None:
    """None for delimited text, which is read a block at a time."""
    head = text.open().read(HEAD_BYTES)
    if json_text.is_json(head):
        return json_text.read_json
    return arff.read_arff if arff.is_arff(head) else None


def _parse_text(start: Opener, encoding: str | None) -> Table:
    text = open_text(start, encoding)
    if read := _whole_reader(text):
        return text.noted(read(text.open().read()))
    shape = delimited.shape_of(text.open())
    is_large = start().seek(0, os.SEEK_END) > LARGE_BYTES
    return text.noted(delimited.read_delimited(text.open(), shape, is_large))


def read_batches(
    path: Path, *, encoding: str | None = None, sheet: str | None = None
) -> Iterator[tuple[Table, float]]:
    """A file in parts, each with the share read so far. Only text and Parquet have many parts."""
    is_empty = True
    with _explained(str(path)), ExitStack() as files:
        for part in _streamed(path, encoding, files) if path.is_file() else ():
            is_empty = False
            yield part
    if is_empty:
        yield read_table(path, encoding=encoding, sheet=sheet), 1


def _streamed(path: Path, encoding: str | None, files: ExitStack) -> Iterator[tuple[Table, float]]:
    """Nothing for a format that cannot be streamed."""
    opened: list[IO[bytes]] = []

    def raw() -> IO[bytes]:
        opened.append(files.enter_context(path.open("rb")))
        return opened[-1]

    if raw().read(4) == _PARQUET:
        yield from frames.parquet_batches(raw())
        return
    start = _unpacking(raw) or raw
    head = start().read(HEAD_BYTES)
    if head.startswith((_ZIP, _PARQUET, _NPY, _XLS)) or _PICKLE.match(head) or _unpacking(start):
        return
    text = open_text(start, encoding)
    if not _whole_reader(text):
        shape = delimited.shape_of(text.open())
        for data, lines, _ in delimited.blocks(text.open(), shape, {}):
            table = table_of(zip(shape.headers, data.columns, strict=True), lines)
            yield text.noted(table), opened[-1].tell() / path.stat().st_size
