"""Say in a sentence whether, and how, the probabilities are off."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, rel_entr

from ..methods import fit_logistic
from ..util import Array, percent, points
from .binned import Binned

FEWEST_ROWS = 100
BLUNT_FLOOR = 0.10  # a test that cannot see an error this large has told us nothing


@dataclass(frozen=True)
class Verdict:
    label: str
    sentence: str


def verdict(binned: Binned, top_label: bool) -> Verdict:
    rows, ece, floor = int(binned.rows.sum()), points(binned.ece), points(binned.noise_floor)
    if not binned.above_noise:
        if rows < FEWEST_ROWS or binned.noise_floor > BLUNT_FLOOR:
            return Verdict(
                "too few rows to tell",
                f"Too few rows to tell: on {rows:,} rows even a perfect model can show an error "
                f"(ECE) of {floor}, and this one shows {ece}.",
            )
        return Verdict(
            "no evidence of miscalibration",
            f"No evidence of miscalibration: the error (ECE) of {ece} is within the {floor} "
            "that chance alone can give.",
        )
    stated, seen = binned.expected.sum() / rows, binned.positives.sum() / rows
    label = _top_label_fault(binned) if top_label else _binary_fault(binned)
    opening = {
        "shifted": f"The probabilities are shifted too {'high' if stated > seen else 'low'}, "
        f"averaging {percent(stated)} where {percent(seen)} of rows are positive",
        "uneven": "The model is miscalibrated, too high in some ranges and too low in others",
    }.get(label, f"The model is {label}")
    if top_label and label != "uneven":
        opening += f", {percent(stated)} sure on average but right {percent(seen)} of the time"
    return Verdict(
        label, f"{opening}: off by {ece} (ECE), where chance alone explains up to {floor}."
    )


def _top_label_fault(binned: Binned) -> str:
    excess = (binned.expected - binned.positives).sum() / binned.rows.sum()
    if abs(excess) < binned.ece / 3:
        return "uneven"
    return "over-confident" if excess > 0 else "under-confident"


def _binary_fault(binned: Binned) -> str:
    """Which one-number repair of the bins closes most of the gap: a scale, or a shift."""
    z = logit(binned.probability.clip(1e-6, 1 - 1e-6))
    slope = fit_logistic([z], binned.observed, binned.rows, intercept=False).x[0]
    shifts = np.linspace(-15, 15, 3001)
    totals = expit(z + shifts[:, None]) @ binned.rows
    shift = np.interp(binned.positives.sum(), totals, shifts)

    def excess_loss(logits: Array) -> float:
        q, rate = expit(logits).clip(1e-15, 1 - 1e-15), binned.observed
        return float(binned.rows @ (rel_entr(rate, q) + rel_entr(1 - rate, 1 - q)))

    scaled, shifted = excess_loss(slope * z), excess_loss(z + shift)
    noise = len(z) / 2  # what a true repair would still leave
    if min(scaled, shifted) - noise > 0.75 * max(excess_loss(z) - noise, 0):
        return "uneven"
    if shifted <= scaled + 1e-3:
        return "shifted"
    return "over-confident" if slope < 1 else "under-confident"
