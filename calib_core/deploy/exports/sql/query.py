"""The SQL export: one SELECT that adds calibrated probabilities and decisions to a table."""

from ....calibrator import Calibrator
from ...outputs import DECIDED, calibrated_names, result_names
from ..columns import InputColumns
from ..limits import SMALLER_METHOD, parameter_count, require_at_most
from ..lowering import Lowering, given_scores
from ..wording import comment, shown
from .dialects import Dialect
from .printer import QueryPrinter
from .reading import score_expressions
from .steps import INPUT, Helpers

MAX_CLASSES = 200
MAX_PARAMETERS = 100_000


def sql_query(
    calibrator: Calibrator, source: InputColumns, expects: list[str], dialect: Dialect, table: str
) -> str:
    noun = "tag" if calibrator.kind == "multilabel" else "class"
    instead = "export to Python or ONNX"
    require_at_most(MAX_CLASSES, len(calibrated_names(calibrator)), noun, "SQL", instead)
    instead += f", {SMALLER_METHOD}"
    require_at_most(MAX_PARAMETERS, parameter_count(calibrator), "parameter", "SQL", instead)
    added = result_names(calibrator)
    dialect.check_columns(source.columns, added)

    helpers = Helpers()
    results = _result_columns(calibrator, source, dialect, helpers)
    outputs = dict(zip(map(dialect.name, added), results, strict=True))
    select = dialect.select(dialect.table(table), helpers.steps, outputs)

    header = [
        f"Calibration by the {calibrator.method} method, for {dialect.title}.",
        *expects,
        f"Keeps every row and column, and adds {shown(*added)}, which the table must not have yet. "
        "A row with a missing or unusable score gets NULL.",
    ]
    if DECIDED in added:
        header.append(f"{DECIDED} is also NULL for review.")
    return f"{comment('--', header)}{select}\n"


def _result_columns(
    calibrator: Calibrator, source: InputColumns, dialect: Dialect, helpers: Helpers
) -> list[str]:
    """A helper column for each of `result_names`, which is NULL in an unusable row."""
    scores = score_expressions(dialect, helpers, calibrator.inputs, source)
    for column in source.segments:  # each must be there, even if it adjusts nothing
        helpers.let_input("segment", f"{INPUT}.{dialect.name(column.name)} IS NULL")
    results = Lowering(calibrator, source).results(given_scores(calibrator.inputs, source.width))
    (usable,), *printed = QueryPrinter(dialect, helpers, scores).print(results.all)
    values = [entry for entries in printed for entry in entries]
    if results.decided is not None:
        names = (
            f"WHEN {at} THEN {dialect.text(name)}" for at, name in enumerate(calibrator.classes)
        )
        values[-1] = f"CASE {values[-1]} {' '.join(names)} END"
    return helpers.let_last("result", (f"CASE WHEN {usable} THEN {value} END" for value in values))
