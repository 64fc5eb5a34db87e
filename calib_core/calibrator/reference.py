"""A small summary of the scores that a calibrator was fitted on, to compare later scores with.

It holds shares and means, and no rows. docs/calibrator-file.md specifies its entry.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from ..data import (
    Kind,
    Predictions,
    independent_units,
    kish_size,
    main_view,
    require_labels,
    values_of,
)
from ..util import Array
from .calibrator import Calibrator

# A large file is sampled, so that the summary costs little beside the fit.
MAX_ROWS, MAX_CELLS, MIN_SHARE = 1 << 15, 1 << 18, 0.02
DECIMALS = 8
MAX_SCORE_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Reference:
    rows: float  # how many independent rows of equal weight the shares are worth
    fit_rows: float  # the same for all the rows of the fit
    shares: Array  # of the rows in each cell of `score_cells`
    means: Array  # of the calibrated probabilities: one, or one per class or tag
    # After a fit at another base rate: the classes' shares in that population, and in the sample.
    population: Array | None = None
    sampled: Array | None = None
    missing: float = 0.0  # the share of the file's rows that had no score
    positive_share: float | None = None  # of the labels, for two classes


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


def with_reference(
    calibrator: Calibrator, data: Predictions, fit_rows: float | None = None
) -> Calibrator:
    """The calibrator with a summary of these rows. If it was fitted on fewer, give `fit_rows`."""
    design = data.design
    effective_rows = min(kish_size(design), independent_units(design))
    fit_rows = effective_rows if fit_rows is None else fit_rows
    chosen, weights, rows = _sample(data, effective_rows)
    values, predicted = values_of(data)[chosen], data.model_output.predicted
    codes = None
    if calibrator.segments and data.columns is not None:
        codes = calibrator.inputs.segment_codes(data.columns.iloc[chosen])
    q = calibrator.apply(values, codes)

    cells = score_cells(data.kind, q, None if predicted is None else predicted[chosen])
    cell_weights = None if weights is None else weights.repeat(cells.shape[1])
    sizes = np.bincount(cells.ravel(), cell_weights, cell_count(calibrator))
    shares = {
        "shares": sizes / (len(q) if weights is None else weights.sum()),
        "means": np.atleast_1d(np.average(q, axis=0, weights=weights)),
    }
    if design.fixed_shares:
        labels, classes = require_labels(data), len(data.classes)
        shares["population"] = np.bincount(labels, design.row_weights, classes) / data.rows
        shares["sampled"] = np.bincount(labels, design.counts, classes) / data.rows

    entry: dict[str, Any] = {"rows": max(round(rows), 1), "fit_rows": max(round(fit_rows), 1)}
    entry |= {name: values.round(DECIMALS).tolist() for name, values in shares.items()}
    entry["missing"] = round(design.missing_score_share, DECIMALS)
    if data.kind == "binary" and data.labels is not None:
        entry["positive_share"] = round(main_view(data).rate, DECIMALS)
    fitted = calibrator.fitted | {"reference": entry}
    if data.scale == "score":
        fitted["decimals"] = _decimals(values_of(data))
    return replace(calibrator, fitted=fitted)


def _sample(data: Predictions, effective_rows: float) -> tuple[Array | slice, Array | None, float]:
    """The rows to summarise, their weights, and how many independent rows they are worth.

    A large file gives one row from each of many equal stretches: a fixed stride could follow a
    pattern. Stretches have equal weight, so the rows that are drawn need none.
    """
    size, weights = data.design.size, data.design.row_weights
    drawn = min(MAX_ROWS, max(MAX_CELLS // data.model_output.width, int(MIN_SHARE * size)))
    if size <= drawn:
        return slice(None), weights, effective_rows
    within = np.random.default_rng(0).random(drawn)
    if weights is None:
        ends = np.arange(drawn + 1) * size // drawn
        chosen = ends[:-1] + (within * np.diff(ends)).astype(np.intp)
    else:
        running = weights.cumsum()
        chosen = running[:-1].searchsorted((np.arange(drawn) + within) * (running[-1] / drawn))
    return chosen, None, drawn if effective_rows == size else 1 / (1 / effective_rows + 1 / drawn)


def _decimals(values: Array) -> int | None:
    """How many decimals the scores are written with, so that a rule can be too; None if many."""
    for decimals in range(MAX_SCORE_DECIMALS + 1):
        if (values.round(decimals) == values).all():
            return decimals
    return None


def reference_of(calibrator: Calibrator) -> Reference | None:
    """None if the calibrator has no summary, or a damaged one."""
    try:
        reference = _read(calibrator.fitted["reference"], calibrator)
    except (TypeError, KeyError, ValueError, AttributeError):
        return None
    return reference if _is_whole(reference, calibrator) else None


def _read(entry: dict[str, Any], calibrator: Calibrator) -> Reference:
    names = ["shares", "means"]
    if "sampled" in entry:
        names += ["population", "sampled"]
    arrays = {name: np.array(entry[name], np.float64) for name in names}
    if calibrator.kind == "top-label":  # its policy may have added classes since
        added = max(cell_count(calibrator) - len(arrays["shares"]), 0)
        arrays |= {name: np.pad(arrays[name], (0, added)) for name in names if name != "means"}
    positive_share = entry.get("positive_share")
    return Reference(
        rows=float(entry["rows"]),
        fit_rows=float(entry["fit_rows"]),
        missing=float(entry.get("missing", 0)),
        positive_share=None if positive_share is None else float(positive_share),
        **arrays,
    )


def _is_whole(reference: Reference, calibrator: Calibrator) -> bool:
    kind, classes = calibrator.kind, len(calibrator.classes)
    cells_per_row = {"binary": 1, "multilabel": classes}.get(kind, 2)
    width = classes if kind in ("multiclass", "multilabel") else 1
    by_class = [part for part in (reference.population, reference.sampled) if part is not None]
    return (
        all(1 <= count < 1e18 for count in (reference.rows, reference.fit_rows))
        and all(0 <= share <= 1 for share in (reference.missing, reference.positive_share or 0))
        and _are_shares(reference.means, width)
        and _are_shares(reference.shares, cell_count(calibrator), total=cells_per_row)
        and all(_are_shares(part, classes, total=1) for part in by_class)
    )


def _are_shares(values: Array, count: int, total: float | None = None) -> bool:
    if values.shape != (count,) or not ((values >= 0) & (values <= 1)).all():
        return False
    return total is None or abs(values.sum() - total) < 0.01
