"""Parameters, generated code and queries on the Export page."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from calib_core import Calibrator, Predictions, export
from calib_core.deploy import DIALECTS, export_input, formula, sample_query, summary_query
from calib_core.reading import Table

from . import downloads, text, uploads
from .files import File
from .workspace import current, file_key, kept, set_setting, setting

MAX_SHOWN = 20_000  # characters; the download is always whole
FILES = {"python": "calibrator.py", "sql": "calibrate.sql", "onnx": "calibrator.onnx"}
HOST_MODEL = "onnx-model"


def parameters(calibrator: Calibrator) -> None:
    text.aside(export_input(calibrator, "sql").takes)
    if calibrator.origin.levels and not calibrator.inputs.segments:
        levels = list(calibrator.origin.levels)
        table = pd.DataFrame({"Word": levels, "Probability": calibrator.predict_proba(levels)})
        text.table(table, {"Probability": "percent"})
    lines = [f"{name} = {_shortened(value)}" for name, value in calibrator.parameters.items()]
    if lines:
        st.code("\n".join(lines), None, wrap_lines=True)
    if calibrator.segments is not None:
        text.table(calibrator.adjustments(), {"shift": "%.3f", "slope": "%.3f"})
    with st.expander("The formula"):
        latex, words = formula(calibrator)
        st.latex(latex)
        st.text(words)


def _shortened(value: Any, most: int = 12) -> str:
    """A number, a list of at most so many entries, or a map within a map."""
    if isinstance(value, dict):
        inner = value.get("parameters", value)
        parts = (f"{name}={_shortened(part, 4)}" for name, part in inner.items())
        return f"({', '.join(parts)})"
    if not isinstance(value, list):
        return f"{value:.6g}"
    entries = [_shortened(part, 4) for part in value[:most]]
    if len(value) > most:
        entries.append(f"... {len(value) - most:,} more")
    is_nested = bool(value) and isinstance(value[0], list | dict)
    separator = ",\n    " if is_nested else ", "
    return f"[{separator.join(entries)}]"


def exported(calibrator: Calibrator, to: str, table: Table) -> None:
    options: dict[str, Any] = {}
    if to == "sql":
        options = _sql_options()
    elif to == "onnx":
        options = _host_model()
    make = partial(export, calibrator, to, **options)
    content = current().cached("export", (calibrator, to, options), make)
    if "attach_to" in options:
        text.aside(f"That output must hold what the fit had: {_fitted_scores(calibrator)}.")
    else:
        _say_what_it_takes(calibrator, to, options, table)
    downloads.button(f"Download {FILES[to]}", lambda: content, FILES[to])
    if isinstance(content, str):
        more = "\n... (the download has the rest)" if len(content) > MAX_SHOWN else ""
        st.code(content[:MAX_SHOWN] + more, to, height=420)


def _fitted_scores(calibrator: Calibrator) -> str:
    if calibrator.scale == "score":
        return "the same score"
    return f"scores on the {calibrator.scale} scale, with the classes in the same order"


def _say_what_it_takes(
    calibrator: Calibrator, to: str, options: dict[str, Any], table: Table
) -> None:
    about_input = {name: value for name, value in options.items() if name != "table"}
    takes = export_input(calibrator, to, **about_input)
    text.aside(takes.takes)
    for conversion in takes.needed_for(table):
        text.notes([conversion.words])
        st.code(conversion.code, "sql" if to == "sql" else "python", wrap_lines=True)


def _sql_options() -> dict[str, Any]:
    with st.container(horizontal=True):
        options = _dialect_and_table()
        columns = st.text_input(
            "Score columns",
            placeholder="as in the file",
            help="If your table names them otherwise: in class order, separated by commas.",
            **_typed(f"sql-columns-{current().key}"),
        )
    options["columns"] = [name.strip() for name in columns.split(",")] if columns else None
    return options


def _host_model() -> dict[str, Any]:
    """The ONNX model to attach the calibrator to, if the user has given one."""
    key = file_key(HOST_MODEL)
    model: File | None = setting(key)
    if model is None:
        about = "Optional. You get this model back, with the calibrator added to its output."
        uploads.file_input(
            "Attach to your model", HOST_MODEL, partial(set_setting, key), help=about
        )
        return {}
    uploads.file_name(model.name, HOST_MODEL, partial(set_setting, key, None))
    output = st.text_input(
        "Model output",
        placeholder="the only one that could hold the scores",
        **_typed(file_key("model-output")),
    )
    return {"attach_to": model.content, "model_output": output or None}


def queries(data: Predictions, by: tuple[str, ...]) -> None:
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
            options |= _summary_columns(data)
            query = summary_query(**options, scale=data.scale, by=by)
    st.code(query, "sql", height=380)


def _summary_columns(data: Predictions) -> dict[str, str]:
    """The table's columns, which are likely to have the names that they have in the file."""
    origin = data.model_output.origin
    has_own_column = origin.form == "columns" or data.kind == "top-label"
    score = origin.scores[-1] if origin.scores and has_own_column else "score"
    defaults = {"score": score, "label": origin.label or "label"}
    if data.kind == "top-label":
        defaults["predicted"] = origin.predicted or "predicted"
    return {
        role: st.text_input(f"{role.title()} column", name, **_typed(file_key(f"query-{role}")))
        for role, name in defaults.items()
    }


def _dialect_and_table() -> dict[str, Any]:
    dialect = st.selectbox("Dialect", list(DIALECTS), **kept("dialect"))
    return {"dialect": dialect, "table": st.text_input("Table", "predictions", **_typed("table"))}


def _typed(key: str) -> dict[str, Any]:
    """A text box that takes effect while typing, so that the code below follows it."""
    return {**kept(key), "live": True}
