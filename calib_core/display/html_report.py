"""One offline HTML file with a comparison's answers, to send to a colleague."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ..data import view_name
from ..measures import evaluate, score_histogram
from ..reading import describe_reading
from ..study import Comparison, Result, Study, map_points, method_notes
from . import tables
from .figures import methods, reliability
from .figures.style import ProbabilityAxis

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem;
  color: #1f2430; background: white }
h2 { margin-top: 2.5rem } .answer { font-size: 1.2rem; font-weight: 600 }
table { border-collapse: collapse; font-size: .8rem; margin: 1rem 0; display: block;
  overflow: auto }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d9dce1; text-align: left }
td { white-space: nowrap }
"""


def report(study: Study, comparison: Comparison, result: Result | None, name: str) -> str:
    """`result` is what the user chose; None for the recommended method, without a policy."""
    method = result.calibrator.method if result else comparison.recommended
    test, trial, axis = comparison.test, comparison.trials[method], ProbabilityAxis()
    shown = {"none": test, method: trial.calibrated}
    bins, binning = comparison.bins, comparison.binning
    evaluations = {key: evaluate(data, bins=bins, binning=binning) for key, data in shown.items()}
    diagram = reliability.overlaid(
        {key: evaluation.reliability for key, evaluation in evaluations.items()},
        test.kind != "binary",
        axis,
        {key: score_histogram(data) for key, data in shown.items()},
    )
    maps = {key: map_points(test, each) for key, each in comparison.trials.items()}
    table = comparison.table
    settings = {**study.split.settings, "measuring bins": f"{bins} of equal {binning}"}
    settings |= {"method shown": method, **trial.calibrator.fitted["options"]}
    parts = [
        f"<h1>Calibration report: {escape(name)}</h1>",
        _answer("Can I trust these probabilities?", evaluations["none"].summary),
        _text(f"Measures look at {view_name(test)}. {study.description}"),
        _figure(diagram),
        _answer("Which method?", comparison.reason),
        _table(tables.methods_table(comparison, table)),
        _list(tables.notes_by_method(table)),
        _figure(methods.maps(maps, test.kind == "multiclass")),
        _answer("Which policy?", result.decision.answer) if result and result.decision else "",
        "<h2>Notes</h2>",
        _list([*comparison.notes, *method_notes(comparison, method)] or ["None."]),
        "<h2>Settings</h2>",
        _list([describe_reading(test), *(f"{key}: {value}" for key, value in settings.items())]),
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f"<title>Calibration report</title><style>{STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head><body>{''.join(parts)}</body></html>"
    )


def _answer(question: str, answer: str) -> str:
    return f'<h2>{question}</h2><p class="answer">{escape(answer)}</p>'


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _list(items: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>"


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, escape=True)


def _figure(figure: go.Figure) -> str:
    # Importing Streamlit swaps Plotly's default template for one that only it can colour.
    figure = go.Figure(figure.data, {**figure.layout.to_plotly_json(), "template": "plotly_white"})
    config = {"displaylogo": False, "showSendToCloud": False}
    return figure.to_html(full_html=False, include_plotlyjs=False, config=config)
