"""Choose the export."""

from os import PathLike
from typing import Literal, overload

from ...calibrator import Calibrator
from ...util import CalibrationError, Setting, require_choice
from .columns import Columns, InputColumns, input_columns
from .inputs import ExportInput, describe
from .python.module import python_module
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
    calibrator: Calibrator,
    to: str,
    *,
    dialect: str = ...,
    table: str = ...,
    columns: Columns = ...,
    attach_to: str | PathLike[str] | bytes | None = ...,
    model_output: str | None = ...,
) -> str | bytes: ...
def export(
    calibrator: Calibrator,
    to: str,
    *,
    dialect: str = "duckdb",
    table: str = "predictions",
    columns: Columns = None,
    attach_to: str | PathLike[str] | bytes | None = None,
    model_output: str | None = None,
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
    attach_to : path or bytes, optional
        The ONNX model that gives the scores. The result is that model with the calibrator's
        outputs added.
    model_output : str, optional
        Which of that model's outputs holds the scores, if several could.

    Returns
    -------
    str, or bytes for ONNX
    """
    source = _source(calibrator, to, columns)
    engine = dialect_named(dialect)
    expects = describe(calibrator.inputs, source, to, engine)
    if attach_to is not None and to != "onnx":
        raise CalibrationError(
            "Only the ONNX export can be attached to a model.", "Leave out {}.", "attach_to"
        )
    if model_output is not None and attach_to is None:
        raise CalibrationError("An output needs its model.", "Name that with {}.", "attach_to")
    if to == "python":
        return python_module(calibrator, source, expects)
    if to == "onnx":
        from .onnx import attached_model, onnx_model  # onnx is slow to import

        if attach_to is None:
            return onnx_model(calibrator, source, expects)
        return attached_model(calibrator, columns, attach_to, model_output)
    if calibrator.origin.form == "named" and not columns:
        steps = " ".join(f"{each.words} {each.code}." for each in expects.conversions)
        raise CalibrationError(
            f"SQL needs one column per class. {steps}",
            "Then name those columns with {}.",
            Setting("columns", source.scores),
        )
    return sql_query(calibrator, source, expects.paragraphs, engine, table)


def export_input(
    calibrator: Calibrator, to: str, *, dialect: str = "duckdb", columns: Columns = None
) -> ExportInput:
    """What `export` takes with these settings, and what must be converted first."""
    source = _source(calibrator, to, columns)
    return describe(calibrator.inputs, source, to, dialect_named(dialect))


def _source(calibrator: Calibrator, to: str, columns: Columns) -> InputColumns:
    if not isinstance(calibrator, Calibrator):
        raise CalibrationError(
            f"export takes a Calibrator, not {type(calibrator).__name__}. Get one from fit or load."
        )
    require_choice("export", to, TARGETS)
    return input_columns(calibrator, columns, to)
