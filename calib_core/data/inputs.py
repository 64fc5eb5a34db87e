"""What a calibrator takes: its columns by name and role, and the arithmetic that reads them.

docs/calibrator-file.md specifies these steps, so a change here changes saved calibrators.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, listed
from . import scales
from .labels import class_name
from .origin import Origin, Tokens
from .scales import Scale
from .scores import Kind, Scores
from .segments import UNSEEN, SegmentColumn


@dataclass(frozen=True)
class Inputs:
    """The scores that a calibrator takes, where the fit found them, and its segment columns."""

    kind: Kind
    scale: Scale
    classes: tuple[str, ...]
    origin: Origin = field(default_factory=Origin)
    segments: tuple[SegmentColumn, ...] = ()

    @classmethod
    def of(cls, output: Scores) -> "Inputs":
        return cls(output.kind, output.scale, output.classes, output.origin)

    @property
    def reads_predicted(self) -> bool:
        """Whether a score means nothing without its predicted class: a confidence in one of two."""
        return self.kind == "binary" and self.origin.form == "confidence"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that every row needs. After a fit on arrays, the scores have no names."""
        names = list(self.origin.scores)
        if self.reads_predicted and self.origin.predicted is not None:
            names.append(self.origin.predicted)
        names += [column.name for column in self.segments]
        return tuple(dict.fromkeys(names))

    def cleaned(self, scores: Array) -> Array:
        """Check and repair scores that are in class order, as `scales.clean` does."""
        return scales.clean(scores, self.scale, independent=self.kind == "multilabel")[0]

    def segment_codes(self, frame: pd.DataFrame | None) -> Array | None:
        """Each row's code in each of `segments`, with the shape (rows, segments); None if none."""
        if not self.segments:
            return None
        headers = [] if frame is None else [class_name(header) for header in frame.columns]
        if absent := [column.name for column in self.segments if column.name not in headers]:
            raise CalibrationError(
                f"This calibrator needs the column {listed(absent)} beside the scores. "
                "Give a table that has it."
            )
        assert frame is not None
        codes = np.empty((len(frame), len(self.segments)), np.int32, order="F")
        for position, column in enumerate(self.segments):
            codes[:, position] = column.codes(frame.iloc[:, headers.index(column.name)])
        return codes

    def codes_in(self, column: SegmentColumn | None, codes: Array | None) -> Array | None:
        """One column's part of `segment_codes`, such as the one that a policy has its cuts for."""
        if column is None or codes is None:
            return None
        return codes[:, self.segments.index(column)]

    def unseen_counts(self, codes: Array | None) -> dict[str, int]:
        """For each segment column with values that the fit had not seen, how many rows have one."""
        if codes is None:
            return {}
        counts = np.count_nonzero(codes == UNSEEN, axis=0).tolist()
        return {
            column.name: rows for column, rows in zip(self.segments, counts, strict=True) if rows
        }


def level_positions(words: Any, levels: Sequence[str]) -> Array:
    """Each word's position in `levels`, or NaN. Case and surrounding spaces do not matter."""
    position_of = {level.strip().lower(): position for position, level in enumerate(levels)}
    codes, distinct = pd.factorize(pd.Series(words))
    positions = [position_of.get(class_name(word).strip().lower(), np.nan) for word in distinct]
    return np.array([*positions, np.nan], np.float64)[codes]  # a missing word's code is -1


def normalized(scores: Array, scale: Scale) -> Array:
    """Divide each row's probabilities by their sum. The shape (rows, classes) and scale are kept.

    A row with a missing or negative probability, or with none above 0, becomes NaN.
    """
    scores = scores.astype(np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        if scale == "logit":
            return scores
        if scale == "log-probability":
            return scales.log_softmax(scores)
        scores[(scores < 0).any(axis=1)] = np.nan
        # Summed left to right, as SQL does, so that every export gets the same bits.
        return scales.on_scale(scores / scores.cumsum(axis=1)[:, -1:], scale)


def summarise_tokens(values: Array, lengths: Array, how: Tokens, scale: Scale) -> Array:
    """One score per row, on the same scale: the first, mean or sum of its tokens' logarithms.

    `values` holds the tokens' scores of all rows in turn, and `lengths` how many each row has.
    Probabilities thus give their geometric mean, or their product. A row without tokens gets NaN.
    """
    has_tokens = lengths > 0
    starts = (lengths.cumsum() - lengths)[has_tokens]
    values = values.astype(np.float64)
    scores = np.full(len(lengths), np.nan)
    if how == "first" or not len(starts):
        scores[has_tokens] = values[starts]
        return scores
    certain = {"probability": 1, "percent": 100}.get(scale)
    with np.errstate(invalid="ignore", divide="ignore"):
        logs = values if certain is None else np.log(values / certain)
        combined = np.add.reduceat(logs, starts)
    if how == "mean":
        combined /= lengths[has_tokens]
    scores[has_tokens] = combined if certain is None else certain * np.exp(combined)
    return scores
