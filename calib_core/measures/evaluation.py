"""The metrics of one set of predictions, each computed on first use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import pandas as pd

from ..data import Predictions, View, class_views, overall_view, require_labels, view_name
from ..util import Displayed, check_bins, counted
from . import metrics, scoring
from .binned import Binned, bin_view, classwise_ece, drawable_bins, log_odds_bins
from .evidence import Place
from .intervals import Intervals
from .tags import overall_verdict, tag_table
from .verdict import Verdict, examine, verdict

IN_SAMPLE = "The calibrator was fitted on these rows, so these figures flatter it."
RARE = 0.05  # outcomes, or ends of the scale, that a linear axis squeezes into its last bin


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """What `evaluate` returns.

    ECE, MCE, AUC, slope and intercept look at `view`: the positive class of binary data, and the
    top label otherwise. For multi-label data, metrics are means over the tags. A metric that the
    data cannot give is None, and `notes` says why.
    """

    data: Predictions
    bins: int
    binning: str

    @property
    def view(self) -> str:
        return view_name(self.data)

    @property
    def rows(self) -> int:
        return self.data.rows

    @property
    def ece(self) -> float:
        """The weighted mean over bins of |mean outcome - mean probability|."""
        return fmean(each.ece for each in self._each_binned)

    @property
    def mce(self) -> float:
        """The largest gap of any bin."""
        return max(each.mce for each in self._each_binned)

    @property
    def noise_floor(self) -> float:
        """The ECE that a calibrated model with these scores stays under 95% of the time."""
        return fmean(each.noise_floor for each in self._each_binned)

    @cached_property
    def classwise_ece(self) -> float | None:
        """The mean of each class's ECE against the rest. None for top-label data."""
        if self.data.kind == "top-label":
            return None
        if self.data.kind == "multilabel":
            return self.ece
        if self.data.kind == "binary":  # the two differ only by scores that lie on an edge
            negative = next(class_views(self.data))
            return (self.ece + bin_view(negative, self.bins, self.binning).ece) / 2
        return classwise_ece(self.data, self.bins, self.binning)

    @property
    def nll(self) -> float:
        """Mean log loss in nats, with probabilities floored at 1e-15."""
        return metrics.nll(self.data)

    @property
    def brier(self) -> float:
        """The mean of (p - y)², summed over classes for multiclass data."""
        return metrics.brier(self.data)

    @property
    def accuracy(self) -> float:
        return metrics.accuracy(self.data)

    @property
    def auc(self) -> float | None:
        """The chance that a positive (or right) row outscores a negative (or wrong) one."""
        return metrics.auc(self.data)

    @property
    def slope(self) -> float | None:
        """Of the outcome regressed on the logit: 1 is ideal, and below 1 is too extreme."""
        return line[0] if (line := metrics.line(self.data)) else None

    @property
    def intercept(self) -> float | None:
        """Of the same regression: 0 is ideal."""
        return line[1] if (line := metrics.line(self.data)) else None

    @property
    def intercept_in_the_large(self) -> float | None:
        """The intercept with the slope fixed at 1: above 0, the probabilities are too low."""
        return metrics.intercept_in_the_large(self.data)

    @property
    def observed_expected(self) -> float | None:
        """The positive (or right) rows over the sum of their probabilities: 1 is ideal."""
        return metrics.observed_expected(self.data)

    @property
    def intervals(self) -> Mapping[str, tuple[float, float]]:
        """The 95% interval of each metric that has one, allowing for weights and groups."""
        return Intervals(self.data)

    @property
    def verdict(self) -> str:
        """One of "over-confident", "under-confident", "shifted", "uneven", "no evidence of
        miscalibration" and "too few rows to tell"."""
        return self._verdict.label

    @property
    def summary(self) -> str:
        """The verdict as a sentence, with its figures."""
        return self._verdict.sentence

    @property
    def place(self) -> Place | None:
        """The range of scores in which a fault is clearest."""
        return self._verdict.place

    @cached_property
    def tags(self) -> pd.DataFrame | None:
        """For multi-label data: each tag's verdict and figures, worst first."""
        if self.data.kind != "multilabel":
            return None
        return tag_table(self.data, self._each_binned)

    @property
    def reliability(self) -> pd.DataFrame:
        """One row per bin that holds rows, with a 95% interval of its observed rate.

        Tags are pooled, so a row of the data counts once per tag.
        """
        return self.binned.table()

    @property
    def needs_log_odds(self) -> bool:
        """Whether events are rare or a fault lies at an end, which a linear axis would hide."""
        if not RARE < self._view.rate < 1 - RARE:
            return True
        place = self.place
        return (
            place is not None and place.share < RARE and abs(place.probability - 0.5) > 0.5 - RARE
        )

    @cached_property
    def log_odds_reliability(self) -> pd.DataFrame:
        """As `reliability`, in bins that suit a log-odds axis."""
        return drawable_bins(self._view, log_odds_bins(self._view)).table()

    @property
    def notes(self) -> tuple[str, ...]:
        """The data's notes, and cautions about these metrics."""
        made = self.data.model_output.provenance
        about_rows = *self.data.notes, *[IN_SAMPLE] * (made.seen and not made.out_of_fold)
        if self.data.kind == "multilabel":
            return *about_rows, *_about_tags(self.data)
        notes = *about_rows, self.binned.caution, *self._about_missing_metrics()
        return tuple(note for note in notes if note)

    def _about_missing_metrics(self) -> Iterator[str]:
        view = self._view
        if view.positives in (0, view.rows):
            yield "There is no AUC, slope or intercept: every row has the same outcome."
            return
        if exact := view.part(~scoring.has_logit(view)).rows:
            yield (
                f"{counted(exact)} left out of the slope and intercept: a probability of exactly "
                "0 or 1 has no log-odds."
            )
        if self.slope is None and exact < view.rows:
            yield "There is no slope or intercept: the scores of the two outcomes do not overlap."
        if exact and self.intercept_in_the_large is None:
            yield "There is no intercept in the large: no shift can move an exact 0 or 1."

    @cached_property
    def binned(self) -> Binned:
        return bin_view(self._view, self.bins, self.binning)

    @cached_property
    def _each_binned(self) -> list[Binned]:
        """Tags are binned apart, so that their errors cannot cancel."""
        if self.data.kind != "multilabel":
            return [self.binned]
        return [bin_view(view, self.bins, self.binning) for view in class_views(self.data)]

    @cached_property
    def _view(self) -> View:
        return overall_view(self.data)

    @cached_property
    def _verdict(self) -> Verdict:
        if self.tags is not None:
            return overall_verdict(self.tags)
        return verdict(examine(self._view, self.binned, top_label=self.data.kind != "binary"))

    def __repr__(self) -> str:
        return f"<Evaluation of {self.view}: {self.summary}>"


def evaluate(data: Predictions, *, bins: int = 15, binning: str = "width") -> Evaluation:
    """Measure how well probabilities match the labels.

    Parameters
    ----------
    data : Predictions
    bins : int
    binning : "width" or "mass"
        Bins of equal width, or with equal numbers of rows.

    Examples
    --------
    >>> data = Predictions.from_probabilities([0.3, 0.25], [1, 0])
    >>> round(evaluate(data, bins=10).ece, 3)
    0.225
    """
    require_labels(data)
    check_bins(bins, binning)
    return Evaluation(data, int(bins), binning)


def _about_tags(data: Predictions) -> Iterator[str]:
    yield "The figures are means over the tags. There is no one slope or intercept for all tags."
    if without := metrics.tag_aucs(data).count(None):
        yield f"The AUC leaves out {counted(without, 'tag')} with the same outcome on every row."
