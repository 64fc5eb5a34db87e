"""Choose the export."""

from typing import Literal, overload

from ...calibrator import Calibrator
from ...util import CalibrationError, Setting, require_choice
from .columns import Columns, InputColumns, input_columns
from .inputs import ExportInput, describe
from .onnx_model import onnx_model
from .python_module import python_module
from .sql.dialects import dialect_named
from .sql.query import sql_query

TARGETS = ("python", "sql", "onnx")


@overload
def export(
    calibrator: Calibrator,
    to: Literal["python", "sql"],
    *,
    dialect: str = ...,
    table: str = ...,
    columns: Columns = ...,
) -> str: ...
@overload
def export(
    calibrator: Calibrator, to: str, *, dialect: str = ..., table: str = ..., columns: Columns = ...
) -> str | bytes: ...
def export(
    calibrator: Calibrator,
    to: str,
    *,
    dialect: str = "duckdb",
    table: str = "predictions",
    columns: Columns = None,
) -> str | bytes:
    """Write a calibrator, with its input handling and policy, for use without this package.

    Parameters
    ----------
    to : "python", "sql" or "onnx"
        A module that needs NumPy alone, one SELECT, or a float64 ONNX model.
    dialect : "duckdb", "postgresql" or "spark"
    table : str
        The table that the SQL reads. Dots separate catalog, schema and table.
    columns : str or sequence of str, optional
        The score columns, in class order, where they differ from those of the fit. For a
        predicted class with its confidence: the confidence, then the predicted class.

    Returns
    -------
    str, or bytes for ONNX
    """
    source = _source(calibrator, to, columns)
    engine = dialect_named(dialect)
    expects = describe(calibrator, source, to, engine)
    if to != "sql":
        return (python_module if to == "python" else onnx_model)(calibrator, source, expects)
    if calibrator.origin.form == "named" and not columns:
        (conversion,) = expects.conversions
        raise CalibrationError(
            f"SQL needs one column per class. {conversion.words} {conversion.code}.",
            "Then name those columns with {}.",
            Setting("columns", source.scores),
        )
    return sql_query(calibrator, source, expects.paragraphs, engine, table)


def export_input(
    calibrator: Calibrator, to: str, *, dialect: str = "duckdb", columns: Columns = None
) -> ExportInput:
    """What `export` takes with these settings, and what must be converted first."""
    return describe(calibrator, _source(calibrator, to, columns), to, dialect_named(dialect))


def _source(calibrator: Calibrator, to: str, columns: Columns) -> InputColumns:
    if not isinstance(calibrator, Calibrator):
        raise CalibrationError(
            f"export takes a Calibrator, not {type(calibrator).__name__}. Get one from fit or load."
        )
    require_choice("export", to, TARGETS)
    return input_columns(calibrator, columns, to)
