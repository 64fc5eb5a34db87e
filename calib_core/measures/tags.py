"""Multi-label data: each tag's figures, and one verdict for all of them."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import entr

from ..data import Predictions, View, class_views
from ..util import counted, stop_if_asked
from . import metrics, scoring
from .binned import Binned
from .evidence import excess_loss
from .verdict import NO_EVIDENCE, TOO_FEW, Verdict, examine, verdict_columns


def tag_table(data: Predictions, binned: list[Binned]) -> pd.DataFrame:
    """The tags that are off come first; within each part, the largest `avoidable_loss`."""
    rows, p_values, labels = [], [], []
    for view, shown, auc in zip(class_views(data), binned, metrics.tag_aucs(data), strict=True):
        stop_if_asked()
        each = examine(view, shown, top_label=False)
        rows.append(_figures(view, shown, each.fine, auc))
        p_values.append(each.finding.p_value)
        labels.append(each.labels())
    table = pd.DataFrame(rows, dtype=float).astype({"positives": np.int64})
    table = table.assign(**verdict_columns(np.array(p_values), labels))
    table.insert(0, "tag", data.classes)
    return table.sort_values(["off", "avoidable_loss"], ascending=False, ignore_index=True)


def _figures(view: View, shown: Binned, fine: Binned, auc: float | None) -> dict[str, object]:
    line = scoring.slope_and_intercept(view)
    return {
        "positives": view.positives,
        "probability": view.mean(view.probability),
        "observed": view.rate,
        "observed_expected": scoring.observed_expected(view),
        "ece": shown.ece,
        "noise_floor": shown.noise_floor,
        "mce": shown.mce,
        "nll": view.mean(scoring.losses(view.score, view.is_logit, view.outcome)),
        "brier": view.mean((view.probability - view.outcome) ** 2),
        "auc": auc,
        "slope": line[0] if line else None,
        "avoidable_loss": _avoidable_loss(fine),
    }


def _avoidable_loss(fine: Binned) -> float:
    """The share of the log loss that miscalibration causes. It is fair to rare tags."""
    rate = fine.observed.clip(0, 1)
    excess = excess_loss(fine.rows, rate, fine.probability).sum()
    # Chance adds half a nat per bin, or less where it expects hardly any of one outcome.
    design = fine.design
    nats = np.minimum(design.expected, design.rows - design.expected).clip(0, 0.5)
    by_chance = nats @ (design.unit * design.bin_inflation())
    total = excess + fine.rows @ (entr(rate) + entr(1 - rate))
    return float(max(excess - by_chance, 0) / max(total, 1e-300))


def overall_verdict(tags: pd.DataFrame) -> Verdict:
    """Off if any tag is. The label is the one that most of those tags have."""
    off, count = tags["verdict"][tags["off"]], counted(len(tags), "tag")
    if len(off):
        label, most = Counter(off).most_common(1)[0]
        kinds = (
            label
            if len(off) == 1
            else f"{'all' if most == len(off) else f'{most:,} of them'} {label}"
        )
        verb = "is" if len(off) == 1 else "are"
        return Verdict(
            label, f"{len(off):,} of {count} {verb} miscalibrated beyond chance: {kinds}."
        )
    unclear = int((tags["verdict"] == TOO_FEW).sum())
    if unclear == len(tags):
        return Verdict(TOO_FEW, f"Too few rows to tell for any of the {count}.")
    rest = f" For {unclear:,} of them there are too few rows to tell." if unclear else ""
    return Verdict(
        NO_EVIDENCE,
        f"No evidence of miscalibration in any of the {count}, allowing for their number.{rest}",
    )
