"""Simulated predictions, timing, and printing."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from calib_core.util import Array

CALIB = (sys.executable, "-c", "from calib_core.cli import main; main()")


def binary(rows: int, seed: int = 0) -> tuple[Array, Array]:
    """The probabilities of an over-confident model, and labels."""
    random = np.random.default_rng(seed)
    true = random.normal(0, 2, rows)
    return expit(2 * true + 0.5), (random.random(rows) < expit(true)).astype(np.int64)


def multiclass(rows: int, classes: int, seed: int = 0) -> tuple[Array, Array]:
    """The float32 logits of an over-confident model that is mostly right, and labels."""
    random = np.random.default_rng(seed)
    labels, margin = random.integers(classes, size=rows), 0.7 + np.sqrt(2 * np.log(classes))
    logits = random.standard_normal((rows, classes), np.float32)
    logits[np.arange(rows), labels] += margin
    logits *= np.float32(2 * margin)
    return logits, labels


def tags(rows: int, count: int) -> tuple[Array, Array]:
    """Over-confident probabilities of tags from rare to common, and whether each is true."""
    random = np.random.default_rng(0)
    true = random.normal(np.linspace(-6, -1, count), 2, (rows, count))
    return expit(1.5 * true + 1), random.random(true.shape) < expit(true)


def timed(work: Callable[[], Any], budget: float = 3) -> tuple[float, Any]:
    """The median seconds of up to 9 runs after a warm-up, and the result. Slow work runs once."""
    times: list[float] = []
    while len(times) < 10 and (sum(times) < budget or (len(times) < 2 and times[0] < 10)):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:] or times)), result


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"
