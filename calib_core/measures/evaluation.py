"""The metrics of one set of predictions, each computed on first use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Predictions, View, cached, labels_of, main_view, predicted_of, view_name
from ..util import check_bins
from . import scoring
from .binned import Binned, bin_view, classwise_ece
from .corp import Corp, corp
from .verdict import Verdict, verdict


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` returns.

    ECE, MCE, AUC, slope and intercept look at `view`: the positive class of binary data, and the
    top label otherwise. A metric that the data cannot give is None, and `notes` says why.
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
        """The count-weighted mean over bins of |mean outcome - mean probability|."""
        return self.binned.ece

    @property
    def mce(self) -> float:
        """The largest gap of any bin."""
        return self.binned.mce

    @property
    def noise_floor(self) -> float:
        """The ECE that a calibrated model with these scores stays under 95% of the time."""
        return self.binned.noise_floor

    @cached_property
    def classwise_ece(self) -> float | None:
        """The mean of each class's ECE against the rest. None for top-label data."""
        if self.data.kind == "top-label":
            return None
        return classwise_ece(self.data, self.bins, self.binning)

    @property
    def nll(self) -> float:
        """Mean log loss in nats, with probabilities floored at 1e-15."""
        return _nll(self.data)

    @property
    def brier(self) -> float:
        """The mean of (p - y)², summed over classes for multiclass data."""
        return _brier(self.data)

    @property
    def accuracy(self) -> float:
        return _accuracy(self.data)

    @property
    def auc(self) -> float | None:
        """The chance that a positive (or right) row outscores a negative (or wrong) one."""
        return _auc(self.data)

    @property
    def slope(self) -> float | None:
        """Of the outcome regressed on the logit: 1 is ideal, and below 1 is too extreme."""
        return line[0] if (line := _line(self.data)) else None

    @property
    def intercept(self) -> float | None:
        """Of the same regression: 0 is ideal."""
        return line[1] if (line := _line(self.data)) else None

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
    def reliability(self) -> pd.DataFrame:
        """A row for each bin that holds rows, with a 95% interval of its observed rate."""
        return self.binned.table()

    @property
    def notes(self) -> tuple[str, ...]:
        """The data's notes, and cautions about these metrics."""
        notes = [*self.data.notes, self.binned.caution]
        if self._view.positives in (0, self.rows):
            notes.append("There is no AUC, slope or intercept: every row has the same outcome.")
        return tuple(note for note in notes if note)

    @property
    def _view(self) -> View:
        return main_view(self.data)

    @cached_property
    def binned(self) -> Binned:
        return bin_view(self._view, self.bins, self.binning)

    @cached_property
    def _verdict(self) -> Verdict:
        return verdict(self.binned, top_label=self.data.kind != "binary")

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
    labels_of(data)
    check_bins(bins, binning)
    return Evaluation(data, int(bins), binning)


# These do not depend on the bins, so they stay with the data when the bins change.
@cached
def _nll(data: Predictions) -> float:
    return float(np.average(scoring.row_losses(data), weights=data.sample.mass))


@cached
def _accuracy(data: Predictions) -> float:
    return main_view(data).mean(predicted_of(data) == labels_of(data))


@cached
def _auc(data: Predictions) -> float | None:
    return scoring.auc(main_view(data))


@cached
def _line(data: Predictions) -> tuple[float, float] | None:
    return scoring.slope_and_intercept(main_view(data))


@cached
def bin_free(data: Predictions) -> Corp:
    return corp(main_view(data))


_brier = cached(scoring.brier)
