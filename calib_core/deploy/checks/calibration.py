"""Judge calibration on new rows, from their sums by outcome and bin."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ...measures import Binned, Place, exact_interval, find_miscalibration
from ...util import LOG_ODDS_EDGES, Array, listed, percent
from .result import Finding, Status, about
from .sums import ratio

TOLERANCE = 0.25
# Far out in a tail, other odds cost nothing. So a gap is also allowed: this share of the
# tolerance, times the share of the rarer outcome.
GAP_SHARE = 0.1
# With this sum of q (1 - q), odds that are GROSS times past the tolerance would show.
ENOUGH_INFORMATION, GROSS = 50, 1.6
MIN_EVENTS = 10  # in a point of the picture


@dataclass(frozen=True, eq=False)
class Bins:
    """Sums by outcome and log-odds bin, and how much groups inflate their variance."""

    counts: Array
    mass: Array
    squares: Array
    stated: Array
    inflation: float = 1.0

    @classmethod
    def of(cls, sums: Array, inflation: float) -> "Bins":
        return cls(sums[0], sums[1], sums[2], sums[3], float(inflation))

    @property
    def rate(self) -> float:
        return float(self.mass[1].sum() / self.mass.sum())

    @property
    def odds(self) -> float:
        """How much a positive row weighs against a negative row with the same score."""
        pairs = ratio(self.counts.prod(axis=0), self.counts.sum(axis=0)) * self.mass.all(axis=0)
        if pairs.any():
            logs = np.log(ratio(self.mass, self.counts * self.mass.all(axis=0), 1))
            return float(np.exp(np.average(logs[1] - logs[0], weights=pairs)))
        negative, positive = ratio(self.mass.sum(axis=1), self.counts.sum(axis=1))
        return float(positive / negative) if positive and negative else 1.0

    def equivalent(self) -> Array:
        """Independent rows by outcome and bin, in which a positive weighs `odds` negatives."""
        unit = np.array([[1], [self.odds]])
        mass, squares = self.mass / unit, self.squares / unit**2
        return mass * ratio(mass.sum(axis=0), squares.sum(axis=0)) / self.inflation

    def moved(self, log_odds: float) -> "Bins":
        """As if this were added to the log-odds of every score."""
        stated = expit(logit(ratio(self.stated, self.mass).clip(0, 1)) + log_odds)
        return replace(self, stated=stated * self.mass)

    def test(self, tolerance: float, share: float = 1.0) -> tuple[float, Place]:
        """The p-value and the worst range, were the rows worth this share of their number."""
        filled = self.mass.any(axis=0)
        mass, rows = self.mass.sum(axis=0)[filled], self.equivalent()[:, filled] * share
        observed, gap = self.mass[1, filled] / mass, self.allowed_gap(tolerance)
        stated = self.stated.sum(axis=0)[filled] / mass
        nearest = observed.clip(stated - gap, stated + gap).clip(0, 1)
        sampled, size = nearest / (nearest + (1 - nearest) * self.odds), rows.sum(axis=0)
        edges = LOG_ODDS_EDGES[:-1][filled], LOG_ODDS_EDGES[1:][filled]
        binned = Binned(*edges, size, rows[1], size * sampled, size * sampled**2)
        found = find_miscalibration(binned, tolerance)
        inside = (edges[0] >= found.place.lower) & (edges[1] <= found.place.upper)
        return found.p_value, replace(
            found.place,
            rows=int(self.counts[:, filled][:, inside].sum()),
            probability=float(np.average(stated[inside], weights=mass[inside])),
            observed=float(np.average(observed[inside], weights=mass[inside])),
        )

    def allowed_gap(self, tolerance: float) -> float:
        stated = self.stated.sum() / self.mass.sum()
        return float(GAP_SHARE * tolerance * min(stated, 1 - stated))

    def information(self) -> float:
        rows, mass = self.equivalent().sum(axis=0), self.mass.sum(axis=0)
        stated = ratio(self.stated.sum(axis=0), mass).clip(0, 1)
        sampled = stated / (stated + (1 - stated) * self.odds)
        return float(rows @ np.maximum(sampled * (1 - sampled), self.allowed_gap(TOLERANCE)))

    def table(self) -> pd.DataFrame:
        """Observed against stated rates, in bins merged until each has a few of both outcomes."""
        rows, starts, held = self.equivalent(), [0], np.zeros(2)
        stated = ratio(self.stated.sum(axis=0), self.mass.sum(axis=0)).clip(0, 1)
        events = np.maximum(self.counts, self.counts.sum(axis=0) * [1 - stated, stated])
        for index, column in enumerate(events.T):
            held += column
            if held.min() >= MIN_EVENTS and events[:, index + 1 :].sum(axis=1).min() >= 1:
                starts.append(index + 1)
                held[:] = 0
        parts = self.counts, self.mass, self.stated, rows
        counts, mass, stated, rows = (np.add.reduceat(part, starts, axis=1) for part in parts)
        observed, size = mass[1] / mass.sum(axis=0), rows.sum(axis=0)
        sampled = observed / (observed + (1 - observed) * self.odds)
        low, high = (s / (s + (1 - s) / self.odds) for s in exact_interval(sampled * size, size))
        return pd.DataFrame(
            {
                "rows": counts.sum(axis=0).astype(np.int64),
                "probability": stated.sum(axis=0) / mass.sum(axis=0),
                "observed": observed,
                "observed_low": low,
                "observed_high": high,
            }
        )


@dataclass(frozen=True)
class Standard:
    """What calibration is held to. The fit saw `fit_rows` rows, so it is itself a little off."""

    tolerance: float
    fit_rows: float
    outcome: str  # "positive", or "right"

    def is_broken(self, bins: Bins, rows: float, risk: float) -> tuple[bool, Place]:
        """Tested as two samples: `rows` equivalent new rows, against those of the fit."""
        p_value, place = bins.test(self.tolerance, 1 / (1 + rows / bins.inflation / self.fit_rows))
        return p_value < risk, place

    def judge(self, bins: Bins, sizes: Array, risk: float, tag: str | None = None) -> Finding:
        count, mass, squares = sizes
        is_broken, place = self.is_broken(bins, mass**2 / squares, risk)
        information, needed = bins.information(), None
        subject = "calibration" if tag is None else f"calibration of {listed([tag])}"
        status: Status = "unclear"
        if is_broken:
            status, words = "broken", f"{subject} is off: {self._where(place)}"
        elif information < ENOUGH_INFORMATION:
            words = f"{subject} cannot be confirmed on so few rows"
            needed = about(count * max(ENOUGH_INFORMATION / max(information, 0.05), 1.2))
        elif (alone := bins.test((1 + self.tolerance) * GROSS - 1))[0] < risk:
            place = alone[1]
            words = f"{subject} is off, but no more than the fit's few rows explain: "
            words += self._where(place)
        else:
            status, words = "holds", f"{subject} is not measurably past its tolerance"
        figures = place.observed, None, None, place.probability
        if needed or status == "holds":
            figures = bins.rate, None, None, float(bins.stated.sum() / bins.mass.sum())
        return Finding("calibration", tag, status, *figures, None, int(count), needed, words)

    def _where(self, place: Place) -> str:
        return (
            f"scores {place.scores} average {percent(place.probability)}, but "
            f"{percent(place.observed)} of those rows are {self.outcome}"
        )
