"""Say whether, how and where the probabilities are off. No sentence holds a user's text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..data import View
from ..methods import fit_logistic
from ..util import Array, counted, percent, points
from .binned import Binned, log_odds_bins
from .evidence import RISK, Finding, Place, adjusted, excess_loss, find_miscalibration, with_ece
from .sampling import independent_units

MIN_ROWS = 100
MIN_GROUPS = 10
BLUNT_FLOOR = 0.10  # a test that cannot see an error this large has told us nothing
TOO_FEW, NO_EVIDENCE = "too few rows to tell", "no evidence of miscalibration"


@dataclass(frozen=True)
class Verdict:
    label: str
    sentence: str
    place: Place | None = None


@dataclass(frozen=True, eq=False)
class Examined:
    """One view's bins and tests. Whether it is off depends on how many others were examined."""

    shown: Binned
    fine: Binned
    finding: Finding
    groups: int | None
    top_label: bool

    @property
    def rows(self) -> int:
        return int(self.shown.design.observed.sum())

    def labels(self) -> tuple[str, str]:
        """The verdict if it is not called off, and if it is."""
        few = self.rows < MIN_ROWS or (self.groups or MIN_GROUPS) < MIN_GROUPS
        quiet = TOO_FEW if few or self.shown.noise_floor > BLUNT_FLOOR else NO_EVIDENCE
        if self.finding.p_value > RISK:
            return quiet, quiet
        if self.top_label:
            return quiet, _top_label_fault(self.shown, self.finding.place)
        return quiet, _binary_fault(self.fine)


def verdict_columns(p_values: Array, labels: list[tuple[str, str]]) -> dict[str, Any]:
    """The verdicts of several views, allowing for their number."""
    p_values = adjusted(p_values)
    off = p_values <= RISK
    verdicts = [pair[is_off] for pair, is_off in zip(labels, off.tolist(), strict=True)]
    return {"p_value": p_values, "off": off, "verdict": verdicts}


def examine(view: View, shown: Binned, top_label: bool) -> Examined:
    fine = log_odds_bins(view)
    groups = None if view.groups is None else independent_units(view)
    return Examined(shown, fine, with_ece(find_miscalibration(fine), shown), groups, top_label)


def verdict(examined: Examined) -> Verdict:
    _, label = examined.labels()
    if label in (TOO_FEW, NO_EVIDENCE):
        return Verdict(label, _nothing_found(label, examined))
    shown, place = examined.shown, examined.finding.place
    ece, floor = points(shown.ece), points(shown.noise_floor)
    size = (
        f": off by {ece} (ECE), where chance alone explains up to {floor}."
        if shown.above_noise
        else f", although its average error (ECE) of {ece} is within the {floor} of chance."
    )
    where = "" if place.rows == examined.rows else _where(examined)
    return Verdict(label, _opening(label, examined) + size + where, place)


def _nothing_found(label: str, examined: Examined) -> str:
    shown = examined.shown
    ece, floor = points(shown.ece), points(shown.noise_floor)
    rows = counted(examined.rows)
    if examined.groups is not None:
        rows += f" in {counted(examined.groups, 'group')}"
    opening = f"Too few rows to tell: on {rows}" if label == TOO_FEW else f"{label.capitalize()}:"
    if shown.above_noise:
        return (
            f"{opening} the error (ECE) of {ece} is above the noise floor of {floor}, but too "
            "narrowly to rule out chance."
        )
    if label == TOO_FEW:
        return (
            f"{opening} even a perfect model can show an error (ECE) of {floor}, and this one "
            f"shows {ece}."
        )
    return f"{opening} the error (ECE) of {ece} is within the {floor} that chance alone can give."


def _opening(label: str, examined: Examined) -> str:
    shown = examined.shown
    stated, seen = (sums.sum() / shown.rows.sum() for sums in (shown.expected, shown.positives))
    if label == "uneven":
        return "The model's calibration is uneven"
    if label == "shifted":
        return (
            f"The model's probabilities are shifted too {'high' if stated > seen else 'low'}, "
            f"averaging {_rate(stated)} where {_rate(seen)} of rows are positive"
        )
    if examined.top_label:
        return (
            f"The model is {label}, {_rate(stated)} sure on average but right {_rate(seen)} "
            "of the time"
        )
    return f"The model is {label}"


def _where(examined: Examined) -> str:
    place, word = examined.finding.place, "right" if examined.top_label else "positive"
    return (
        f" It is clearest on the {counted(place.rows)} scored {place.scores}: "
        f"{_rate(place.probability)} stated, {_rate(place.observed)} {word}."
    )


def _rate(share: float) -> str:
    """With two digits where it is small, so that rare events can be told apart."""
    if not 1e-7 < share < 0.01:
        return percent(share)
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


def _top_label_fault(binned: Binned, place: Place) -> str:
    excess = (binned.expected - binned.positives).sum() / binned.rows.sum()
    if abs(excess) < binned.ece / 3 or excess * (place.probability - place.observed) <= 0:
        return "uneven"
    return "over-confident" if excess > 0 else "under-confident"


def _binary_fault(binned: Binned) -> str:
    """Which repair of the log-odds closes most of the gap: a shift, or a change of slope."""
    z, rate = logit(binned.probability.clip(1e-8, 1 - 1e-8)), binned.observed
    rows = binned.rows / binned.design.unit / binned.design.bin_inflation()

    def loss(logits: Array) -> float:
        return float(excess_loss(rows, rate, expit(logits)).sum())

    shifts = np.linspace(-20, 20, 801)
    shifted = loss(z + np.interp(rate @ rows, expit(z + shifts[:, None]) @ rows, shifts))
    scaled = loss(z * fit_logistic([z], rate, rows, intercept=False).x[0])
    slope, intercept = fit_logistic([z], rate, rows).x
    stated, both = loss(z), loss(slope * z + intercept)
    noise = len(z) / 2  # what a true repair would still leave
    if both - noise > 0.75 * max(stated - noise, 0):
        return "uneven"
    if shifted <= scaled + 1e-3 and shifted - both <= stated - shifted:
        return "shifted"
    return "over-confident" if slope < 1 else "under-confident"
