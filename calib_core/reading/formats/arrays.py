"""NumPy's .npy and .npz. Arrays view the bytes that were read, so they are held once."""

import io
import math
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ...util import Array, CalibrationError
from .. import limits, words
from ..nested import from_values
from ..table import Table, table_of
from .json_text import class_names

PICKLE_RECIPE = (
    "Pickles and PyTorch files are not opened, because they can run code. Save arrays instead:\n"
    "    import numpy as np\n"
    '    np.savez("predictions.npz", scores=np.asarray(scores), labels=np.asarray(labels))'
)


def read_npy(content: bytes) -> Table:
    array = _array(content)
    if array is None:
        raise CalibrationError(f"The array holds Python objects. {PICKLE_RECIPE}")
    return _from_arrays({"": array})


def read_npz(archive: zipfile.ZipFile) -> Table:
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    limits.require_shape(1, len(members))
    arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in members}
    readable = {name: array for name, array in arrays.items() if array is not None}
    for name in arrays.keys() - readable.keys():
        if len(readable) < 2 or words.is_plain(name) or words.lists_classes(name):
            raise CalibrationError(
                f'"{name}" holds Python objects; save text with .astype(str). {PICKLE_RECIPE}'
            )
    return _from_arrays(readable)


def _array(content: bytes) -> Array | None:
    """None for a pickled array."""
    stream = io.BytesIO(content)
    is_first = npy.read_magic(stream)[0] == 1
    read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
    shape, is_fortran, dtype = read_header(stream)
    if dtype.hasobject:
        return None
    limits.require_within(math.prod(max(size, 1) for size in shape), limits.MAX_CELLS, "cells")
    flat = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
    if dtype.names:  # NumPy's public header readers garble the UTF-8 field names of format 3.0
        return npy.read_array(io.BytesIO(content), allow_pickle=False)
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _from_arrays(arrays: dict[str, Array]) -> Table:
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    rows = max(map(len, arrays.values()), default=0)
    kept = {name: array for name, array in arrays.items() if len(array) == rows}
    shorter = {name: array for name, array in arrays.items() if name not in kept}
    written = [
        column for name, array in kept.items() for column in _columns(name, array, len(kept) == 1)
    ]
    return table_of(written, keys=class_names(shorter, rows, list(kept)))


def _columns(name: str, array: Array, is_alone: bool) -> list[tuple[str, Any]]:
    if array.dtype.names:
        return [part for key in array.dtype.names for part in _columns(key, array[key], False)]
    array = array.reshape(len(array), *(size for size in array.shape[1:] if size != 1))
    if array.ndim > 2 or 0 in array.shape[1:] or array.dtype.kind not in "biufUS":
        if not is_alone:
            return []
        raise CalibrationError(
            f"The array has shape {array.shape} and type {array.dtype}. Save real numbers with "
            "one row per prediction: one score, or one per class."
        )
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.dtype.itemsize < 4 else np.float64)
    if array.ndim == 1:
        text = array.dtype.kind == "S"
        values = np.char.decode(array, "utf-8", "replace") if text else array
        return [(name, from_values(values.tolist() if values.dtype.kind == "U" else values))]
    if array.dtype.kind in "US" or (is_alone and _has_label_column(array)):
        limits.require_shape(*array.shape)
        return [part for column in array.T for part in _columns("", column, False)]
    return [(name, array)]


def _has_label_column(array: Array) -> bool:
    """Whether whole numbers stand beside the scores, as np.column_stack leaves them."""
    sample = array[:: max(1, len(array) // 500)].astype(np.float64)
    whole = (sample == np.floor(sample)).all(axis=0)
    if not whole.size or whole.all() or not (whole[0] or whole[-1]):
        return False
    return not np.allclose(sample.sum(axis=1), 1, atol=0.05)
