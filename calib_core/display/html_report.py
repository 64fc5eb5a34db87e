"""One offline HTML file with a study's answers, to send to a colleague."""

from collections.abc import Iterator
from html import escape

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ..calibrator import Calibrator
from ..measures import Evaluation, breakdown_ways, evaluate
from ..reading import describe_reading
from ..study import Comparison, Result, Study, breakdown_of, map_points, method_notes, table_of
from ..util import Note
from . import captions, policy_tables, tables
from .figures import breakdown, methods, reliability, thresholds
from .figures.style import ProbabilityAxis, config, standalone
from .markup import answer, bullets, paragraph, table

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
  color: #1f2430; background: white; overflow-wrap: anywhere }
h2 { margin: 2.5rem 0 0; padding-top: 1rem; border-top: 1px solid #d9dce1 }
strong { font-size: 1.15rem; font-weight: 600 } p, li { color: #4a5160 } strong { color: #1f2430 }
table { border-collapse: collapse; font-size: .85rem; margin: 1rem 0; display: block;
  overflow: auto }
th, td { padding: .3rem .6rem; border-bottom: 1px solid #d9dce1; text-align: left;
  overflow-wrap: normal }
td { white-space: nowrap }
.beside { display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: center }
.beside > div { flex: 0 1 32rem; min-width: 0 }
"""
MAX_GROUPS = 50
METRICS = ("nll", "ece", "noise_floor", "brier")


def report(study: Study, comparison: Comparison, result: Result | None, name: str) -> str:
    """`result` is what the user chose; None for the recommended method, without a policy."""
    calibrator = (result or comparison.trials[comparison.recommended]).calibrator
    whole = evaluate(study.data, bins=comparison.bins, binning=comparison.binning)
    notes = [*comparison.notes, *whole.notes, *method_notes(comparison, calibrator.method)]
    sections = {
        "Can I trust these probabilities?": _verdict(whole),
        "Which method fixes them?": _methods(study, comparison, calibrator, whole),
        "Which policy?": _policy(result),
        "Where are they off?": _breakdown(study, comparison, calibrator),
        "Notes": [bullets(map(_cause, [*notes, *(result.notes if result else ())]))],
        "Settings": [bullets(_settings(study, comparison, calibrator))],
    }
    bodies = {title: "".join(parts) for title, parts in sections.items()}
    body = "".join(f"<h2>{title}</h2>{html}" for title, html in bodies.items() if html)
    title = f"Calibration report: {escape(name)}"
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{title}</h1>{body}</body></html>"
    )


def _verdict(whole: Evaluation) -> Iterator[str]:
    axis = ProbabilityAxis(whole.needs_log_odds)
    diagram = reliability.diagram({"none": whole}, axis, place=whole.place)
    yield answer(whole.summary) + paragraph(captions.whole_file(whole))
    yield _beside(_figure(diagram, "reliability"), table(tables.figures_table(whole)))
    yield paragraph(captions.DIAGRAM)
    if whole.tags is not None:
        yield paragraph(f"The diagram pools all tags. {captions.TAGS}")
        yield table(tables.tags_table(whole.tags))


def _methods(
    study: Study, comparison: Comparison, calibrator: Calibrator, whole: Evaluation
) -> Iterator[str]:
    method, test = calibrator.method, comparison.test
    yield answer(comparison.reason) + paragraph(study.description)
    yield _figure(methods.ranking(comparison), "ranking") + paragraph(captions.ranking(comparison))
    yield table(tables.methods_table(comparison, table_of(comparison, METRICS)))
    yield bullets(tables.notes_by_method(comparison.table))
    if method != comparison.recommended:
        yield answer(f"The method chosen is {method}.")
        yield paragraph(calibrator.fitted.get("chosen", ""))
    if method == "none":
        return
    before = evaluate(test, bins=comparison.bins, binning=comparison.binning)
    after, axis = comparison.evaluations[method], ProbabilityAxis(whole.needs_log_odds)
    diagram = reliability.diagram({"none": before, method: after}, axis)
    key_figures = tables.key_figures_table({"Before": before, "After": after})
    yield paragraph(captions.before_and_after(study, method))
    yield _beside(_figure(diagram, "before-and-after"), table(key_figures))
    points = {method: map_points(test, comparison.trials[method])}
    yield paragraph(f"What {method} makes of a raw probability:")
    yield _beside(_figure(methods.maps(points, test.kind), "map"))


def _policy(result: Result | None) -> Iterator[str]:
    if result is None or (decision := result.decision) is None:
        return
    yield answer(_cause(decision.answer)) + paragraph(result.description)
    method, raw_rule = result.calibrator.method, result.calibrator.raw_rule(result.counted_raw)
    yield "".join(map(paragraph, filter(None, [decision.statement, raw_rule])))
    if decision.curves is not None:
        yield _figure(thresholds.precision(decision, method, ProbabilityAxis()), "precision")
    elif decision.policy and decision.rules:
        yield _figure(thresholds.classes(decision), "classes")
    yield "".join(map(table, policy_tables.tables_of(decision)))
    if decision.policy and len(decision.data.classes) <= MAX_GROUPS:
        yield table(policy_tables.confusion_table(decision))
    yield bullets(map(_cause, decision.notes))


def _breakdown(study: Study, comparison: Comparison, calibrator: Calibrator) -> Iterator[str]:
    way = breakdown_ways(study.test)[0]
    groups = breakdown_of(study, comparison, way, calibrator)
    if calibrator.policy is None:  # nobody set the cut that precision was counted at
        groups = groups.drop(columns="precision", errors="ignore")
    yield answer(groups.attrs["headline"])
    yield paragraph(f"{way.label}. {way.description} {groups.attrs['rows']}")
    yield _figure(breakdown.picture(groups, calibrator.method, study.data.kind), "breakdown")
    yield paragraph(captions.breakdown(groups, breakdown.MAX_SHOWN))
    yield table(tables.breakdown_table(groups.head(MAX_GROUPS)))
    if len(groups) > MAX_GROUPS:
        yield paragraph(f"These are the first {MAX_GROUPS} of {len(groups):,}.")


def _settings(study: Study, comparison: Comparison, calibrator: Calibrator) -> list[str]:
    settings = {
        **study.split.settings,
        "measuring bins": f"{comparison.bins} of equal {comparison.binning}",
        "method": calibrator.method,
        **calibrator.fitted["options"],
    }
    listed = (f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in settings.items())
    return [describe_reading(study.data), *listed]


def _cause(message: str) -> str:
    """A reader of the report has no setting to change."""
    return Note(message).cause


def _beside(*parts: str) -> str:
    return f'<div class="beside">{"".join(parts)}</div>'


def _figure(figure: go.Figure, name: str) -> str:
    figure = standalone(figure).update_layout(width=None)
    html = figure.to_html(
        full_html=False, include_plotlyjs=False, config=config(figure, name), div_id=name
    )
    return f"<div>{html}</div>"
