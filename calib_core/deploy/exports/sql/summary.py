"""Queries that shrink a table of any length to a file that can be uploaded."""

from ....data import LOGIT_LIMIT, SCALES, Scale
from ....util import CalibrationError, require_choice, require_whole
from ..wording import SCORE_WORDS, comment, shown
from .cleaning import as_probability, is_number
from .dialects import INPUT, dialect_named
from .helpers import clipped

BUCKETS_PER_LOGIT = 2048
# Past this logit a probability is within 3e-16 of 0 or 1, and buckets widen with the logit.
FINE_RANGE = 36


def summary_query(
    *,
    dialect: str = "duckdb",
    table: str = "predictions",
    score: str = "score",
    label: str = "label",
    predicted: str | None = None,
    scale: Scale = "probability",
) -> str:
    """A query that counts a table's rows by label and narrow bucket of the score.

    It returns score, label and count; with `predicted`, for top-label predictions, score, correct
    and count. A bucket's score is its lowest, so a cut there selects whole buckets in the table.
    """
    engine = dialect_named(dialect)
    require_choice("scale", scale, SCALES)
    given, truth = (f"{INPUT}.{engine.name(name)}" for name in (score, label))
    if score in (label, predicted) or label == predicted:
        raise CalibrationError("The score, label and predicted class need a column each.")
    outcome = "label"
    if predicted is not None:
        outcome = "correct"
        truth = f"CAST({truth} = {INPUT}.{engine.name(predicted)} AS INTEGER)"
    present, side, logit = is_number(engine, "score"), "0", "score"
    if scale != "logit":
        # Scores outside (0, 1) keep buckets of their own, so the summary shows what the table has.
        p = as_probability(engine, "score", scale)
        side = f"sign({p}) + sign({p} - 1)"
        logit = f"CASE WHEN {p} > 0 AND {p} < 1 THEN ln({p} / (1 - {p})) ELSE score END"
    header = comment(
        "--",
        [
            f"A summary of {shown(table)} for {engine.title}. Expects the {SCORE_WORDS[scale]} "
            f"of the {'positive' if predicted is None else 'predicted'} class in {shown(score)}.",
            "Save the result as CSV or Parquet, with every digit, and upload it.",
        ],
    )
    return f"""{header}WITH _calib_rows AS (
  SELECT {engine.double(given)} AS score, {truth} AS {outcome}
  FROM {engine.table(table)} AS {INPUT}
), _calib_logits AS (
  SELECT CASE WHEN {present} THEN score END AS score, {outcome},
    CASE WHEN {present} THEN {side} END AS side,
    CASE WHEN {present} THEN {clipped(logit, -LOGIT_LIMIT, LOGIT_LIMIT)} END AS z
  FROM _calib_rows
), _calib_buckets AS (
  SELECT score, {outcome}, side,
    ceil({BUCKETS_PER_LOGIT} * {clipped("z", -FINE_RANGE, FINE_RANGE)})
      + sign(z) * ceil(256 * ln(greatest(abs(z) / {FINE_RANGE}, 1))) AS bucket
  FROM _calib_logits
), _calib_counts AS (
  SELECT side, bucket, {outcome}, min(score) AS lowest, count(*) AS size
  FROM _calib_buckets
  GROUP BY side, bucket, {outcome}
)
SELECT min(lowest) OVER (PARTITION BY side, bucket) AS score, {outcome}, size AS count
FROM _calib_counts
ORDER BY 1, 2
"""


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
