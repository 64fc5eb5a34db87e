"""Each result's picture, and its sentence and table in a notebook. See `util.Displayed`."""

import plotly.graph_objects as go

from ..deploy import Check
from ..measures import Evaluation
from ..study import Comparison, ModelComparison
from . import check_tables, markup, tables
from .figures import checks, methods, models, reliability
from .figures.style import ProbabilityAxis, standalone


def figure_of(result: object) -> go.Figure:
    match result:
        case Evaluation(is_plain=True):
            figure = reliability.against_score(result)
        case Evaluation():
            axis = ProbabilityAxis(result.needs_log_odds)
            name = "calibrated" if result.data.model_output.provenance.calibrator else "the model"
            figure = reliability.diagram(
                {"none": result}, axis, place=result.place, names={"none": name}
            )
        case Comparison():
            figure = methods.ranking(result)
        case ModelComparison():
            figure = models.losses(result)
        case Check():
            figure = next(iter(checks.pictures(result).values()))
        case _:
            raise TypeError(type(result))
    return standalone(figure)


def html_of(result: object) -> str:
    match result:
        case Evaluation(tags=None):
            sentence, table = result.summary, tables.figures_table(result)
        case Evaluation():
            sentence, table = result.summary, tables.tags_table(result.tags)
        case Comparison():
            sentence, table = result.reason, tables.methods_table(result, result.table)
        case ModelComparison():
            sentence, table = result.reason, tables.models_table(result.table)
        case Check():
            sentence = result.summary
            table = check_tables.findings_table(result)
        case _:
            raise TypeError(type(result))
    shown = markup.table(table) if len(table) else ""
    details = result.details if isinstance(result.details, str) else " ".join(result.details)
    if isinstance(result, Check) and result.next_step:
        details += f" {result.next_step}"
    return (
        markup.answer(sentence) + markup.paragraph(details) + shown + markup.bullets(result.notes)
    )
