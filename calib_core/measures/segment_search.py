"""Search the file's other columns, and pairs of them, for segments in which the model is off."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, column_of, holds_dates, require_labels
from ..util import Array, listed, stop_if_asked
from .calibration_tests import RISK
from .grouping import JOINER, Grouping, segments_of
from .headlines import percentages
from .segment_tests import STRATA, Residuals, gives_the_label_away, shift_tests
from .verdict import is_confidence
from .ways import columns_worth_grouping

SEARCHED_ROWS = 200_000
MAX_PAIRED_COLUMNS = 12  # those with the fewest values
MAX_CELLS_OF_A_PAIR = 2500
MAX_SEGMENTS = 10

# Each kind of test's share of the risk (Bonferroni), by the number of columns and by the scores.
COLUMN_SHARES = {1: 0.6, 2: 0.4}
SCORE_SHARES = {"all": 0.6, "low": 0.2, "high": 0.2}
# A pair, or a segment's high or low scores alone, must gain this much chi-squared to be preferred.
PRICE_OF_DETAIL = 10

FIGURES = ["rows", "probability", "expected", "observed", "gap", "p_value"]
COLUMNS = ["column", "value", "scores", *FIGURES, "columns", "sentence"]


@dataclass(frozen=True, eq=False)
class Partition:
    """The segments of one column, or of two together."""

    columns: dict[str, Grouping]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(grouping.names) for grouping in self.columns.values())

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def codes(self, rows: Array | slice = slice(None)) -> Array:
        each = [grouping.codes[rows] for grouping in self.columns.values()]
        return np.ravel_multi_index(each, self.shape)

    def values(self, code: int) -> list[str]:
        each = zip(self.columns.values(), np.unravel_index(code, self.shape), strict=True)
        return [grouping.names[index] for grouping, index in each]

    def condition(self, code: int) -> str:
        """Such as: "country" is "DE" and "age" is under 20."""
        each = zip(self.columns.items(), np.unravel_index(code, self.shape), strict=True)
        return " and ".join(
            f"{listed([name])} is {grouping.in_a_sentence(int(index))}"
            for (name, grouping), index in each
        )


@dataclass(frozen=True)
class Segment:
    partition: Partition
    code: int
    scores: str  # which of its rows are off: "all", or those with "low" or "high" scores
    p_value: float = field(compare=False)  # allows for the whole search
    strength: float = field(compare=False)


def find_segments(data: Predictions) -> pd.DataFrame:
    """Find the segments in which the same score means something else than in the other rows.

    Every other column of the file is searched, and pairs of them. Ids, free text, dates and
    columns that give the label away are passed over. A segment is reported if it is off beyond
    chance, allowing for the search, and by enough to matter.

    Returns
    -------
    DataFrame
        Up to ten segments, worst first; empty if none is off. Each is off even after allowing for
        those above it. `column` and `value` name it, and `columns` can be given to `fit` as `by`.
        `scores` says whether "all" its rows are off, or those with "high" or "low" scores. For
        those rows, `observed` is the share of positives, `expected` that of all rows with the same
        scores, and `probability` what the model states. `attrs["headline"]` describes the first.
    """
    require_labels(data)
    groupings = {
        name: segments_of(column_of(data, name))
        for name in columns_worth_grouping(data)
        if not holds_dates(column_of(data, name))  # the test for drift covers those
    }
    rows = []
    if groupings:
        residuals = Residuals.of(data)
        rows = [_describe(data, residuals, each) for each in _search(residuals, groupings)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    table.attrs["headline"] = rows[0]["sentence"] if rows else ""
    return table


def _search(residuals: Residuals, groupings: dict[str, Grouping]) -> list[Segment]:
    """Forward selection: take the worst segment, allow for it, and look again."""
    residuals, rows = residuals.sample(SEARCHED_ROWS)
    partitions = _partitions(residuals, rows, groupings)
    tests = dict.fromkeys(COLUMN_SHARES, 0)
    for partition in partitions:
        tests[len(partition.columns)] += len(pd.unique(partition.codes(rows)))

    def off_in(partitions: Iterable[Partition], residuals: Residuals) -> list[Segment]:
        return [
            segment
            for each in partitions
            for segment in _segments_off(
                residuals, each, each.codes(rows), tests[len(each.columns)]
            )
        ]

    found: list[Segment] = []
    candidates = off_in(partitions, residuals)
    while candidates and len(found) < MAX_SEGMENTS:
        worst = _worst(candidates, residuals, rows)
        found.append(worst)
        residuals = residuals.allowing_for(worst.partition.codes(rows) == worst.code)
        earlier = set(candidates)
        still_off = off_in(dict.fromkeys(each.partition for each in candidates), residuals)
        candidates = [each for each in still_off if each in earlier]
    return found


def _worst(candidates: list[Segment], residuals: Residuals, rows: Array) -> Segment:
    """The strongest. Two segments that make up all rows differ equally from each other, so of
    those it is the one that lies further from what the model states."""
    strongest = max(candidates, key=lambda segment: segment.strength)
    codes = strongest.partition.codes(rows)
    if len(pd.unique(codes)) > 2 or np.isnan(residuals.stated).any():
        return strongest
    errors = residuals.outcome - residuals.stated
    both = [each for each in candidates if each == replace(strongest, code=each.code)]
    return max(both, key=lambda each: abs(residuals.mean(errors, codes == each.code)))


def _partitions(
    residuals: Residuals, rows: Array, groupings: dict[str, Grouping]
) -> list[Partition]:
    """Each column and each pair, unless it gives the label away."""

    def is_fair(partition: Partition) -> bool:
        return not gives_the_label_away(residuals, partition.codes(rows))

    singles = list(filter(is_fair, (Partition({name: each}) for name, each in groupings.items())))
    paired = sorted(singles, key=lambda single: single.size)[:MAX_PAIRED_COLUMNS]
    pairs = [
        Partition(first.columns | second.columns)
        for first, second in combinations([each for each in singles if each in paired], 2)
        if first.size * second.size <= MAX_CELLS_OF_A_PAIR
    ]
    return singles + list(filter(is_fair, pairs))


def _segments_off(
    residuals: Residuals, partition: Partition, codes: Array, tests: int
) -> list[Segment]:
    """`tests` is the number of segments in all the partitions with as many columns as this one."""
    stop_if_asked()
    size, columns = partition.size, len(partition.columns)
    whole = shift_tests(residuals, codes, size)
    halves = shift_tests(residuals, codes + size * _is_high(residuals), 2 * size)
    by_scores = {
        "all": whole,
        "low": halves.of(slice(size)),
        "high": halves.of(slice(size, None)),
    }
    off = []
    for scores, tested in by_scores.items():
        p_values = tested.p_value * tests / (COLUMN_SHARES[columns] * SCORE_SHARES[scores])
        details = (columns > 1) + (scores != "all")
        strengths = tested.chi_squared - PRICE_OF_DETAIL * details
        is_off = tested.has_enough_rows & tested.matters & (p_values <= RISK)
        off += [
            Segment(partition, int(code), scores, p_values[code], strengths[code])
            for code in np.flatnonzero(is_off)
        ]
    return off


def _is_high(residuals: Residuals) -> Array:
    return residuals.stratum >= STRATA // 2


def _describe(data: Predictions, residuals: Residuals, segment: Segment) -> dict[str, Any]:
    """A row of the table, from all rows and with no other segment allowed for."""
    is_member = segment.partition.codes() == segment.code
    if segment.scores != "all":
        is_member &= _is_high(residuals) == (segment.scores == "high")
    stated = residuals.mean(residuals.stated, is_member)
    observed = residuals.mean(residuals.outcome, is_member)
    expected = residuals.mean(residuals.expected, is_member)
    return {
        "column": JOINER.join(segment.partition.columns),
        "value": JOINER.join(segment.partition.values(segment.code)),
        "scores": segment.scores,
        "rows": int(residuals.rows[is_member].sum()),
        "probability": stated,
        "expected": expected,
        "observed": observed,
        "gap": observed - expected,
        "p_value": segment.p_value,
        "columns": tuple(segment.partition.columns),
        "sentence": _sentence(data, segment, stated, observed, expected),
    }


def _sentence(
    data: Predictions, segment: Segment, stated: float, observed: float, expected: float
) -> str:
    # A model that is off everywhere may be least off in the segment that differs from the rest.
    is_worse_here = abs(observed - stated) > abs(expected - stated)
    opening = "The model is off" if is_worse_here else "Scores mean something else"
    where = segment.partition.condition(segment.code)
    noun, outcome = ("answers", "right") if is_confidence(data) else ("rows", "positive")
    if data.kind == "multilabel":
        noun = "tags"
    which = noun if segment.scores == "all" else f"the {segment.scores}-scoring {noun}"
    here, overall = percentages(observed, expected)
    return (
        f"{opening} where {where}: {here} of {which} there are {outcome}, against "
        f"{overall} of all {noun} with the same scores."
    )
