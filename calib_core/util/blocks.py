"""Work through large arrays in cache-sized blocks of rows, on two threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 1 << 16
# One-versus-rest maps make one call per class, which would dominate on short, wide blocks.
TALL_BLOCK_ROWS = 512

# A front end sets this in its worker thread, to be able to stop work that nobody waits for.
stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


def stop_if_asked() -> None:
    if (signal := stop_signal.get()) and signal.is_set():
        raise CancelledError


def row_blocks(rows: int, width: int = 1, least_rows: int = 1) -> list[slice]:
    step = max(least_rows, BLOCK_CELLS // width)
    return [slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], fewest: int = 4
) -> list[Result]:
    """Apply `work` to each item, keeping their order, so that sums do not depend on timing."""
    stop_if_asked()
    if len(items) < fewest:
        return [work(item) for item in items]
    half, abandoned = len(items) // 2, Event()

    def second_half() -> list[Result]:
        return [work(item) for item in items[half:] if not abandoned.is_set()]

    with ThreadPoolExecutor(1) as helper:
        second = helper.submit(second_half)
        try:
            return [work(item) for item in items[:half]] + second.result()
        finally:
            abandoned.set()  # so that an interruption need not wait for the other thread's items


def sum_blocks(
    work: Callable[[slice], Array], rows: int, width: int = 1, least_rows: int = 1
) -> Array:
    """Add up, in float64, what `work` returns for each block."""
    parts = in_parallel(work, row_blocks(rows, width, least_rows))
    return np.array(parts, np.float64).sum(axis=0)


def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest value, with 0 counted in; NaN if there is one."""
    blocks = row_blocks(len(values), max(1, values[:1].size // 4))
    ends = in_parallel(
        lambda rows: (values[rows].min(initial=0), values[rows].max(initial=0)), blocks
    )
    return float(np.min(ends)), float(np.max(ends))


def fill_blocks(out: Array, work: Callable[[slice], Array], width: int = 1) -> Array:
    """Write what `work` returns for each block into those rows of `out`."""

    def fill(rows: slice) -> None:
        out[rows] = work(rows)

    in_parallel(fill, row_blocks(len(out), width, TALL_BLOCK_ROWS))
    return out
