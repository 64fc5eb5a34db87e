"""Judge calibration on new rows, with the tests of `evaluate` and a tolerance."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ...measures import Bins, find_miscalibration
from ...util import listed, percent
from .options import TOLERANCE
from .result import Finding, rounded_up

# Far out in a tail, other odds cost nothing. So a gap is also allowed: this share of the
# tolerance, times the share of the rarer outcome.
GAP_SHARE = 0.1
# With this sum of q (1 - q), odds that are GROSS times past the tolerance would show.
ENOUGH_INFORMATION, GROSS = 50, 1.6


@dataclass(frozen=True)
class CalibrationJudge:
    tolerance: float
    outcome: str  # what the rows with the outcome 1 are: "positive", or "right"
    # The mean probability of all rows, where the labelled ones are only some range of them.
    overall_probability: float | None = None

    def finding(
        self, bins: Bins, rows: int, worth: float, risk: float, tag: str | None = None
    ) -> Finding:
        """Whether the odds in `bins` are within the tolerance, on `rows` labelled rows.

        The fit had a limited number of rows, so it is itself a little off. To allow for that, the
        new rows count for only the share `worth` of their number, as in a two-sample test.
        """
        subject = "calibration" if tag is None else f"calibration of {listed([tag])}"
        holds = Finding(
            metric="calibration",
            of_class=tag,
            status="holds",
            value=bins.rate,
            target=bins.mean_probability,
            rows=rows,
            summary=f"{subject} is within its tolerance",
        )
        if fault := self._fault(bins, self.tolerance, worth, risk, holds):
            return replace(fault, status="broken", summary=f"{subject} is off: {fault.summary}")

        information = self._information(bins)
        if information < ENOUGH_INFORMATION:
            multiple = max(ENOUGH_INFORMATION / max(information, 0.05), 1.2)
            return replace(
                holds,
                status="unclear",
                rows_needed=rounded_up(rows * multiple),
                summary=f"{subject} cannot be confirmed on so few rows",
            )

        if fault := self._fault(bins, (1 + self.tolerance) * GROSS - 1, 1, risk, holds):
            summary = f"{subject} is off, but no more than the fit's few rows explain"
            return replace(fault, status="unclear", summary=f"{summary}: {fault.summary}")
        return holds

    def _fault(
        self, bins: Bins, tolerance: float, worth: float, risk: float, overall: Finding
    ) -> Finding | None:
        """The finding with the figures of the range that is furthest off, if that is clear."""
        gap = self._allowed_gap(bins, tolerance)
        kindest = bins.observed.clip(bins.probability - gap, bins.probability + gap).clip(0, 1)
        found = find_miscalibration(bins.restated(kindest), tolerance, worth)
        if found.p_value >= risk:
            return None
        place = found.place
        is_inside = (bins.lower >= place.lower) & (bins.upper <= place.upper)
        stated = float(np.average(bins.probability[is_inside], weights=bins.weight[is_inside]))
        summary = (
            f"scores {place.scores} average {percent(stated)}, but "
            f"{percent(place.observed)} of those rows are {self.outcome}"
        )
        return replace(overall, value=place.observed, target=stated, summary=summary)

    def _information(self, bins: Bins) -> float:
        """Rows that are scored almost 0 or 1 also tell something, since a gap would show there."""
        gap = self._allowed_gap(bins, TOLERANCE)
        return bins.restated(bins.probability.clip(gap, 1 - gap)).information

    def _allowed_gap(self, bins: Bins, tolerance: float) -> float:
        mean = self.overall_probability or bins.mean_probability
        return GAP_SHARE * tolerance * min(mean, 1 - mean)


def moved(bins: Bins, log_odds: float) -> Bins:
    """As if this were added to the log-odds of every probability."""
    return bins.restated(expit(logit(bins.probability) + log_odds))
