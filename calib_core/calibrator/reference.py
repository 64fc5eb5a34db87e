"""A small summary of the scores that a calibrator was fitted on, to compare later scores with.

It holds shares and means, and no rows. docs/calibrator-file.md specifies its entry.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from ..data import Kind, Predictions, require_labels, values_of
from ..measures import kish_size
from ..util import Array
from .calibrator import Calibrator

# A large file is sampled, so that the summary costs little beside the fit.
MAX_ROWS, MAX_CELLS, MIN_SHARE = 1 << 15, 1 << 18, 0.02
DECIMALS = 8


@dataclass(frozen=True, eq=False)
class Reference:
    rows: float  # how many independent rows of equal weight the shares are worth
    fit_rows: float  # the same for all the rows of the fit
    shares: Array  # of the rows in each cell of `score_cells`
    means: Array  # of the calibrated probabilities: one, or one per class or tag
    # After a fit at another base rate: the classes' shares in that population, and in the sample.
    population: Array | None = None
    sampled: Array | None = None


def _grid(kind: Kind) -> tuple[float, int]:
    """The bins' width in log-odds, and their number. It is odd, so no edge is a round number."""
    return (1.5, 13) if kind == "multilabel" else (0.5, 41)


def bin_centres(kind: Kind) -> Array:
    step, bins = _grid(kind)
    return expit(step * (np.arange(bins) - bins // 2))


def cell_count(calibrator: Calibrator) -> int:
    bins, classes = _grid(calibrator.kind)[1], len(calibrator.classes)
    return {"binary": bins, "multilabel": bins * classes}.get(calibrator.kind, bins + classes + 1)


def score_cells(kind: Kind, q: Array, predicted: Array | None) -> Array:
    """For each row: the bin of its score or of each tag's, and of many classes also the top one.

    The cell after the bins is for a top-label row whose `predicted` is -1.
    """
    step, bins = _grid(kind)
    if kind == "multiclass":
        q, predicted = q.max(axis=1), q.argmax(axis=1)
    with np.errstate(divide="ignore"):
        cells = (np.log(q / (1 - q)) / step + bins / 2).clip(0, bins - 1).astype(np.intp)
    if kind == "multilabel":
        return cells + bins * np.arange(q.shape[1])
    if kind == "binary" or predicted is None:
        return cells[:, None]
    return np.column_stack([cells, predicted + bins + 1])


def with_reference(calibrator: Calibrator, data: Predictions) -> Calibrator:
    """The calibrator with a summary of these rows, which it was fitted on."""
    sample, size = data.design, data.design.size
    fit_rows = kish_size(sample)
    if sample.groups is not None:
        fit_rows = min(fit_rows, int(np.count_nonzero(np.bincount(sample.groups))))
    drawn = min(MAX_ROWS, max(MAX_CELLS // data.model_output.width, int(MIN_SHARE * size)))
    chosen: Array | slice = slice(None)
    mass, rows = sample.row_weights, fit_rows
    if size > drawn:
        chosen, mass = _draw(size, drawn, mass), None
        rows = drawn if fit_rows == size else 1 / (1 / fit_rows + 1 / drawn)
    q, predicted = calibrator.apply(values_of(data)[chosen]), data.model_output.predicted
    cells = score_cells(data.kind, q, None if predicted is None else predicted[chosen])
    each = None if mass is None else mass.repeat(cells.shape[1])
    sizes = np.bincount(cells.ravel(), each, cell_count(calibrator))
    shares = {
        "shares": sizes / (len(q) if mass is None else mass.sum()),
        "means": np.atleast_1d(np.average(q, axis=0, weights=mass)),
    }
    if sample.fixed_shares:
        for name, part in (("population", sample.row_weights), ("sampled", sample.counts)):
            shares[name] = np.bincount(require_labels(data), part, len(data.classes)) / data.rows
    entry = {name: values.round(DECIMALS).tolist() for name, values in shares.items()}
    entry = {"rows": max(round(rows), 1), "fit_rows": max(round(fit_rows), 1), **entry}
    return replace(calibrator, fitted={**calibrator.fitted, "reference": entry})


def _draw(size: int, drawn: int, mass: Array | None) -> Array:
    """One row from each of `drawn` equal stretches: a fixed stride could follow a pattern."""
    within = np.random.default_rng(0).random(drawn)
    if mass is None:
        ends = np.arange(drawn + 1) * size // drawn
        return ends[:-1] + (within * np.diff(ends)).astype(np.intp)
    running = mass.cumsum()
    return running[:-1].searchsorted((np.arange(drawn) + within) * (running[-1] / drawn))


def reference_of(calibrator: Calibrator) -> Reference | None:
    """None if the calibrator has no summary, or a damaged one."""
    entry: Any = calibrator.fitted.get("reference")
    try:
        rows = float(entry["rows"]), float(entry["fit_rows"])
        names = ("shares", "means", *(("population", "sampled") if "sampled" in entry else ()))
        shares, means, *by_class = parts = [np.array(entry[name], np.float64) for name in names]
    except (TypeError, KeyError, ValueError, OverflowError):
        return None
    if not all(part.ndim == 1 and ((part >= 0) & (part <= 1)).all() for part in parts):
        return None
    kind, classes = calibrator.kind, len(calibrator.classes)
    if kind == "top-label":  # its policy may have added classes since
        missing = max(cell_count(calibrator) - len(shares), 0)
        shares = np.pad(shares, (0, missing))
        by_class = [np.pad(part, (0, missing)) for part in by_class]
    cells_per_row = {"binary": 1, "multilabel": classes}.get(kind, 2)
    is_whole = (
        all(1 <= count < 1e18 for count in rows)
        and len(shares) == cell_count(calibrator)
        and abs(shares.sum() - cells_per_row) < 0.01
        and len(means) == (classes if kind in ("multiclass", "multilabel") else 1)
        and all(len(part) == classes and abs(part.sum() - 1) < 0.01 for part in by_class)
    )
    return Reference(*rows, shares, means, *by_class) if is_whole else None
