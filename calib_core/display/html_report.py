"""One offline HTML file with a study's answers, to send to a colleague.

It shows the values of the file's other columns only for the columns that the user chose, and
no row's exact score.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ..calibrator import Calibrator
from ..decisions import Decision, decision_curve
from ..measures import Evaluation, Way, breakdown_ways, by_columns, evaluate, find_segments
from ..reading import describe_reading
from ..study import (
    Comparison,
    Recipe,
    Result,
    Study,
    Trial,
    breakdown_of,
    map_points,
    method_notes,
    table_of,
)
from ..util import Note, listed
from . import captions, policy_tables, tables
from .figures import breakdown, methods, reliability, thresholds
from .figures.rounding import rounded
from .figures.style import ADJUSTED, ProbabilityAxis, config, standalone
from .markup import answer, bullets, paragraph, table

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem;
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
.panels > div { flex: 0 0 17rem } .panels { gap: 0 }
"""
MAX_GROUPS = 50
MAX_CURVES = 24
METRICS = ("nll", "ece", "noise_floor", "brier")
NET_BENEFIT = (
    "The decision curve. Net benefit counts true positives per row, less false positives weighted "
    "by the threshold's odds. The model helps where its line is above both others."
)


def report(
    study: Study, comparison: Comparison, result: Result | None, name: str, by: Sequence[str] = ()
) -> str:
    """`result` is what the user chose; None for the recommended method, without a policy.

    `by` names columns to break the figures down by, besides those that the calibrator takes.
    """
    parts = _Report(study, comparison, result, tuple(by))
    sections = {
        "Can I trust these scores?": parts.verdict(),
        "Which method calibrates them?": parts.method(),
        "Which policy?": parts.policy(),
        "Is acting on them worth it?": parts.decision_curve(),
        "Where are they off?": parts.groups(),
        "Notes": parts.notes(),
        "Settings": parts.settings(),
    }
    bodies = {title: "".join(pieces) for title, pieces in sections.items()}
    body = "".join(f"<h2>{title}</h2>{html}" for title, html in bodies.items() if html)
    title = f"Calibration report: {escape(name)}"
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{title}</h1>{body}</body></html>"
    )


@dataclass(frozen=True, eq=False)
class _Report:
    """Each public method yields the pieces of one section."""

    study: Study
    comparison: Comparison
    result: Result | None
    by: tuple[str, ...]

    @cached_property
    def _calibrator(self) -> Calibrator:
        if self.result is not None:
            return self.result.calibrator
        if self.comparison.segments is not None:
            return self.comparison.segments.trial.calibrator
        return self.comparison.trials[self.comparison.recommended].calibrator

    @cached_property
    def _trial(self) -> Trial:
        """The calibrator's method, as it did on the held-out rows."""
        by = self.comparison.segments.by if self.comparison.segments else ()
        recipe = Recipe(self._calibrator.method, self._calibrator.fitted.get("options", {}), by)
        return self.study.required_trial(recipe)

    @cached_property
    def _whole(self) -> Evaluation:
        return evaluate(self.study.data, bins=self.comparison.bins, binning=self.comparison.binning)

    def verdict(self) -> Iterator[str]:
        whole = self._whole
        yield answer(whole.summary)
        yield paragraph(f"{whole.details} {captions.whole_file(whole)}")
        if whole.is_plain:
            fitted = {self._calibrator.method: map_points(whole.data, self._trial)}
            figure, caption = (
                reliability.against_score(whole, fitted),
                captions.against_score(whole),
            )
        else:
            axis = ProbabilityAxis(whole.needs_log_odds)
            figure = reliability.diagram({"none": whole}, axis, place=whole.place)
            caption = captions.DIAGRAM
        yield _beside([_figure(figure, "reliability"), table(tables.figures_table(whole))])
        yield paragraph(caption)
        if whole.tags is not None:
            yield paragraph(f"The diagram pools all tags. {captions.TAGS}")
            yield table(tables.tags_table(whole.tags))

    def method(self) -> Iterator[str]:
        comparison, method = self.comparison, self._calibrator.method
        if comparison.segments is not None:
            first = "" if method == "none" else f"with {tables.method_name(method)}, and then "
            yield answer(f"The scores are calibrated {first}by {listed(comparison.segments.by)}.")
        elif method == comparison.recommended:
            yield answer(comparison.reason)
        elif method == "none":
            yield answer("The scores are kept as they are.")
        else:
            yield answer(f"The scores are calibrated with {tables.method_name(method)}.")
        yield from self._before_and_after()
        yield from self._adjustments()

        yield "<h3>All methods</h3>"
        if method != comparison.recommended:
            yield paragraph(self._calibrator.fitted.get("chosen", ""))
        yield paragraph(f"{self.study.description} {comparison.details}")
        yield _figure(methods.ranking(comparison), "ranking")
        yield paragraph(captions.RANKING)
        yield table(tables.methods_table(comparison, table_of(comparison, METRICS)))

    def _before_and_after(self) -> Iterator[str]:
        method, test = self._calibrator.method, self.comparison.test
        if method == "none" and self._calibrator.segments is None:
            return
        before, after = (
            evaluate(data, bins=self.comparison.bins, binning=self.comparison.binning)
            for data in (test, self._trial.calibrated)
        )
        look = ADJUSTED if method == "none" else method
        shown = {look: after} if before.is_plain else {"none": before, look: after}
        diagram = reliability.diagram(shown, ProbabilityAxis(self._whole.needs_log_odds))
        figures = tables.key_figures_table({"Before": before, "After": after})
        yield paragraph(captions.before_and_after(self.study, "calibration"))
        yield _beside([_figure(diagram, "before-and-after"), table(figures)])
        if method != "none" and not before.is_plain:  # the verdict's figure has a plain score's map
            yield paragraph(f"What {method} makes of a raw probability:")
            points = {method: map_points(test, self._trial)}
            yield _beside([_figure(methods.maps(points, test.kind), "map")])

    def _adjustments(self) -> Iterator[str]:
        if self.comparison.segments is None:
            return
        yield paragraph(self.comparison.segments.sentence)
        adjustments = self._calibrator.adjustments()
        if len(adjustments):
            yield table(tables.adjustments_table(adjustments.head(MAX_GROUPS)))
            yield paragraph(f"{captions.ADJUSTMENTS} {_first_of(len(adjustments))}")

    def policy(self) -> Iterator[str]:
        result = self.result
        if result is None or (decision := result.decision) is None:
            return
        raw_rule = result.calibrator.raw_rule(result.counted_raw)
        yield answer(_cause(decision.headline(raw_rule)))
        yield paragraph(f"{decision.detail} {result.description}")
        yield paragraph(decision.statement or "")
        if drawn := thresholds.picture(decision, result.calibrator.method):
            yield _figure(drawn, "policy")
        yield "".join(map(table, policy_tables.tables_of(decision)))
        if decision.policy and len(decision.data.classes) <= MAX_GROUPS:
            yield table(policy_tables.confusion_table(decision))
        yield bullets(map(_cause, decision.notes))

    def decision_curve(self) -> Iterator[str]:
        """On the held-out rows, for a positive class or for the class of the goal."""
        decision: Decision | None = self.result.decision if self.result else None
        of_class = decision.goal.of_class if decision else None
        test, method = self.comparison.test, self._calibrator.method
        has_one_score = test.kind == "binary" or (of_class is not None and test.kind != "top-label")
        if not has_one_score or test.design.gaps:
            return
        shown = {} if test.scale == "score" else {"none": test}
        if method != "none" or self._calibrator.segments is not None:
            shown[ADJUSTED if method == "none" else method] = self._trial.calibrated
        curves = {name: decision_curve(data, of_class=of_class) for name, data in shown.items()}
        yield _figure(thresholds.net_benefit(curves), "net-benefit")
        yield paragraph(f"{NET_BENEFIT} {self.study.description}")

    def groups(self) -> Iterator[str]:
        for number, way in enumerate(self._ways()):
            yield from self._breakdown(way, f"breakdown-{number}")
        segments = find_segments(self.study.data)
        names = dict.fromkeys(name for names in segments["columns"] for name in names)
        if others := [name for name in names if name not in self._chosen_columns]:
            yield paragraph(
                f"Before calibration, the model is off in segments of {listed(others)}."
            )

    @property
    def _chosen_columns(self) -> list[str]:
        taken = [column.name for column in self._calibrator.inputs.segments]
        return list(dict.fromkeys([*self.by, *taken]))

    def _ways(self) -> list[Way]:
        """By each chosen column; without any, the first way that needs none."""
        test = self.study.test
        available = () if test.columns is None else test.columns.columns
        chosen = [by_columns(test, [name]) for name in self._chosen_columns if name in available]
        return chosen or [way for way in breakdown_ways(test) if not way.columns][:1]

    def _breakdown(self, way: Way, name: str) -> Iterator[str]:
        method, data = self._calibrator.method, self.study.data
        groups = breakdown_of(
            self.study,
            self._trial,
            way,
            self._calibrator,
            bins=self.comparison.bins,
            binning=self.comparison.binning,
        )
        yield f"<h3>{escape(way.label)}</h3>"
        yield answer(groups.attrs["headline"])
        yield paragraph(f"{groups.attrs['details']} {way.description} {groups.attrs['rows']}")
        yield _figure(breakdown.picture(groups, method, data.kind), name)
        yield paragraph(captions.breakdown(groups, breakdown.MAX_SHOWN))
        yield table(tables.breakdown_table(groups.head(MAX_GROUPS)))
        yield paragraph(f"{captions.GROUPS} {_first_of(len(groups))}")
        shown = groups.head(MAX_CURVES if way.columns else breakdown.MAX_CURVES)
        curves = breakdown.curves(shown, method, data.model_output.origin.levels)
        panels = (_figure(curve, f"{name}-curve-{index}") for index, curve in enumerate(curves))
        yield _beside(panels, "beside panels")

    def notes(self) -> Iterator[str]:
        notes = [*self.comparison.notes, *self._whole.notes]
        method = self._calibrator.method
        if method in self.comparison.trials and self.comparison.segments is None:
            notes += [f"{method}: {_cause(note)}" for note in method_notes(self.comparison, method)]
        if self.result is not None:
            notes += self.result.notes
        yield bullets(map(_cause, notes))

    def settings(self) -> Iterator[str]:
        settings = {
            **self.study.split.settings,
            "measuring bins": f"{self.comparison.bins} of equal {self.comparison.binning}",
            "method": self._calibrator.method,
            **self._calibrator.fitted.get("options", {}),
        }
        lines = [
            f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in settings.items()
        ]
        yield bullets([describe_reading(self.study.data), *lines])


def _first_of(rows: int) -> str:
    return f"These are the first {MAX_GROUPS} of {rows:,}." if rows > MAX_GROUPS else ""


def _cause(message: str) -> str:
    """A reader of the report has no setting to change."""
    return Note(message).cause


def _beside(parts: Iterable[str], classes: str = "beside") -> str:
    return f'<div class="{classes}">{"".join(parts)}</div>'


def _figure(figure: go.Figure, name: str) -> str:
    figure = rounded(standalone(figure)).update_layout(width=None)
    html = figure.to_html(
        full_html=False, include_plotlyjs=False, config=config(figure, name), div_id=name
    )
    return f"<div>{html}</div>"
