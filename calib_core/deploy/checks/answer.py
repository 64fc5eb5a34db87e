"""Put the findings, the shift and the estimates together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...calibrator import Calibrator
from ...util import Array, Note
from . import selection, shift
from .estimates import estimate
from .judging import Judge, labelled_rows, leading
from .result import Check, Shares, findings_table
from .tally import Tally
from .wording import asking_for_base_rate, with_words


def answer(
    tally: Tally, tolerance: float, fail_on_shift: bool, seen: bool, notes: list[str]
) -> Check:
    judge, calibrator, reference = Judge(tally, tolerance), tally.calibrator, tally.reference
    whole, lines = judge.whole, [line for line, _ in judge.periods]
    first_broken = next((line["period"] for line in lines if line["status"] == "broken"), None)
    first_shifted = next((line["period"] for line in lines if line["shifted"]), None)
    shifted = bool(first_shifted) or judge.shifted(whole)
    status = judge.status(judge.findings)
    if first_broken or (shifted and fail_on_shift):
        status = "broken"
    needed = [each.rows_needed or 0 for each in leading(judge.findings) if each.status != "holds"]
    labelled, estimates = labelled_rows(whole), estimate(tally)
    then, now = reference.shares if reference else None, whole["cells"] / whole["sizes"][1]
    found = Check(
        status=status,
        shifted=shifted,
        findings=findings_table(judge.findings),
        rows=int(whole["sizes"][0]),
        labelled_rows=labelled,
        rows_needed=max(needed) if status == "unclear" and labelled and all(needed) else None,
        tolerance=tolerance,
        **judge.figures(whole),  # type: ignore[arg-type]
        selected_then=_selected_then(calibrator),
        base_rate=_named(calibrator, _observed_shares(tally) if labelled else None),
        base_rate_then=_named(calibrator, reference.means if reference else None),
        estimated_base_rate=_named(calibrator, estimates.base_rate),
        estimated_precision=estimates.plain[0],
        estimated_recall=estimates.plain[1],
        adjusted_precision=estimates.adjusted[0],
        adjusted_recall=estimates.adjusted[1],
        periods=pd.DataFrame(lines) if lines else None,
        first_broken=first_broken,
        first_shifted=first_shifted,
        reliability=judge.bins(whole).table() if labelled else None,
        distribution=shift.distribution(calibrator.kind, then, now),
        seen=seen,
        notes=tuple(dict.fromkeys(map(Note, [*notes, *_notes(judge, estimates.base_rate)]))),
    )
    if status == "broken" and judge.may_be_sampled and not (shifted and fail_on_shift):
        return asking_for_base_rate(found, judge)
    if status == "holds" and (doubt := _unused_weights(found.notes)):
        summary = "Unclear: it would hold if all rows weighed the same, but they may not."
        return replace(with_words(found, judge), status="unclear", summary=summary, next_step=doubt)
    return with_words(found, judge)


def _unused_weights(notes: tuple[str, ...]) -> Note | None:
    """The note that offers a column as weights."""
    offers = (
        n for n in map(Note, notes) if any(s.name == "weight" and s.value for s in n.settings)
    )
    return next(offers, None)


def _selected_then(calibrator: Calibrator) -> float | None:
    """A rule that was edited, or chosen on other scores, has lost its digest."""
    rules = calibrator.rules
    if not rules or not all(rule.digest and rule.selected is not None for rule in rules):
        return None
    return selection.share_selected(calibrator, np.array([rule.selected for rule in rules]))


def _observed_shares(tally: Tally) -> Array:
    if tally.calibrator.kind == "multilabel":
        mass = tally.tag_bins[1].sum(axis=2)
        return mass[:, 1] / mass.sum(axis=1)
    return tally.classes[:-1] / tally.classes.sum()


def _named(calibrator: Calibrator, shares: Array | None) -> Shares:
    if shares is None or calibrator.kind == "top-label":
        return None
    if calibrator.kind == "binary":
        return float(shares[-1])
    return dict(zip(calibrator.classes, shares.tolist(), strict=True))


def _notes(judge: Judge, base_rate: Array | None) -> Iterator[str]:
    calibrator = judge.tally.calibrator
    if judge.tally.reference is None:
        state = "a damaged" if "reference" in calibrator.fitted else "no"
        yield (
            f"This calibrator has {state} summary of the scores that it was fitted on, so no "
            "shift or base rate can be found from the scores. Fit it again to add one."
        )
    elif base_rate is None and calibrator.kind == "multiclass" and not labelled_rows(judge.whole):
        yield "The classes' shares are not estimated: there are too few rows per class."
    if judge.has_uneven_labels:
        yield (
            "The labelled rows score differently from the rest, so what they show may not hold "
            "for all rows. Label a random sample to be sure."
        )
