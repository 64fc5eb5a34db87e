"""Watch another process's resident memory."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil


def megabytes(process: Any) -> float:
    return psutil.Process(process.pid).memory_info().rss / 1e6


@contextmanager
def peak_memory(process: Any) -> Iterator[list[float]]:
    samples, done = [megabytes(process)], threading.Event()

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while not done.wait(0.01):
                samples.append(megabytes(process))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
