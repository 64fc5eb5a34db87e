"""Turn a tally into the `Check` that the user gets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...calibrator import Calibrator
from ...measures import Bins
from ...util import Array, Note
from . import figures, parts, shift
from .advice import next_step
from .estimates import estimate
from .judging import Judge
from .options import CheckOptions
from .result import Check, ClassShares, findings_table
from .tally import Tally
from .verdict import Verdict
from .wording import COST_ROWS, with_words

MIN_EVENTS = 10  # in a point of the reliability diagram


def answer(tally: Tally, options: CheckOptions, notes: Sequence[str]) -> Check:
    calibrator, reference = tally.calibrator, tally.reference
    verdict = Verdict(Judge(tally, options))
    whole = verdict.whole
    estimates = estimate(tally, is_weighted=not verdict.judge.weights_are_for_labels)
    observed = figures.observed_rates(calibrator, whole)
    has_full_labels = whole.bins is not None and whole.support.is_full
    policy, first_broken, first_shifted = (
        calibrator.policy,
        verdict.first_broken,
        verdict.first_shifted,
    )
    cost_per_row = float(tally.costs.mean[0]) if tally.costs and has_full_labels else None
    score_shares = whole.all_rows.scores.weight / whole.all_rows.coverage.weight.sum()

    check = Check(
        status=verdict.status,
        shifted=verdict.is_shifted,
        findings=findings_table(whole.findings),
        rows=whole.sums.rows,
        labelled_rows=whole.sums.labelled_rows,
        rows_needed=verdict.rows_needed,
        tolerance=options.tolerance,
        fail_on=options.fail_on,
        selected=figures.share_selected(calibrator, whole),
        selected_then=figures.share_selected_then(calibrator),
        set_size=figures.set_size(calibrator, whole),
        cost=_per_cost_rows(cost_per_row),
        cost_then=_per_cost_rows(policy.cost_per_row if policy else None),
        missing=verdict.missing_share,
        missing_then=reference.missing if reference else None,
        base_rate=_named(calibrator, _observed_shares(tally) if has_full_labels else None),
        base_rate_then=_named(calibrator, _shares_at_fit(tally)),
        estimated_base_rate=_named(calibrator, estimates.base_rate),
        precision=observed.precision,
        recall=observed.recall,
        estimated_precision=estimates.plain.precision,
        estimated_recall=estimates.plain.recall,
        adjusted_precision=estimates.adjusted.precision,
        adjusted_recall=estimates.adjusted.recall,
        periods=parts.periods_table(calibrator, verdict.periods),
        first_broken=first_broken.period.name if first_broken else None,
        first_shifted=first_shifted.period.name if first_shifted else None,
        segments=parts.segments_table(calibrator, verdict.segments),
        worst_segment=verdict.segments[0].segment if verdict.segments and whole.bins else None,
        reliability=whole.bins.merged(MIN_EVENTS).table() if whole.bins else None,
        distribution=shift.distribution(
            calibrator.kind, reference.shares if reference else None, score_shares
        ),
        seen=tally.holds_fit_rows,
        notes=tuple(dict.fromkeys(map(Note, [*notes, *_notes(tally)]))),
    )
    if verdict.needs_base_rate:
        check = _without_faults(check)
    return replace(with_words(check, verdict), next_step=next_step(check, verdict))


def _without_faults(check: Check) -> Check:
    """Until the base rate is known, nothing is called broken."""
    return replace(
        check,
        findings=check.findings.replace({"status": {"broken": "unclear"}}),
        periods=None,
        first_broken=None,
        segments=None,
        worst_segment=None,
    )


def _per_cost_rows(per_row: float | None) -> float | None:
    return None if per_row is None else COST_ROWS * per_row


def _observed_shares(tally: Tally) -> Array:
    if tally.calibrator.kind == "multilabel":
        rates = [Bins.of(sums).rate if sums.rows.any() else np.nan for sums in tally.tags.values()]
        return np.array(rates)
    return tally.classes.weight[:-1] / tally.classes.weight.sum()


def _shares_at_fit(tally: Tally) -> Array | None:
    reference = tally.reference
    if reference is None:
        return None
    if reference.positive_share is None:
        return reference.means
    return np.array([reference.positive_share])


def _named(calibrator: Calibrator, shares: Array | None) -> ClassShares:
    if shares is None or calibrator.kind == "top-label":
        return None
    if calibrator.kind == "binary":
        return float(shares[-1])
    return dict(zip(calibrator.classes, shares.tolist(), strict=True))


def _notes(tally: Tally) -> list[str]:
    if tally.reference is not None:
        return []
    state = "a damaged" if "reference" in tally.calibrator.fitted else "no"
    return [
        f"This calibrator has {state} summary of the scores that it was fitted on, so no "
        "shift or base rate can be found from the scores. Fit it again to add one."
    ]
