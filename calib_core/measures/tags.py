"""Multi-label data: each tag's figures, and one verdict for all of them."""

import numpy as np
import pandas as pd
from scipy.special import entr

from ..data import Predictions, View, class_views
from ..util import counted, listed, stop_if_asked
from . import metrics, scoring
from .bins import Bins
from .calibration_tests import excess_loss
from .headlines import Headline
from .verdict import NO_EVIDENCE, SHIFTED, TOO_FEW, Candidate, examine, verdict_columns


def tag_table(data: Predictions, bins_by_tag: list[Bins]) -> pd.DataFrame:
    """The tags that are off come first; within each part, the largest `avoidable_loss`."""
    figures, candidates = [], []
    for view, shown, auc in zip(
        class_views(data), bins_by_tag, metrics.tag_aucs(data), strict=True
    ):
        stop_if_asked()
        examination = examine(view, shown, is_confidence=False)
        figures.append(_figures(view, shown, examination.fine, auc))
        candidates.append(Candidate.of(examination))
    table = pd.DataFrame(figures, dtype=float).astype({"positives": np.int64})
    table = table.assign(**verdict_columns(candidates))
    table.insert(0, "tag", data.classes)
    return table.sort_values(["off", "avoidable_loss"], ascending=False, ignore_index=True)


def _figures(view: View, shown: Bins, fine: Bins, auc: float | None) -> dict[str, object]:
    line = scoring.calibration_line(view)
    return {
        "positives": view.positives,
        "probability": shown.mean_probability,
        "observed": view.rate,
        "observed_expected": scoring.observed_expected(view),
        "ece": shown.ece,
        "noise_floor": shown.noise_floor,
        "mce": shown.mce,
        "nll": view.mean(scoring.losses(view.score, view.is_logit, view.outcome)),
        "brier": view.mean((view.probability - view.outcome) ** 2),
        "auc": auc,
        "slope": line.slope if line else None,
        "avoidable_loss": _avoidable_loss(fine),
    }


def _avoidable_loss(fine: Bins) -> float:
    """The share of the log loss that miscalibration causes. As a share, it is fair to rare tags."""
    rate = fine.observed.clip(0, 1)
    excess = excess_loss(fine.weight, rate, fine.probability).sum()
    unavoidable = fine.weight @ (entr(rate) + entr(1 - rate))
    # Chance adds half a nat per bin, or less where it expects hardly any of one outcome.
    rows = fine.equivalent
    nats = np.minimum(rows.expected, rows.rows - rows.expected).clip(0, 0.5)
    by_chance = nats @ (rows.row_weight * rows.bin_design_effects())
    return float(max(excess - by_chance, 0) / max(excess + unavoidable, 1e-300))


def overall_verdict(tags: pd.DataFrame) -> str:
    """Off if any tag is, in the way that most of those tags are."""
    if tags["off"].any():
        return tags["verdict"][tags["off"]].value_counts(sort=False).idxmax()
    return TOO_FEW if (tags["verdict"] == TOO_FEW).all() else NO_EVIDENCE


def overall_headline(tags: pd.DataFrame) -> Headline:
    verdict, all_tags = overall_verdict(tags), counted(len(tags), "tag")
    if verdict == TOO_FEW:
        return Headline(f"Too few rows to tell for any of the {all_tags}.", "", "unclear")
    unclear = int((tags["verdict"] == TOO_FEW).sum())
    details = f"For {counted(unclear, 'tag')} there are too few rows to tell." if unclear else ""
    if verdict == NO_EVIDENCE:
        return Headline(f"No evidence of miscalibration in any of the {all_tags}.", details, "good")

    off = tags[tags["off"]]
    faults = verdicts_in_words(off).value_counts(sort=False)
    if len(off) == 1:
        summary = f"1 of {all_tags} is miscalibrated: it is {faults.idxmax()}."
    else:
        how_many = "all" if len(faults) == 1 else f"{faults.max():,}"
        verb = "is" if faults.max() == 1 else "are"
        summary = (
            f"{len(off):,} of {all_tags} are miscalibrated: {how_many} {verb} {faults.idxmax()}."
        )
    worst = f"For its size, the worst is {listed(off['tag'].head(1))}."
    return Headline(summary, f"{worst} {details}".strip(), "bad")


def verdicts_in_words(table: pd.DataFrame, suffix: str = "") -> pd.Series:
    """The verdicts of a table of tags or groups, with "too high" or "too low" for "shifted"."""
    verdicts = table[f"verdict{suffix}"]
    direction = np.where(table[f"probability{suffix}"] > table["observed"], "too high", "too low")
    return verdicts.where(verdicts != SHIFTED, direction)
