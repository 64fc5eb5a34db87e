"""How time and memory grow at ten times the rows. n log n would be about 12 times."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import calib_core as cc
from calib_core.util import Array

from .common import binary, multiclass, print_header, print_row, seconds, timed

BINARY_JOBS: dict[str, Callable[[cc.Predictions], Any]] = {
    "verdict": lambda data: cc.evaluate(data).verdict,
    "threshold curve": cc.threshold_curve,
    "guaranteed threshold": partial(cc.choose_threshold, precision=0.95),
    **{name: partial(cc.fit, method=name) for name in ("platt", "isotonic", "bbq")},
    "compare, all methods": lambda data: cc.compare(data).recommended,
}
MULTICLASS_JOBS = {name: partial(cc.fit, method=name) for name in ("temperature", "vector")}


def measure(work: Callable[[], Any]) -> tuple[float, float]:
    """Seconds, and peak megabytes beyond the input."""
    taken = timed(work)[0]
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return taken, peak


def report(jobs: dict[str, Any], build: Callable[..., Any], *inputs: tuple[Array, Array]) -> None:
    size = " x ".join(f"{length:,}" for length in inputs[0][0].shape)
    for name, job in jobs.items():
        small, large = (measure(lambda job=job, raw=raw: job(build(*raw))) for raw in inputs)
        time_growth, memory_growth = (f"{b / a:.1f}x" for a, b in zip(small, large, strict=True))
        print_row(name, size, seconds(small[0]), time_growth, f"{small[1]:.0f} MB", memory_growth)


def main() -> None:
    print_header("Job", "Rows", "Time", "At 10x rows", "Peak memory", "At 10x rows")
    report(BINARY_JOBS, cc.Predictions.from_probabilities, binary(10**6), binary(10**7))
    wide = multiclass(25_000, 1000), multiclass(250_000, 1000)
    report(MULTICLASS_JOBS, cc.Predictions.from_logits, *wide)


if __name__ == "__main__":
    main()
