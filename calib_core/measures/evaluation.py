"""The metrics of one set of predictions, each computed on first use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import pandas as pd

from ..data import Predictions, View, class_views, overall_view, require_labels, view_name
from ..util import DEFAULT_BINS, Displayed, check_bins, counted
from . import headlines, metrics, scoring
from .bins import Bins, bin_view, classwise_ece, log_odds_bins
from .calibration_tests import RISK, Place
from .headlines import Headline, State
from .intervals import Intervals
from .series import rates_by_score
from .tags import overall_headline, overall_verdict, tag_table
from .verdict import Examination, examine, is_confidence

IN_SAMPLE = "The calibrator was fitted on these rows, so these figures flatter it."
RARE = 0.05  # outcomes, or ends of the scale, that a linear axis squeezes into its last bin


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """What `evaluate` returns.

    ECE, MCE, AUC, slope and intercept look at `view`: the positive class of binary data, and the
    top label otherwise. For multi-label data, metrics are means over the tags. A metric that the
    data cannot give is None. Plain scores, such as ratings, give an AUC but no verdict.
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
    def is_plain(self) -> bool:
        """Whether the scores only put rows in order, and state no probability."""
        return self.data.scale == "score"

    @property
    def is_confidence(self) -> bool:
        """Whether the outcome is that an answer is right, rather than that a row is positive."""
        return is_confidence(self.data)

    @property
    def ece(self) -> float | None:
        """The weighted mean over bins of |mean outcome - mean probability|."""
        return None if self.is_plain else fmean(bins.ece for bins in self._bins_by_tag)

    @property
    def mce(self) -> float | None:
        """The largest gap of any bin."""
        return None if self.is_plain else max(bins.mce for bins in self._bins_by_tag)

    @property
    def noise_floor(self) -> float | None:
        """The ECE that a calibrated model with these scores stays under 95% of the time."""
        return None if self.is_plain else fmean(bins.noise_floor for bins in self._bins_by_tag)

    @cached_property
    def classwise_ece(self) -> float | None:
        """The mean of each class's ECE against the rest. None for top-label data."""
        if self.is_plain or self.data.kind == "top-label":
            return None
        if self.data.kind == "multilabel":
            return self.ece
        if self.data.kind == "binary":  # the two differ only by scores that lie on an edge
            negative = next(class_views(self.data))
            return (self._bins.ece + bin_view(negative, self.bins, self.binning).ece) / 2
        return classwise_ece(self.data, self.bins, self.binning)

    @property
    def nll(self) -> float | None:
        """Mean log loss in nats, with probabilities floored at 1e-15."""
        return metrics.nll(self.data)

    @property
    def brier(self) -> float | None:
        """The mean of (p - y)², summed over classes for multiclass data."""
        return metrics.brier(self.data)

    @property
    def accuracy(self) -> float | None:
        return metrics.accuracy(self.data)

    @property
    def auc(self) -> float | None:
        """The chance that a positive (or right) row outscores a negative (or wrong) one."""
        return metrics.auc(self.data)

    @property
    def slope(self) -> float | None:
        """Of the outcome regressed on the logit: 1 is ideal, and below 1 is too extreme."""
        return metrics.slope(self.data)

    @property
    def intercept(self) -> float | None:
        """Of the same regression: 0 is ideal."""
        return metrics.intercept(self.data)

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
    def verdict(self) -> str | None:
        """One of "over-confident", "under-confident", "shifted", "uneven", "no evidence of
        miscalibration" and "too few rows to tell"."""
        if self.is_plain:
            return None
        if self.tags is not None:
            return overall_verdict(self.tags)
        return self._examination.verdict

    @property
    def summary(self) -> str:
        """The verdict in a sentence; for plain scores, how well they rank. A drift comes first."""
        return self._headline.summary

    @property
    def details(self) -> str:
        """What the summary leaves out, such as the size of the error and where it is clearest."""
        return self._headline.details

    @property
    def state(self) -> State | None:
        """Whether the summary is "good", "bad" or "unclear" news. None if it is neither."""
        return self._headline.state

    @property
    def place(self) -> Place | None:
        """The range of scores in which a fault is clearest."""
        if self.is_plain or self.data.kind == "multilabel" or self._examination.p_value > RISK:
            return None
        return self._examination.place

    @cached_property
    def tags(self) -> pd.DataFrame | None:
        """For multi-label data: each tag's verdict and figures, worst first."""
        if self.data.kind != "multilabel":
            return None
        return tag_table(self.data, self._bins_by_tag)

    @property
    def reliability(self) -> pd.DataFrame:
        """One row per bin that holds rows, with a 95% interval of its observed rate.

        Tags are pooled, so a row of the data counts once per tag. Plain scores have the column
        "score", in their own units, in place of "probability" and "gap".
        """
        if self.is_plain:
            return rates_by_score(self.data, self.bins)
        return self._bins.table()

    @property
    def needs_log_odds(self) -> bool:
        """Whether events are rare or a fault lies at an end, which a linear axis would hide."""
        if self.is_plain:
            return False
        if not RARE < self._view.rate < 1 - RARE:
            return True
        place = self.place
        if place is None:
            return False
        return place.share < RARE and not RARE <= place.probability <= 1 - RARE

    @cached_property
    def log_odds_reliability(self) -> pd.DataFrame:
        """As `reliability`, in bins that suit a log-odds axis."""
        if self.is_plain:
            return self.reliability
        return log_odds_bins(self._view).merged().table()

    @property
    def notes(self) -> tuple[str, ...]:
        """The data's notes, and which rows or tags a metric leaves out."""
        notes = list(self.data.notes)
        provenance = self.data.model_output.provenance
        if provenance.seen and not provenance.out_of_fold:
            notes.append(IN_SAMPLE)
        return *notes, *self._left_out()

    def _left_out(self) -> Iterator[str]:
        if self.data.kind == "multilabel":
            if tags := metrics.tag_aucs(self.data).count(None):
                yield f"The AUC leaves out {counted(tags, 'tag')} with one outcome on every row."
        elif not self.is_plain and not (usable := scoring.has_log_odds(self._view)).all():
            rows = self._view.part(~usable).rows
            if self.slope is not None:
                yield f"The slope and intercept leave out {counted(rows)} scored exactly 0 or 1."

    @cached_property
    def _view(self) -> View:
        return overall_view(self.data)

    @cached_property
    def _bins(self) -> Bins:
        return bin_view(self._view, self.bins, self.binning)

    @cached_property
    def _bins_by_tag(self) -> list[Bins]:
        """Tags are binned apart, so that their errors cannot cancel. Other data has one entry."""
        if self.data.kind != "multilabel":
            return [self._bins]
        return [bin_view(view, self.bins, self.binning) for view in class_views(self.data)]

    @cached_property
    def _examination(self) -> Examination:
        return examine(self._view, self._bins, self.is_confidence)

    @cached_property
    def _headline(self) -> Headline:
        if self.is_plain:
            headline = headlines.of_plain_scores(
                self.data, self._view, self.auc, self.intervals.get("auc"), self.is_confidence
            )
        elif self.tags is not None:
            headline = overall_headline(self.tags)
        else:
            headline = headlines.of_probabilities(self._examination)
        return headlines.within_the_design(headline, self.data)

    def __repr__(self) -> str:
        return f"<Evaluation of {self.view}: {self.summary}>"


def evaluate(data: Predictions, *, bins: int = DEFAULT_BINS, binning: str = "width") -> Evaluation:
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
