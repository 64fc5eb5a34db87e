"""Judge each period and each segment on its own, and list them in tables."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...calibrator import Calibrator
from ...decisions import Policy
from ...util import percent
from .claims import subject_of
from .figures import observed_rates, share_selected
from .judging import Judge, Judgement
from .result import Finding, Status
from .segments import Segment
from .shift import Shift
from .timeline import Period

NUMBERS = ["probability", "observed", "selected", "precision", "recall"]
PROMISE_NUMBERS = ["value", "low", "high", "target"]


@dataclass(frozen=True, eq=False)
class JudgedPeriod:
    period: Period
    judgement: Judgement
    status: Status
    shift: Shift | None

    @property
    def is_shifted(self) -> bool | None:
        return None if self.shift is None else self.shift.is_found


@dataclass(frozen=True, eq=False)
class JudgedSegment:
    """A target for all rows promises nothing for one segment.

    A well-calibrated segment with fewer positives has a lower precision at the same cut. Such a
    segment `is_short`, and is not broken.
    """

    segment: Segment
    judgement: Judgement
    status: Status
    is_short: bool

    @property
    def promise(self) -> Finding | None:
        return self.judgement.promise

    @property
    def margin(self) -> float:
        """Lower for a worse segment. A small one gets the benefit of the doubt."""
        promise, bins = self.promise, self.judgement.bins
        if promise is not None and promise.high is not None and promise.target is not None:
            return promise.high - promise.target
        if bins is None:
            return np.inf
        gap = abs(bins.rate - bins.mean_probability)
        return 1 + 1 / np.sqrt(bins.total_rows) - gap  # after the segments that have a promise


def judge_periods(judge: Judge, risk: float) -> list[JudgedPeriod]:
    """In time order; none if there is only one. The periods share the risk."""
    periods = judge.tally.timeline.by_period()
    if len(periods) < 2:
        return []
    judged = []
    for period in periods:
        judgement = judge.judge(period.sums, risk / len(periods))
        shift = judge.shift(judgement, risk / len(periods))
        status = judgement.status(judge.options.fail_on)
        judged.append(JudgedPeriod(period, judgement, status, shift))
    return judged


def judge_segments(judge: Judge, risk: float) -> list[JudgedSegment]:
    """Worst first. The segments share the risk."""
    calibrator, segments = judge.tally.calibrator, judge.tally.segments
    fitted_columns = {column.name for column in calibrator.inputs.segments}
    whole_worth = judge.worth(judge.whole) if segments else 1
    judged = []
    for segment, sums in segments.items():
        # A segment's own adjustment rests on its own share of the fit's rows.
        worth = whole_worth if segment.column in fitted_columns else None
        judgement = judge.judge(sums, risk / len(segments), worth)
        judged.append(_judged_segment(judge, segment, judgement))
    return sorted(
        judged, key=lambda each: (each.status != "broken", not each.is_short, each.margin)
    )


def _judged_segment(judge: Judge, segment: Segment, judgement: Judgement) -> JudgedSegment:
    policy, fail_on = judge.tally.calibrator.policy, judge.options.fail_on
    calibration = [each for each in judgement.findings if each.topic == "calibration"]
    promises = [each for each in judgement.findings if each.topic == "promise"]
    has_own_rule = False
    if policy is not None:
        ruled_by = policy.segment_column
        has_own_rule = ruled_by is not None and ruled_by.name == segment.column
        if has_own_rule:
            promises = [each for each in promises if each.segment == segment.value]
        else:
            promises = [_for_all_rows(each, policy) for each in promises if each.metric != "budget"]

    # A shortfall is a fault if the segment has its own rule, or if its calibration explains it.
    is_short = bool(promises) and promises[0].status == "broken"
    if not (has_own_rule or judgement.broken(["calibration"])):
        promises = [
            replace(each, status="unclear") if each.status == "broken" else each
            for each in promises
        ]
    judgement = replace(judgement, findings=[*promises, *calibration])
    return JudgedSegment(segment, judgement, judgement.status(fail_on), is_short)


def _for_all_rows(promise: Finding, policy: Policy) -> Finding:
    """Worded so that the target is not taken for a guarantee to this segment."""
    if promise.value is None or promise.target is None:
        return promise
    rule = next(each for each in policy.rules if each.metric == promise.metric)
    subject = subject_of(replace(rule, of_class=promise.of_class, segment=promise.segment))
    target = f"a target of {100 * promise.target:.3g}% for all rows"
    return replace(promise, summary=f"{subject} is {percent(promise.value)}, against {target}")


def periods_table(calibrator: Calibrator, periods: list[JudgedPeriod]) -> pd.DataFrame | None:
    return _table(
        [
            {
                "period": each.period.name,
                "start": pd.Timestamp(each.period.start),
                "status": each.status,
                "shifted": each.is_shifted,
                **_figures(calibrator, each.judgement),
            }
            for each in periods
        ]
    )


def segments_table(calibrator: Calibrator, segments: list[JudgedSegment]) -> pd.DataFrame | None:
    return _table(
        [
            {
                "column": each.segment.column,
                "segment": each.segment.value,
                "status": each.status,
                "below_target": each.is_short,
                **_figures(calibrator, each.judgement),
            }
            for each in segments
        ]
    )


def _table(lines: list[dict[str, Any]]) -> pd.DataFrame | None:
    if not lines:
        return None
    return pd.DataFrame(lines).astype(dict.fromkeys(NUMBERS + PROMISE_NUMBERS, float))


def _figures(calibrator: Calibrator, judgement: Judgement) -> dict[str, Any]:
    probability, observed = judgement.all_rows.mean_probability, None
    if judgement.bins is not None and judgement.support.is_full:
        # The two are compared, so they are of the same rows.
        probability, observed = judgement.bins.mean_probability, judgement.bins.rate
    return {
        "rows": judgement.sums.rows,
        "labelled_rows": judgement.sums.labelled_rows,
        "probability": probability,
        "observed": observed,
        "selected": share_selected(calibrator, judgement),
        **observed_rates(calibrator, judgement)._asdict(),
        **{name: getattr(judgement.promise, name, None) for name in ("metric", *PROMISE_NUMBERS)},
    }
