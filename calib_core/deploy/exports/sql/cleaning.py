"""Read a table's scores, then check and repair them as `scales.clean` does."""

from ....calibrator import Calibrator
from ....data import scales
from ..columns import InputColumns, spellings
from ..common import LOWEST_LOG
from .dialects import INPUT, Dialect
from .helpers import Helpers, clipped


def cleaned(
    helpers: Helpers, calibrator: Calibrator, source: InputColumns
) -> tuple[list[str], str]:
    """The cleaned scores, and whether the row is usable. Other rows get harmless scores."""
    dialect, is_logit = helpers.dialect, calibrator.scale == "logit"
    tags = calibrator.kind == "multilabel"
    columns = [f"{INPUT}.{dialect.name(name)}" for name in source.scores]
    places = source.places(calibrator.classes)
    entries = [dialect.entry(columns[0], place + 1, source.width) for place in places]
    scores = [
        helpers.let_input("score", value) for value in entries or map(dialect.double, columns)
    ]
    if is_logit:
        values, usable = _logits(helpers, scores)
    else:
        values, usable = _probabilities(helpers, scores, calibrator.scale, tags)
    if len(values) == 2 and not tags:
        values = [helpers.let("z", f"{values[1]} - {values[0]}") if is_logit else values[1]]
    if source.predicted is None or calibrator.kind != "binary":
        return values, usable
    side = predicted_index(helpers, source.predicted, calibrator.classes)
    unit = dialect.number(scales.COMPLEMENT_UNIT)
    other = f"-{values[0]}" if is_logit else f"({unit} - {values[0]} * {unit}) / {unit}"
    value = helpers.let("binary", f"CASE WHEN {side} = 1 THEN {values[0]} ELSE {other} END")
    return [value], helpers.let("usable", f"{usable} AND {side} >= 0")


def predicted_index(helpers: Helpers, column: str, classes: tuple[str, ...]) -> str:
    """The predicted class's index; -1 if it is none of the classes."""
    dialect = helpers.dialect
    known = spellings(classes).items()
    cases = "".join(f" WHEN {dialect.text(spelling)} THEN {index}" for spelling, index in known)
    predicted = f"CAST({INPUT}.{dialect.name(column)} AS {dialect.text_type})"
    return helpers.let_input("predicted", f"CASE {predicted}{cases} ELSE -1 END")


def is_number(dialect: Dialect, score: str) -> str:
    """Neither NULL nor NaN, which these engines sort above infinity."""
    return f"{score} <= {dialect.double(dialect.text('Infinity'))}"


def as_probability(dialect: Dialect, score: str, scale: scales.Scale) -> str:
    if scale == "percent":
        return f"{dialect.flushed(score, 2.5e-322)} / 100"
    return dialect.exp(f"least({score}, 1)") if scale == "log-probability" else score


def _logits(helpers: Helpers, scores: list[str]) -> tuple[list[str], str]:
    limit = scales.LOGIT_LIMIT
    usable = helpers.let(
        "usable", " AND ".join(is_number(helpers.dialect, score) for score in scores)
    )
    return helpers.let_each("z", (clipped(score, -limit, limit) for score in scores)), usable


def _probabilities(
    helpers: Helpers, scores: list[str], scale: scales.Scale, independent: bool
) -> tuple[list[str], str]:
    number, given = helpers.dialect.number, scores
    if scale != "probability":
        given = helpers.let_each(
            "given", (as_probability(helpers.dialect, s, scale) for s in scores)
        )
    low, high = number(-scales.RANGE_SLACK), number(1 + scales.RANGE_SLACK)
    usable = " AND ".join(f"{p} BETWEEN {low} AND {high}" for p in given)
    values = helpers.let_each("p", (clipped(p, 0, 1) for p in given))
    logs = [clipped(score, LOWEST_LOG, 0) for score in scores]
    if len(scores) > 1 and not independent:
        total = helpers.let("total", " + ".join(values))
        gap, slack = f"abs({total} - 1)", number(scales.sum_slack(len(scores)))
        usable += f" AND {gap} <= {slack}"
        off = f"{gap} > {number(scales.SUM_EXACT)} AND {gap} <= {slack}"
        divisor = helpers.let("divisor", f"CASE WHEN {off} THEN {total} ELSE 1 END")
        values = helpers.let_each("share", (f"{value} / {divisor}" for value in values))
        logs = [f"{log} - ln({divisor})" for log in logs]
    if scale == "log-probability":
        helpers.logs.update(zip(values, logs, strict=True))
    return values, helpers.let("usable", usable)
