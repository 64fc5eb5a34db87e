"""What has shifted since the fit, and which way."""

import numpy as np

from ...calibrator import Calibrator, Reference, bin_centres
from ...util import percent
from .judging import Judgement
from .verdict import Verdict

SLIGHT = 0.02  # a mean that moves by this share of its distance from 0 or 1 has no direction


def shift_in_words(verdict: Verdict) -> str:
    """Of the whole file; or, if only a period has shifted, of the first such period."""
    tally, first = verdict.judge.tally, verdict.first_shifted
    reference, shift, judgement = tally.reference, verdict.shift, verdict.whole
    assert reference is not None
    assert shift is not None
    when = ""
    if shift.scores or shift.base_rate:
        if first is not None and first is not verdict.periods[0]:
            when = f", first in {first.period.name}"
    elif first is not None and first.shift is not None:
        shift, judgement, when = first.shift, first.judgement, f" in {first.period.name}"
    else:
        return "the scores show no shift since the fit"

    then = reference.positive_share
    if shift.base_rate and then is not None and judgement.bins is not None:
        now = judgement.bins.rate
        way = "risen" if now > then else "fallen"
        return f"the base rate has {way} from {percent(then)} to {percent(now)}{when}"
    return _of_scores(tally.calibrator, reference, judgement, when)


def _of_scores(
    calibrator: Calibrator, reference: Reference, judgement: Judgement, when: str
) -> str:
    now, then = judgement.all_rows.mean_probability, float(np.mean(reference.means))
    if calibrator.kind == "multiclass":  # the fit's top probabilities are known only by bin
        centres = bin_centres(calibrator.kind)
        now = np.average(centres, weights=judgement.all_rows.scores.weight[: len(centres)])
        then = np.average(centres, weights=reference.shares[: len(centres)])

    if abs(now - then) < SLIGHT * min(then, 1 - then):
        return f"the scores have shifted{when}, though their mean has not"
    words = f"the scores have shifted {'up' if now > then else 'down'}{when}"
    if calibrator.kind == "multiclass":
        return f"{words}: the model is {'more' if now > then else 'less'} sure than at the fit"
    return f"{words}, from a mean calibrated probability of {percent(then)} to {percent(now)}"
