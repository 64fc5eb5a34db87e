"""The SQL export: one SELECT that adds calibrated probabilities and decisions to a table."""

import textwrap

from ....calibrator import Calibrator
from ..common import cut_class, cut_value, parameter_count, require_at_most
from . import inputs, shapes
from .dialects import Dialect
from .helpers import Helpers

MOST_CLASSES = 200
MOST_PARAMETERS = 100_000


def sql_query(
    calibrator: Calibrator, dialect: Dialect, table: str, columns: tuple[str, ...]
) -> str:
    added = ["calibrated"]
    if calibrator.kind == "multiclass":
        added = [f"calibrated_{name}" for name in calibrator.classes]
    instead = "Export to Python or ONNX"
    require_at_most(MOST_CLASSES, len(added), "class", "SQL", instead)
    instead += ", choose a smaller method such as temperature"
    require_at_most(MOST_PARAMETERS, parameter_count(calibrator.map), "parameter", "SQL", instead)

    helpers, source = Helpers(dialect), inputs.source_of(calibrator, columns)
    scores, usable = inputs.cleaned(helpers, calibrator, source)
    values = shapes.calibrated(helpers, calibrator.map, scores, calibrator.scale == "logit")
    results = helpers.let_last(
        "result", (f"CASE WHEN {usable} THEN {value} END" for value in values)
    )
    if (cut := cut_value(calibrator)) is not None:
        added.append("decision")
        results.append(f"{_cut_score(results, cut_class(calibrator))} >= {dialect.number(cut)}")

    read = source.columns if source.predicted is None else (*source.columns, source.predicted)
    dialect.check_columns(read, added)
    outputs = dict(zip(map(dialect.name, added), results, strict=True))
    select = dialect.select(dialect.table(table), helpers.steps, outputs)
    header = comment(
        f"Calibration by the {calibrator.method} method, for {dialect.title}.",
        f"Expects {source.description}.",
        f"Keeps every row and column, and adds {inputs.shown(*added)}, which the table must not "
        "have yet. A row with a missing or out-of-range score gets NULL.",
    )
    return f"{header}{select}\n"


def _cut_score(results: list[str], index: int | None) -> str:
    if len(results) == 1:
        return f"1 - {results[0]}" if index == 0 else results[0]
    return f"greatest({', '.join(results)})" if index is None else results[index]


def comment(*paragraphs: str) -> str:
    lines = (line for text in paragraphs for line in textwrap.wrap(text, 96))
    # In Spark, a backslash at the end of a line would draw the next line into the comment.
    return "".join(f"-- {line} \n" if line.endswith("\\") else f"-- {line}\n" for line in lines)
