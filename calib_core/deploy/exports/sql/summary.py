"""Queries that shrink a table of any length to a file that can be uploaded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....data import LOGIT_LIMIT, SCALES, Scale
from ....util import CalibrationError, listed, require_choice, require_whole
from ..wording import SCORE_WORDS, comment, shown
from .dialects import Dialect, dialect_named
from .reading import number
from .steps import INPUT

BUCKETS_PER_LOGIT = 2048
BUCKETS_PER_LOGIT_BY_SEGMENT = 256  # each segment has its own rows, so these buckets are wider
# Past this logit a probability is within 3e-16 of 0 or 1, and buckets widen with the logit.
FINE_RANGE = 36


class _Buckets(NamedTuple):
    """The parts of the summary that depend on the kind of score."""

    read: str  # the columns of _calib_rows that come from the score's cell
    steps: str  # from _calib_rows to _calib_buckets, which adds `keys`
    keys: str  # the columns that tell a bucket
    shown: str  # a bucket's score, from its keys and its lowest number


def summary_query(
    *,
    dialect: str = "duckdb",
    table: str = "predictions",
    score: str = "score",
    label: str = "label",
    predicted: str | None = None,
    scale: Scale = "probability",
    by: str | Sequence[str] | None = None,
) -> str:
    """A query that counts a table's rows by label, narrow bucket of the score, and `by` columns.

    It returns score, label and count; with `predicted`, for top-label predictions, score, correct
    and count. A bucket's score is its lowest, so a cut there selects whole buckets in the table.
    """
    engine = dialect_named(dialect)
    require_choice("scale", scale, SCALES)
    segments = [by] if isinstance(by, str) else list(by or ())
    if score in (label, predicted) or label == predicted:
        raise CalibrationError("The score, label and predicted class need a column each.")
    outcome = "label" if predicted is None else "correct"
    _check_segments(segments, taken=[score, label, "score", outcome, "count"])

    def cell(name: str) -> str:
        return f"{INPUT}.{engine.name(name)}"

    truth = cell(label)
    if predicted is not None:
        truth = f"CAST({truth} = {cell(predicted)} AS INTEGER)"
    aliases = {name: f"_calib_by{position}" for position, name in enumerate(segments, 1)}
    read_segments = "".join(f",\n    {cell(name)} AS {alias}" for name, alias in aliases.items())
    named_segments = "".join(f", {alias} AS {engine.name(name)}" for name, alias in aliases.items())
    groups = ", ".join([outcome, *aliases.values()])

    density = BUCKETS_PER_LOGIT_BY_SEGMENT if segments else BUCKETS_PER_LOGIT
    if scale == "score":
        buckets = _of_plain_scores(engine, cell(score), density)
        expects = f"a number or a word in {shown(score)}"
    else:
        buckets = _of_logits(engine, cell(score), scale, density)
        whose = "positive" if predicted is None else "predicted"
        expects = f"the {SCORE_WORDS[scale]} of the {whose} class in {shown(score)}"
    header = [
        f"A summary of {shown(table)} for {engine.title}. Expects {expects}.",
        "Save the result as CSV or Parquet, with every digit, and upload it.",
    ]
    return f"""{comment("--", header)}WITH _calib_rows AS (
  SELECT {buckets.read},
    {truth} AS {outcome}{read_segments}
  FROM {engine.table(table)} AS {INPUT}
), {buckets.steps}, _calib_counts AS (
  SELECT {buckets.keys}, {groups}, min(number) AS least_number, count(*) AS size
  FROM _calib_buckets
  GROUP BY {buckets.keys}, {groups}
), _calib_summary AS (
  SELECT *, min(least_number) OVER (PARTITION BY {buckets.keys}) AS _calib_lowest
  FROM _calib_counts
)
SELECT {buckets.shown} AS score, {outcome}, size AS count{named_segments}
FROM _calib_summary
ORDER BY _calib_lowest, 1, 2
"""


def _check_segments(segments: list[str], taken: list[str]) -> None:
    for position, name in enumerate(segments):
        if str(name).lower() in (str(other).lower() for other in (*taken, *segments[:position])):
            raise CalibrationError(
                f"The summary has a column {listed([name])} already, so it cannot group by that.",
                "Change {}.",
                "by",
            )


def _of_logits(engine: Dialect, cell: str, scale: Scale, density: int) -> _Buckets:
    """Buckets of equal width in the logit. NaN, which sorts above infinity, counts as NULL."""
    present = f"given <= {engine.number(np.inf)}"
    side, logit = "0", "given"
    if scale != "logit":
        # Scores outside (0, 1) keep buckets of their own, so the summary shows what the table has.
        p = _as_probability(engine, "given", scale)
        side = f"sign({p}) + sign({p} - 1)"
        logit = f"CASE WHEN {p} > 0 AND {p} < 1 THEN ln({p} / (1 - {p})) ELSE given END"
    steps = f"""_calib_logits AS (
  SELECT *, CASE WHEN {present} THEN given END AS number,
    CASE WHEN {present} THEN {side} END AS side,
    CASE WHEN {present} THEN {_within(logit, LOGIT_LIMIT)} END AS z
  FROM _calib_rows
), _calib_buckets AS (
  SELECT *, ceil({density} * {_within("z", FINE_RANGE)})
      + sign(z) * ceil(256 * ln(greatest(abs(z) / {FINE_RANGE}, 1))) AS bucket
  FROM _calib_logits
)"""
    read = f"{number(engine, cell, scale)} AS given"
    return _Buckets(read, steps, "side, bucket", "_calib_lowest")


def _of_plain_scores(engine: Dialect, cell: str, density: int) -> _Buckets:
    """A bucket for each word. Those of numbers narrow towards both ends of their range, and 0.

    So they suit rescaled probabilities as well as a long tail. The range takes a second pass.
    """
    infinity = engine.number(np.inf)
    steps = f"""_calib_numbers AS (
  SELECT *, CASE WHEN abs(given) < {infinity} THEN given END AS number,
    CASE WHEN given IS NULL THEN nullif(trim(spelled), '') END AS word
  FROM _calib_rows
), _calib_range AS (
  SELECT min(number) AS low, max(number) AS high
  FROM _calib_numbers
), _calib_buckets AS (
  SELECT *, sign(number) AS side,
    CASE WHEN number = low THEN -1 WHEN number = high THEN 1 ELSE 0 END AS edge,
    floor({density} * (ln(nullif(number - low, 0)) - ln(nullif(high - number, 0)))) AS place,
    floor({density // 2} * ln(nullif(abs(number), 0))) AS magnitude
  FROM _calib_numbers CROSS JOIN _calib_range
)"""
    spelled = f"CAST({cell} AS {engine.text_type})"
    read = f"{engine.number_or_null(cell)} AS given,\n    {spelled} AS spelled"
    as_text = f"coalesce(word, CAST(_calib_lowest AS {engine.text_type}))"
    return _Buckets(read, steps, "word, side, edge, place, magnitude", as_text)


def _as_probability(engine: Dialect, score: str, scale: Scale) -> str:
    if scale == "log-probability":
        return engine.exp(f"least({score}, 1)")
    if scale == "percent":  # PostgreSQL fails on a quotient that is too small for a float
        return f"CASE WHEN abs({score}) < {engine.number(1e-320)} THEN 0 ELSE {score} / 100 END"
    return score


def _within(value: str, limit: float) -> str:
    return f"least(greatest({value}, {-limit:.0f}), {limit:.0f})"


def sample_query(
    *, dialect: str = "duckdb", table: str = "predictions", rows: int = 200_000
) -> str:
    """A query for a uniform sample of a table's rows, or all of them if it has no more."""
    engine = dialect_named(dialect)
    require_whole("The number of rows", rows, 1, 100_000_000)
    source = engine.table(table)
    header = comment(
        "--",
        [
            f"A uniform sample of {rows:,} rows of {shown(table)}, for {engine.title}.",
            "Save the result as CSV or Parquet, and upload it.",
        ],
    )
    return f"{header}{engine.sample(source, int(rows))}\n"
