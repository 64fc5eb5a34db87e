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
        case Evaluation():
            sentence, details = result.summary, [result.details]
            if result.tags is None:
                table = tables.figures_table(result)
            else:
                table = tables.tags_table(result.tags)
        case Comparison():
            sentence, details = result.reason, [result.details]
            if result.segments is not None:
                details.append(result.segments.sentence)
            table = tables.methods_table(result, result.table)
        case ModelComparison():
            sentence, details = result.reason, [result.details]
            table = tables.models_table(result.table)
        case Check():
            sentence, details = result.summary, [*result.details, result.next_step or ""]
            table = check_tables.findings_table(result)
        case _:
            raise TypeError(type(result))
    parts = [markup.answer(sentence), markup.paragraph(" ".join(details))]
    if len(table):
        parts.append(markup.table(table))
    return "".join([*parts, markup.bullets(result.notes)])
