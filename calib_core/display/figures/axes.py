"""The axes of a reliability diagram, whether it is drawn on screen or for print."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...measures import Evaluation
from ...util import Array
from ..tables import score_text
from .style import ProbabilityAxis, Trace, guide, literal

MAX_TICKS = 7
LOG_RATIO = 300  # positive scores that are further apart than this get a log axis


class Ticks(NamedTuple):
    places: Array
    labels: list[str]


class Titles(NamedTuple):
    score: str  # it may be a user's text
    rate: str
    outcomes: tuple[str, str]

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Titles":
        score, outcomes = "Stated probability", ("positive", "negative")
        if evaluation.is_confidence:
            score, outcomes = "Confidence in the answer", ("right", "wrong")
        if evaluation.is_plain:
            score = next(iter(evaluation.data.model_output.origin.scores), "Score")
        return cls(score, f"Share {outcomes[0]}", outcomes)


def bins_of(
    evaluations: Mapping[str, Evaluation], axis: ProbabilityAxis
) -> dict[str, pd.DataFrame]:
    """Each evaluation's bins, of the kind that suits the axis."""
    return {
        key: each.log_odds_reliability if axis.log_odds else each.reliability
        for key, each in evaluations.items()
    }


@dataclass(frozen=True)
class ShareAxis:
    """The range that the stated and the observed shares both take."""

    log_odds: bool = False
    low: float = 0
    high: float = 1

    @classmethod
    def around(cls, axis: ProbabilityAxis, tables: Iterable[pd.DataFrame]) -> Self:
        if not axis.log_odds:
            return cls()
        shares = pd.concat(tables)[["probability", "observed"]].to_numpy()
        inner = axis.at(shares[(shares > 0) & (shares < 1)])
        if not len(inner):
            inner = np.zeros(1)
        return cls(True, math.floor(inner.min() - 0.5), math.ceil(inner.max() + 0.5))

    def at(self, shares: Any) -> Array:
        """0% and 100% have no log-odds, and are drawn at the edge."""
        return ProbabilityAxis(self.log_odds).at(shares).clip(self.low, self.high)

    def ticks(self, most: int = MAX_TICKS) -> Ticks:
        if self.log_odds:
            decades = 10.0 ** np.arange(-7, 0)
            shares = np.concatenate([decades, [0.5], 1 - decades[::-1]])
            places = ProbabilityAxis(log_odds=True).at(shares)
            is_inside = (places >= self.low) & (places <= self.high)
            steps_from_half = np.arange(len(shares)) - len(decades)
            stride = max(math.ceil(is_inside.sum() / most), 1)
            shares = shares[is_inside & (steps_from_half % stride == 0)]
        else:
            shares = np.linspace(0, 1, 6 if most > 5 else 3)
        labels = [f"{np.format_float_positional(100 * share, 5, trim='-')}%" for share in shares]
        return Ticks(self.at(shares), labels)

    def layout(self, title: str, most_ticks: int = MAX_TICKS) -> dict[str, Any]:
        title = f"{title} (log-odds)" if self.log_odds else title
        return _layout(title, self.low, self.high, self.ticks(most_ticks)) | {"tickangle": 0}

    def diagonal(self) -> Trace:
        ends = [self.low, self.high]
        return guide(ends, ends, "perfect calibration", showlegend=False)


@dataclass(frozen=True)
class ScoreAxis:
    """Plain scores in their own units: numbers, on a log scale if they need one, or words."""

    low: float
    high: float
    is_log: bool
    levels: tuple[str, ...]
    are_whole: bool

    @classmethod
    def around(cls, scores: pd.Series, levels: tuple[str, ...]) -> Self:
        low, high = float(scores.min()), float(scores.max())
        is_log = not levels and low > 0 and high > LOG_RATIO * low
        if is_log:
            low, high = math.log10(low), math.log10(high)
        if low == high:
            low, high = low - 1, high + 1
        return cls(low, high, is_log, levels, are_whole=bool((scores % 1 == 0).all()))

    def at(self, scores: Any) -> Array:
        values = np.asarray(scores, np.float64)
        return np.log10(np.maximum(values, 1e-300)) if self.is_log else values

    def name(self, score: float) -> str:
        return score_text(score, self.levels)

    def ticks(self, most: int = MAX_TICKS) -> Ticks:
        """At multiples of 1, 2 or 5 times a power of ten; for words, at each one."""
        least_step = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step)
        if self.is_log or self.are_whole:
            step = max(step, 1)
        if self.levels:
            step = 1
        places = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        scores = 10.0**places if self.is_log else places
        return Ticks(places, [self.name(score) for score in scores])

    def layout(self, title: str, most_ticks: int = MAX_TICKS) -> dict[str, Any]:
        layout = _layout(title, self.low, self.high, self.ticks(most_ticks))
        return layout | {"automargin": True}


def _layout(title: str, low: float, high: float, ticks: Ticks) -> dict[str, Any]:
    room = 0.03 * (high - low)
    return {
        "title": {"text": literal(title)},
        "range": [low - room, high + room],
        "tickvals": ticks.places,
        "ticktext": [literal(label) for label in ticks.labels],
        "showgrid": True,
        "zeroline": False,
    }
