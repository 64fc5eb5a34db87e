"""A verdict in words: one plain sentence, and the rest for beside the figure."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ..data import Predictions, View, drift_of
from ..util import counted, points
from .verdict import NO_EVIDENCE, SHIFTED, TOO_FEW, UNEVEN, Examination

State: TypeAlias = Literal["good", "bad", "unclear"]

MAX_DIGITS = 7
# The least AUC that earns each description.
RANKING_WORDS = ((0.9, "very well"), (0.8, "well"), (0.7, "fairly well"), (0.0, "poorly"))


@dataclass(frozen=True)
class Headline:
    summary: str
    details: str
    state: State | None

    @property
    def as_clause(self) -> str:
        """The summary, to follow some opening words."""
        return self.summary[0].lower() + self.summary[1:]


def of_probabilities(examination: Examination) -> Headline:
    if examination.verdict == TOO_FEW:
        return Headline(_too_few(examination), "", "unclear")
    if examination.verdict == NO_EVIDENCE:
        return Headline(_no_evidence(examination), _size_of_error(examination), "good")
    details = _size_of_error(examination)
    if examination.place.rows < examination.rows:
        details += f" {_where(examination)}"
    return Headline(_fault(examination), details, "bad")


def of_plain_scores(
    data: Predictions,
    view: View,
    auc: float | None,
    interval: tuple[float, float] | None,
    is_confidence: bool,
) -> Headline:
    """How well the scores rank, which is all that they can be judged on before calibration."""
    if auc is None or interval is None:
        return Headline(_too_few_events(view.rows, view.positives, is_confidence), "", "unclear")
    side = "Higher" if data.model_output.direction > 0 else "Lower"
    outcome = "right" if is_confidence else "positive"
    details = (
        f"{side} scores are {outcome} more often. The scores state no probability, so they have "
        "no ECE, Brier score or log loss until they are calibrated."
    )
    if interval[0] <= 0.5:
        summary = f"The scores rank no better than chance can explain: their AUC is {auc:.2f}."
        return Headline(summary, details, "unclear")
    quality = next(words for least, words in RANKING_WORDS if auc >= least)
    pair = (
        "a right answer above a wrong one"
        if is_confidence
        else "a positive row above a negative one"
    )
    (how_often,) = percentages(auc)
    summary = f"The scores rank {quality}: they put {pair} {how_often} of the time (AUC)."
    return Headline(summary, details, None)


def within_the_design(headline: Headline, data: Predictions) -> Headline:
    """Lead with a drift, and claim nothing for the scores that have no labels."""
    if data.design.gaps:
        summary = f"Where there are labels, {headline.as_clause}"
        summary += f" Nothing is known of {data.design.gaps_in_words}."
        state = "unclear" if headline.state == "good" else headline.state
        headline = replace(headline, summary=summary, state=state)
    if drift := drift_of(data):
        overall = f"Over the whole file, {headline.as_clause} {headline.details}"
        return Headline(drift.sentence, overall.strip(), "bad")
    return headline


def percentages(*shares: float) -> list[str]:
    """With the fewest digits that tell the shares from each other, and from 0% and 100%."""
    for digits in range(MAX_DIGITS + 1):
        rounded = [round(100 * share, digits) for share in shares]
        # Near an end, rounding would change the distance to it by too much.
        near_an_end = [0 < min(share, 1 - share) < 0.045 / 10**digits for share in shares]
        if len(set(rounded)) == len(set(shares)) and not any(near_an_end):
            break
    return [f"{np.format_float_positional(value, trim='-')}%" for value in rounded]


def _too_few(examination: Examination) -> str:
    rows = examination.rows
    _, positives = examination.shown.sums.rows_by_outcome.sum(axis=1)
    if examination.lacks_events:
        return _too_few_events(rows, round(positives), examination.is_confidence)
    sample = counted(rows)
    if examination.groups is not None:
        sample += f" in {counted(examination.groups, 'group')}"
    floor = points(examination.shown.noise_floor)
    return f"Too few rows to tell: on {sample}, even a perfect model can be off by {floor}."


def _too_few_events(rows: int, positives: int, is_confidence: bool) -> str:
    if positives <= rows - positives:
        rarer, number = "right answers" if is_confidence else "positives", positives
    else:
        rarer, number = "wrong answers" if is_confidence else "negatives", rows - positives
    if number > rows / 5:
        return f"Too few rows to tell: there are only {rows:,}."
    found = f"only {number:,}" if number else "none"
    return f"Too few {rarer} to tell: {found} in {counted(rows)}."


def _no_evidence(examination: Examination) -> str:
    error = points(examination.shown.ece)
    return f"No evidence of miscalibration: chance can explain the average error of {error}."


def _fault(examination: Examination) -> str:
    verdict, bins = examination.verdict, examination.shown
    if verdict == SHIFTED:
        stated, observed = percentages(bins.mean_probability, bins.rate)
        side = "high" if bins.mean_probability > bins.rate else "low"
        return (
            f"The probabilities are shifted too {side}: they average {stated}, but {observed} of "
            "rows are positive."
        )
    if examination.is_confidence and verdict != UNEVEN:
        stated, observed = percentages(bins.mean_probability, bins.rate)
        return (
            f"The model is {verdict}: on average it is {stated} sure, but right {observed} of the "
            "time."
        )
    opening = "Calibration is uneven" if verdict == UNEVEN else f"The model is {verdict}"
    stated, observed = percentages(examination.place.probability, examination.place.observed)
    if examination.is_confidence:
        return f"{opening}: when about {stated} sure, the model is right {observed} of the time."
    return f"{opening}: rows scored about {stated} are positive {observed} of the time."


def _size_of_error(examination: Examination) -> str:
    bins = examination.shown
    error, floor = points(bins.ece), points(bins.noise_floor)
    if not bins.above_noise:
        within = f"The average error (ECE) of {error} is within the {floor} that chance can give"
        if examination.verdict == NO_EVIDENCE:
            return f"{within}."
        return f"{within}, but the errors follow a pattern that chance does not explain."
    if examination.verdict == NO_EVIDENCE:
        return (
            f"The average error (ECE) of {error} is above the noise floor of {floor}, but too "
            "narrowly to rule out chance."
        )
    return f"The average error (ECE) is {error}, where chance alone gives up to {floor}."


def _where(examination: Examination) -> str:
    place = examination.place
    stated, observed = percentages(place.probability, place.observed)
    outcome = "right" if examination.is_confidence else "positive"
    return (
        f"The fault is clearest on the {counted(place.rows)} scored {place.scores}: they average "
        f"{stated}, and {observed} are {outcome}."
    )
