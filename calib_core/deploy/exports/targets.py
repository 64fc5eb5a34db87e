"""Choose the export."""

from collections.abc import Iterable, Sequence
from typing import Literal, overload

from ...calibrator import Calibrator
from ...util import CalibrationError, require_choice
from .onnx_model import onnx_model
from .python_module import python_module
from .sql.dialects import dialect_named
from .sql.query import sql_query

TARGETS = ("python", "sql", "onnx")

Columns = str | Sequence[str] | None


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
    """Write a calibrator, with its input handling and threshold, for use without this package.

    Parameters
    ----------
    to : "python", "sql" or "onnx"
        A module that needs NumPy alone, one SELECT, or a float64 ONNX model.
    dialect : "duckdb", "postgresql" or "spark"
    table : str
        The table that the SQL reads. Dots separate catalog, schema and table.
    columns : str or sequence of str, optional
        The score columns, in class order, where they differ from those of the fit.

    Returns
    -------
    str, or bytes for ONNX
    """
    if not isinstance(calibrator, Calibrator):
        raise CalibrationError(
            f"export takes a Calibrator, not {type(calibrator).__name__}. Get one from fit or load."
        )
    require_choice("export", to, TARGETS)
    engine, names = dialect_named(dialect), _names(columns)
    if to == "sql":
        return sql_query(calibrator, engine, table, names)
    return (python_module if to == "python" else onnx_model)(calibrator, names)


def _names(columns: Columns) -> tuple[str, ...]:
    if columns is None:
        return ()
    several = isinstance(columns, Iterable) and not isinstance(columns, str)
    names = list(columns) if several else [columns]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise CalibrationError("columns= takes a column name, or several different names, as text.")
    return tuple(map(str, names))
