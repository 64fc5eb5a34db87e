"""NumPy's .npy and .npz."""

import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib.format import read_array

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
READABLE_KINDS = "biufUSM"  # booleans, integers, floats, text and dates


def read_npy(stream: IO[bytes]) -> Table:
    array = _load(stream)
    if array is None:
        raise _unreadable("The array")
    return _from_arrays({"": array})


def read_npz(archive: zipfile.ZipFile) -> Table:
    """An unreadable array, such as pickled ids, is passed over unless it seems to be needed."""
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    limits.require_shape(1, len(members))
    arrays = {name.removesuffix(".npy"): _load(archive.open(name)) for name in members}
    readable = {name: array for name, array in arrays.items() if array is not None}
    for name in arrays.keys() - readable.keys():
        if len(readable) < 2 or words.is_plain(name) or words.lists_classes(name):
            raise _unreadable(f'"{name}"')
    return _from_arrays(readable)


def _load(stream: IO[bytes]) -> Array | None:
    """None for an array that is pickled or incomplete."""
    try:
        array = read_array(stream, allow_pickle=False)
    except ValueError:
        return None
    except MemoryError:
        raise limits.too_large(limits.MAX_CELLS, "cells") from None
    # An array of shape (10**12, 0) takes no memory, but its rows would.
    limits.require_within(max((array.size, *array.shape)), limits.MAX_CELLS, "cells")
    return array


def _unreadable(what: str) -> CalibrationError:
    return CalibrationError(
        f"{what} is cut short, or holds Python objects; save text with .astype(str). "
        + PICKLE_RECIPE
    )


def _from_arrays(arrays: dict[str, Array]) -> Table:
    """The longest arrays are the columns. A shorter one may name the classes."""
    arrays = {name: array for name, array in arrays.items() if array.ndim}
    rows = max(map(len, arrays.values()), default=0)
    longest = {name: array for name, array in arrays.items() if len(array) == rows}
    shorter = {name: array for name, array in arrays.items() if len(array) < rows}
    columns = []
    for name, array in longest.items():
        columns += _columns(name, array, is_alone=len(longest) == 1)
    return table_of(columns, keys=class_names(shorter, rows, list(longest)))


def _columns(name: str, array: Array, *, is_alone: bool = False) -> list[tuple[str, Any]]:
    """An array as (header, cells) pairs. A matrix of numbers is one column of vectors."""
    if array.dtype.names:
        return [column for field in array.dtype.names for column in _columns(field, array[field])]
    row_shape = [size for size in array.shape[1:] if size != 1]
    array = array.reshape(len(array), *row_shape)
    if len(row_shape) > 1 or 0 in row_shape or array.dtype.kind not in READABLE_KINDS:
        if not is_alone:
            return []
        raise CalibrationError(
            f"The array has shape {array.shape} and type {array.dtype}. Save real numbers with "
            "one row per prediction: one score, or one per class."
        )
    array = _in_a_type_of_arrow(array)
    if array.ndim == 1:
        return [(name, from_values(array.tolist() if array.dtype.kind == "U" else array))]
    if array.dtype.kind in "UM" or (is_alone and _has_label_column(array)):
        limits.require_shape(*array.shape)
        return [column for cells in array.T for column in _columns("", cells)]
    return [(name, array)]


def _in_a_type_of_arrow(array: Array) -> Array:
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "S":
        return np.char.decode(array, "utf-8", "replace")
    if kind == "M":
        return array.astype("datetime64[us]")
    if kind == "f":
        return array.astype(np.float32 if size <= 4 else np.float64, copy=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _has_label_column(array: Array) -> bool:
    """Whether whole numbers stand beside the scores, as np.column_stack leaves them."""
    sample = array[:: max(1, len(array) // 500)].astype(np.float64)
    is_whole = (sample == np.floor(sample)).all(axis=0)
    if not is_whole.size or is_whole.all():
        return False
    sums_to_one = np.allclose(sample.sum(axis=1), 1, atol=0.05)
    return bool(is_whole[0] or is_whole[-1]) and not sums_to_one
