"""A file of scores as a pool to plan on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..calibrator import Calibrator
from ..data import Predictions, Stated, column_of, group_codes, require_labels
from ..reading import BatchReader, Hints, Table, read_pool
from ..util import CalibrationError, Setting

ALL_LABELLED = (
    "Every row here has a label already. To plan more labels, give a file of scores whose rows "
    "have none yet."
)


@dataclass(frozen=True, eq=False)
class Pool:
    rows: Predictions  # without labels
    labels: Mapping[int, str] = field(default_factory=dict)  # those at hand, by position
    stated: Stated = field(
        default_factory=Stated
    )  # what the user said of weights, groups and dates


def as_pool(pool: Predictions | Pool) -> Pool:
    if isinstance(pool, Pool):
        return pool
    if not isinstance(pool, Predictions):
        raise CalibrationError(
            f"The pool must be Predictions, not {type(pool).__name__}. Build them with "
            'read_predictions(file, label="") or Predictions.from_probabilities(scores).'
        )
    if pool.labels is not None:
        raise CalibrationError(ALL_LABELLED)
    return Pool(pool, stated=Stated(weight="" if pool.design.declined_weights else None))


def pool_in(
    table: Table, hints: Hints, labels: Table | None = None, calibrator: Calibrator | None = None
) -> Pool:
    """Every row of a table that has a score. With a calibrator, it is read as that one's input."""
    if calibrator is None:
        batch = read_pool(table, hints, labels)
    else:
        reader = BatchReader.locate(table, calibrator, hints, labels)
        batch = reader.rows(table, reader.scores(table))
    if batch.is_labelled.all():
        fix = "If that column holds something else, set {}."
        raise CalibrationError(ALL_LABELLED, fix, Setting("label", ""))

    rows, known = batch.all_rows, {}
    if group := rows.model_output.origin.group:
        groups = group_codes(column_of(rows, group))
        rows = replace(rows, design=replace(rows.design, groups=groups))
    if batch.labelled is not None and rows.kind != "multilabel":
        names = np.array(batch.labelled.classes, object)[require_labels(batch.labelled)]
        known = dict(zip(np.flatnonzero(batch.is_labelled).tolist(), names, strict=True))
    return Pool(rows, known, Stated(hints.weight, hints.group, hints.time, hints.day_first))
