"""The result of comparing methods on rows that they were not fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..data import Predictions, mean_and_error, t_quantile
from ..measures import Evaluation, evaluate, row_losses
from ..methods import baseline_of
from ..util import Displayed
from .ranking import Ranking
from .segment_gain import SegmentGain
from .trial import Trial

METRICS = ("nll", "ece", "noise_floor", "mce", "classwise_ece", "brier", "accuracy", "auc")
STORED_METRICS = ("rows", "nll", "ece", "noise_floor", "bins", "binning", "brier", "accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """What `compare` returns.

    Attributes
    ----------
    test : Predictions
        The uncalibrated rows that everything was measured on. After cross-validation these are all
        the rows, and only `table` and `evaluations` are free of the fit.
    notes : tuple of str
        Repairs and doubts about the data and the split.
    """

    test: Predictions
    notes: tuple[str, ...]
    trials: Mapping[str, Trial]
    failures: Mapping[str, str]
    ranking: Ranking
    bins: int
    binning: str
    segments: SegmentGain | None = None  # the recommended method by segment, if columns were named

    @property
    def baseline(self) -> str:
        """What a method must beat: "none", or "base-rate" for scores that are no probabilities."""
        return baseline_of(self.test)

    @property
    def details(self) -> str:
        """Whether chance can explain the gain, and why a method with a lower loss is passed over.

        Empty if there is nothing to say.
        """
        if not self.gain_may_be_chance:
            return self.ranking.details
        doubt = f"On these rows, chance could explain the gain from {self.recommended}."
        return f"{doubt} {self.ranking.details}".strip()

    @cached_property
    def gain_may_be_chance(self) -> bool:
        """Whether the recommended method's gain on the baseline has a 95% interval that holds 0.

        The table cannot tell, as its intervals are against the best method.
        """
        if self.recommended == self.baseline or self.baseline not in self.trials:
            return False
        before = self.trials[self.baseline].for_ranking.after
        after = self.trials[self.recommended].for_ranking.after
        gain, error = mean_and_error(row_losses(before) - row_losses(after), before.design)
        return bool(0 < gain <= t_quantile(before.design) * error)

    @property
    def recommended(self) -> str:
        """The simplest method that is tied with the best. It may be "none"."""
        return self.ranking.recommended

    @property
    def reason(self) -> str:
        """Why that method, in a sentence."""
        if set(self.trials) != {self.baseline}:
            return self.ranking.reason
        because = next(iter(self.failures.values()), "")
        return f"No method was fitted to compare with. {because}".strip()

    @cached_property
    def evaluations(self) -> dict[str, Evaluation]:
        """Each fitted method's held-out metrics, best first."""
        return {
            name: evaluate(self.trials[name].calibrated, bins=self.bins, binning=self.binning)
            for name in self.ranking.standings
        }

    @cached_property
    def calibrators(self) -> dict[str, Calibrator]:
        """Each fitted method's calibrator, best first."""
        return {
            name: replace(self.trials[name].calibrator, held_out=stored_metrics(evaluation))
            for name, evaluation in self.evaluations.items()
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per method, best first; one that was not fitted has only its `note`.

        `difference` is its log loss above the best, with a standard error and a 95% interval;
        `tied` says that it is too small to matter on these rows. `changed` is the share of
        predictions changed.
        """
        return table_of(self, METRICS)

    def __repr__(self) -> str:
        return f"<Comparison: {self.reason}>"


def stored_metrics(evaluation: Evaluation) -> dict[str, Any]:
    return {key: getattr(evaluation, key) for key in STORED_METRICS}


def method_notes(comparison: Comparison, name: str) -> tuple[str, ...]:
    warning = comparison.ranking.standings[name].warning
    return (*comparison.trials[name].calibrator.notes, *([warning] if warning else ()))


def difference_columns(difference: float, error: float, test: Predictions) -> dict[str, float]:
    margin = t_quantile(test.design) * error
    return {
        "difference": difference,
        "standard_error": error,
        "difference_low": difference - margin,
        "difference_high": difference + margin,
    }


def table_of(comparison: Comparison, metrics: Sequence[str]) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for name, standing in comparison.ranking.standings.items():
        values = {metric: getattr(comparison.evaluations[name], metric) for metric in metrics}
        rows.append(
            {
                "method": name,
                **{metric: np.nan if value is None else value for metric, value in values.items()},
                **difference_columns(standing.difference, standing.error, comparison.test),
                "changed": standing.changed,
                "tied": standing.tied,
                "note": " ".join(method_notes(comparison, name)),
            }
        )
    rows += [
        {"method": name, "tied": False, "note": why} for name, why in comparison.failures.items()
    ]
    return pd.DataFrame(rows, index=[row["method"] for row in rows])
