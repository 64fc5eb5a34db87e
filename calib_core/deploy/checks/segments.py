"""Divide each block of rows into the segments of the columns that a check judges."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data import UNSEEN, SegmentColumn, class_name
from ...measures import rows_by_code
from ...util import Array

UNSEEN_LABEL = "(not in the fit)"


class Segment(NamedTuple):
    column: str
    value: str


@dataclass(frozen=True)
class Segmenter:
    column: SegmentColumn
    is_fitted: bool  # the calibrator uses the column; otherwise its first block defined it

    def segments(self, cells: pd.Series) -> dict[Segment, Array]:
        """The positions of each segment's rows."""
        column = replace(self.column, has_missing=True)
        codes, labels = column.codes(cells), list(column.labels)
        is_new = codes == UNSEEN
        if self.is_fitted:
            codes = np.where(is_new, len(labels), codes)
            labels.append(UNSEEN_LABEL)
        elif is_new.any():  # a file that is sorted by the column shows its values one by one
            new_codes, new_labels = pd.factorize(cells[is_new].map(_label))
            codes[is_new] = len(labels) + new_codes
            labels.extend(new_labels)
        return {
            Segment(column.name, labels[code]): positions
            for code, positions in rows_by_code(codes).items()
        }


def _label(cell: object) -> str:
    return class_name(cell).strip(" ")
