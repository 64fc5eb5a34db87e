"""Each result's picture, and its sentence and table in a notebook. See `util.Displayed`."""

import plotly.graph_objects as go

from ..measures import Evaluation
from ..study import Comparison, ModelComparison
from . import markup, tables
from .figures import reliability
from .figures.style import ProbabilityAxis, standalone


def figure_of(result: object) -> go.Figure:
    match result:
        case Evaluation():
            top_label = result.data.kind != "binary"
            figure = reliability.overlaid(
                {"none": result.reliability}, top_label, ProbabilityAxis()
            )
        case _:
            raise TypeError(type(result))
    return standalone(figure)


def html_of(result: object) -> str:
    match result:
        case Evaluation():
            sentence, table = result.summary, tables.bins_table(result.reliability)
        case Comparison():
            sentence, table = result.reason, tables.methods_table(result, result.table)
        case ModelComparison():
            sentence, table = result.reason, tables.models_table(result.table)
        case _:
            raise TypeError(type(result))
    return markup.answer(sentence) + markup.table(table) + markup.bullets(result.notes)
