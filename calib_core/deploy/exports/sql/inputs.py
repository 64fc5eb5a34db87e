"""Find a table's scores, then check and repair them as `scales.clean` does."""

import re
from dataclasses import dataclass

from ....calibrator import Calibrator
from ....data import scales
from ....util import CalibrationError, listed
from ..common import LOWEST_LOG, SCORE_WORDS, require_width
from .dialects import INPUT, Dialect
from .helpers import Helpers, clipped


@dataclass(frozen=True)
class Source:
    """Where the scores are: in `columns`, or at `entries` of the one array column."""

    columns: tuple[str, ...]
    description: str
    entries: tuple[int, ...] = ()
    predicted: str | None = None


def shown(*names: str) -> str:
    """Names for a comment: on one line, and with nothing that Spark would substitute."""
    rest = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
    return ", ".join(map(repr, names[:8])).replace("${", "$\\x7b") + rest


def source_of(calibrator: Calibrator, columns: tuple[str, ...]) -> Source:
    origin, classes, kind = calibrator.origin, calibrator.classes, calibrator.kind
    score = SCORE_WORDS[calibrator.scale]
    if origin.form == "named" and not columns:
        raise CalibrationError(
            f"This calibrator was fitted on {listed(origin.scores)}, whose cells pair class names "
            "with scores; the SQL cannot read those. Put each class's score in a column of its "
            f"own, and name them with columns= (--scores) in the order {listed(classes)}."
        )
    names = columns or origin.scores or (classes if kind == "multiclass" else ("score",))
    if kind == "binary" and origin.form == "confidence" and len(names) <= 2:
        predicted = names[1] if len(names) == 2 else origin.predicted or "predicted"
        words = f"the predicted class ({shown(*classes)}) in {shown(predicted)}, and its {score}"
        return Source(names[:1], f"{words} in {shown(names[0])}", predicted=predicted)
    if len(names) == 1 and (kind == "multiclass" or (kind, origin.form) == ("binary", "vector")):
        order = origin.order if origin.form == "vector" and origin.order else classes
        entries = tuple(order.index(name) + 1 for name in classes if name in order)
        if sorted(order) not in (sorted(classes), [classes[-1]] if kind == "binary" else None):
            raise CalibrationError(
                f"The entries of {listed(names)} are not those of the classes {listed(classes)}. "
                "Name a column a class with columns= (--scores)."
            )
        words = f"an array in {shown(*names)} with the {score} of each of {shown(*order)}"
        return Source(names, words, entries)
    require_width(calibrator, names)
    whose = "the predicted class" if kind == "top-label" else shown(*classes[-len(names) :])
    return Source(names, f"the {score} of {whose} in {shown(*names)}")


def cleaned(helpers: Helpers, calibrator: Calibrator, source: Source) -> tuple[list[str], str]:
    """The cleaned scores, and whether the row is usable. Other rows get harmless scores."""
    dialect, is_logit = helpers.dialect, calibrator.scale == "logit"
    columns = [f"{INPUT}.{dialect.name(name)}" for name in source.columns]
    entries = [dialect.entry(columns[0], at, len(source.entries)) for at in source.entries]
    scores = helpers.let_each("score", entries or map(dialect.double, columns))
    if is_logit:
        values, usable = _logits(helpers, scores)
    else:
        values, usable = _probabilities(helpers, scores, calibrator.scale)
    if len(values) == 2:
        values = [helpers.let("z", f"{values[1]} - {values[0]}") if is_logit else values[1]]
    if source.predicted is None:
        return values, usable
    positive = _is_positive(helpers, source.predicted, calibrator.classes)
    unit = dialect.number(scales.COMPLEMENT_UNIT)
    other = f"-{values[0]}" if is_logit else f"({unit} - {values[0]} * {unit}) / {unit}"
    value = helpers.let("binary", f"CASE WHEN {positive} THEN {values[0]} ELSE {other} END")
    return [value], helpers.let("usable", f"{usable} AND {positive} IS NOT NULL")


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
    helpers: Helpers, scores: list[str], scale: scales.Scale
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
    if len(scores) > 1:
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


def _is_positive(helpers: Helpers, column: str, classes: tuple[str, ...]) -> str:
    """Whether the predicted class is the positive one; NULL if it is neither."""
    dialect = helpers.dialect
    cases = "".join(
        f" WHEN {dialect.text(spelling)} THEN {answer}"
        for name, answer in zip(classes, ("FALSE", "TRUE"), strict=True)
        for spelling in (name, *(other for other in _as_typed(name) if other not in classes))
    )
    predicted = f"CAST({INPUT}.{dialect.name(column)} AS {dialect.text_type})"
    return helpers.let("positive", f"CASE {predicted}{cases} END")


def _as_typed(name: str) -> list[str]:
    """How a floating-point or boolean column spells this class."""
    if re.fullmatch(r"-?\d+", name):
        return [name + ".0"]
    return [name.lower()] if name in ("True", "False", "TRUE", "FALSE") else []
