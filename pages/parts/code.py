"""Parameters, generated code and queries on the Export page."""

from functools import partial
from typing import Any

import streamlit as st

from calib_core import Calibrator, Predictions, export
from calib_core.deploy import DIALECTS, export_input, sample_query, summary_query
from calib_core.reading import Table
from calib_core.util import listed

from . import downloads, text
from .workspace import current, kept

MAX_SHOWN = 20_000  # characters; the download is always whole
FILES = {"python": "calibrator.py", "sql": "calibrate.sql", "onnx": "calibrator.onnx"}


def parameters(calibrator: Calibrator) -> None:
    lines = [f"{name} = {_shortened(value)}" for name, value in calibrator.parameters.items()]
    if lines:
        st.code("\n".join(lines), None, wrap_lines=True)
    order = (
        "" if calibrator.kind == "top-label" else f"; class order {listed(calibrator.classes, 12)}"
    )
    text.aside(f"Input: {calibrator.kind} scores on the {calibrator.scale} scale{order}.")


def _shortened(value: Any, most: int = 12) -> str:
    if isinstance(value, dict):
        parts = (f"{name}={_shortened(part, 4)}" for name, part in value["parameters"].items())
        return f"\n    ({', '.join(parts)})"
    if not isinstance(value, list):
        return f"{value:.6g}"
    rest = [f"... {len(value) - most:,} more"] if len(value) > most else []
    joint = ",\n    " if value and isinstance(value[0], list) else ", "
    return f"[{joint.join([*(_shortened(part, 4) for part in value[:most]), *rest])}]"


def exported(calibrator: Calibrator, to: str, table: Table) -> None:
    options: dict[str, Any] = {}
    if to == "sql":
        with st.container(horizontal=True):
            options = _dialect_and_table()
            columns = st.text_input(
                "Score columns",
                placeholder="as in the file",
                help="If your table names them otherwise: in class order, separated by commas.",
                **_typed(f"sql-columns-{current().key}"),
            )
        options["columns"] = [name.strip() for name in columns.split(",")] if columns else None
    content = current().cached(
        "export", (calibrator, to, options), partial(export, calibrator, to, **options)
    )
    takes = export_input(calibrator, to, **{k: v for k, v in options.items() if k != "table"})
    text.aside(takes.takes)
    for conversion in takes.needed_for(table):
        text.notes([conversion.words])
        st.code(conversion.code, "sql" if to == "sql" else "python", wrap_lines=True)
    downloads.button(f"Download {FILES[to]}", lambda: content, FILES[to])
    if isinstance(content, str):
        more = "\n... (the download has the rest)" if len(content) > MAX_SHOWN else ""
        st.code(content[:MAX_SHOWN] + more, to, height=420)


def queries(data: Predictions) -> None:
    st.caption(
        "Leave the rows in your engine. Run this there, save the small result as CSV or Parquet, "
        "and upload it like any file. The SQL export then calibrates the full table in place."
    )
    with st.container(horizontal=True):
        options = _dialect_and_table()
        if data.kind in ("multiclass", "multilabel"):
            rows = st.number_input(
                "Rows to sample", 1000, 10**7, 200_000, 10_000, **kept("sample-rows")
            )
            query = sample_query(**options, rows=rows)
        else:
            options["score"] = st.text_input("Score column", "score", **_typed("query-score"))
            options["label"] = st.text_input("Label column", "label", **_typed("query-label"))
            if data.kind == "top-label":
                options["predicted"] = st.text_input(
                    "Predicted column", "predicted", **_typed("query-predicted")
                )
            query = summary_query(**options, scale=data.scale)
    st.code(query, "sql", height=380)


def _dialect_and_table() -> dict[str, Any]:
    return {
        "dialect": st.selectbox("Dialect", list(DIALECTS), **kept("dialect")),
        "table": st.text_input("Table", "predictions", **_typed("table")),
    }


def _typed(key: str) -> dict[str, Any]:
    """A text box that takes effect while typing, so that the code below follows it."""
    return {**kept(key), "live": True}
