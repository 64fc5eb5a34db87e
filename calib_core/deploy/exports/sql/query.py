"""The SQL export: one SELECT that adds calibrated probabilities and decisions to a table."""

from collections.abc import Iterable
from typing import assert_never

from ....calibrator import Calibrator
from ....decisions import policies
from ...outputs import DECIDED, calibrated_names, result_names
from ..columns import InputColumns
from ..common import ClassPolicy, class_cuts, cut_of, parameter_count, require_at_most
from ..wording import comment, shown
from . import cleaning, shapes
from .dialects import Dialect
from .helpers import Helpers

MAX_CLASSES = 200
MAX_PARAMETERS = 100_000


def sql_query(
    calibrator: Calibrator, source: InputColumns, expects: list[str], dialect: Dialect, table: str
) -> str:
    instead = "Export to Python or ONNX"
    noun = "tag" if calibrator.kind == "multilabel" else "class"
    require_at_most(MAX_CLASSES, len(calibrated_names(calibrator)), noun, "SQL", instead)
    instead += ", choose a smaller method such as temperature"
    require_at_most(MAX_PARAMETERS, parameter_count(calibrator), "parameter", "SQL", instead)

    helpers, added = Helpers(dialect), result_names(calibrator)
    dialect.check_columns(source.columns, added)
    outputs = dict(
        zip(map(dialect.name, added), _results(helpers, calibrator, source), strict=True)
    )
    select = dialect.select(dialect.table(table), helpers.steps, outputs)
    header = [
        f"Calibration by the {calibrator.method} method, for {dialect.title}.",
        *expects,
        f"Keeps every row and column, and adds {shown(*added)}, which the table must not have yet. "
        "A row with a missing or out-of-range score gets NULL."
        + f" {DECIDED} is also NULL for review."
        * (DECIDED in added),
    ]
    return f"{comment('--', header)}{select}\n"


def _results(helpers: Helpers, calibrator: Calibrator, source: InputColumns) -> list[str]:
    """An expression for each of `result_names`."""
    form, dialect = calibrator.policy, helpers.dialect
    scores, usable = cleaning.cleaned(helpers, calibrator, source)
    q = shapes.calibrated(helpers, calibrator.map, scores, calibrator.scale == "logit")

    def if_usable(*values: str) -> list[str]:
        return helpers.let_last("result", (f"CASE WHEN {usable} THEN {v} END" for v in values))

    match form:
        case None:
            return if_usable(*q)
        case policies.Threshold():
            q = if_usable(*q)
            return [*q, f"{_cut_score(q, form.index)} >= {dialect.number(form.cut)}"]
        case policies.PerTag():
            q, cuts = if_usable(*q), map(dialect.number, class_cuts(form))
            return [*q, *(f"{each} >= {cut}" for each, cut in zip(q, cuts, strict=True))]
    *q, decided = if_usable(*q, _decided(helpers, form, q, source))
    names = "".join(f" WHEN {at} THEN {dialect.text(name)}" for at, name in enumerate(form.classes))
    selected = f"{decided} = 1" if form.kind == "binary" else f"{decided} >= 0"
    return [*q, selected, f"CASE {decided}{names} END"]


def _cut_score(q: list[str], index: int | None) -> str:
    if len(q) == 1:
        return f"1 - {q[0]}" if index == 0 else q[0]
    return f"greatest({', '.join(q)})" if index is None else q[index]


def _decided(helpers: Helpers, form: ClassPolicy, q: list[str], source: InputColumns) -> str:
    """The decided class's index, or -1 for review."""
    dialect, number = helpers.dialect, helpers.dialect.number
    match form:
        case policies.EitherClass() | policies.PerClass():
            if form.kind == "top-label" and source.predicted:
                top, highest = (
                    cleaning.predicted_index(helpers, source.predicted, form.classes),
                    q[0],
                )
            else:
                q = [f"1 - {q[0]}", q[0]] if form.kind == "binary" else q
                highest = helpers.let("highest", f"greatest({', '.join(q)})")
                top = helpers.let("class", _first(f"{each} = {highest}" for each in q))
            cut = dialect.pick(class_cuts(form), f"greatest({top}, 0)")
            return f"CASE WHEN {highest} >= {cut} THEN {top} ELSE -1 END"
        case policies.Band(flag=flag, clear=clear):
            flagged, cleared = (
                f"{q[0]} >= {number(cut_of(flag))}",
                f"{q[0]} <= {number(cut_of(clear))}",
            )
            return f"CASE WHEN {flagged} THEN 1 WHEN {cleared} THEN 0 ELSE -1 END"
        case policies.LeastCost(costs=costs):
            q = helpers.let_each("q", (dialect.flushed(each, shapes.NEGLIGIBLE) for each in q))
            expected = [shapes.linear(helpers, action, q, 0) for action in zip(*costs, strict=True)]
            least = helpers.let("least", f"least({', '.join(expected)}) + {number(form.tie)}")
            return _first(f"{each} <= {least}" for each in expected[: len(form.classes)])
    assert_never(form)


def _first(conditions: Iterable[str]) -> str:
    """The index of the first condition that holds, or -1."""
    cases = "".join(f" WHEN {holds} THEN {index}" for index, holds in enumerate(conditions))
    return f"CASE{cases} ELSE -1 END"
