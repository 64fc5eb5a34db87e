"""Work through large arrays in cache-sized blocks of rows, on two threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 1 << 16


def row_blocks(rows: int, width: int = 1, cells: int = BLOCK_CELLS) -> list[slice]:
    step = max(1, cells // width)
    return [slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `work` to each item, keeping their order, so that sums do not depend on timing."""
    if len(items) < 4:
        return [work(item) for item in items]
    half = len(items) // 2
    with ThreadPoolExecutor(1) as helper:
        second = helper.submit(lambda: [work(item) for item in items[half:]])
        return [work(item) for item in items[:half]] + second.result()


def sum_blocks(work: Callable[[slice], Array], rows: int, width: int = 1) -> Array:
    """Add up, in float64, what `work` returns for each block."""
    return np.array(in_parallel(work, row_blocks(rows, width)), np.float64).sum(axis=0)


def fill_blocks(out: Array, work: Callable[[slice], Array], width: int = 1) -> Array:
    """Write what `work` returns for each block into those rows of `out`."""

    def fill(rows: slice) -> None:
        out[rows] = work(rows)

    in_parallel(fill, row_blocks(len(out), width))
    return out
