"""Put together what the whole file, its periods and its segments show."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from ...util import percent
from .calibration import moved
from .judging import Judge, Judgement
from .parts import JudgedPeriod, JudgedSegment, judge_periods, judge_segments
from .result import Finding, Status
from .shift import Shares, Shift, missing_scores_have_risen

# Of a false alarm, for each of the promises, calibration and shift; once more over all periods,
# and once more over all segments.
RISK = 0.01
CLEAR_EVIDENCE = 10  # a log likelihood ratio


@dataclass(frozen=True, eq=False)
class Verdict:
    judge: Judge

    @cached_property
    def whole(self) -> Judgement:
        judge = self.judge
        if judge.tally.tags:
            whole = judge.judge(judge.whole, RISK / 2)
            further = judge.tag_findings(whole, RISK / 2)
        else:
            whole, further = judge.judge(judge.whole, RISK), []
        return replace(whole, findings=[*self._missing_findings, *whole.findings, *further])

    @cached_property
    def periods(self) -> list[JudgedPeriod]:
        return judge_periods(self.judge, RISK)

    @cached_property
    def segments(self) -> list[JudgedSegment]:
        return judge_segments(self.judge, RISK)

    @cached_property
    def shift(self) -> Shift | None:
        """Of the whole file."""
        shift = self.judge.shift(self.whole, RISK)
        if self._missing_findings:
            return replace(shift or Shift(), missing=True)
        return shift

    @property
    def first_broken(self) -> JudgedPeriod | None:
        return next((each for each in self.periods if each.status == "broken"), None)

    @property
    def first_shifted(self) -> JudgedPeriod | None:
        return next((each for each in self.periods if each.is_shifted), None)

    @property
    def is_shifted(self) -> bool | None:
        if self.shift is None:
            return None
        return self.shift.is_found or self.first_shifted is not None

    @property
    def fails_on_shift(self) -> bool:
        return bool(self.is_shifted) and "shift" in self.judge.options.fail_on

    @property
    def labels_show_fault(self) -> bool:
        fail_on = self.judge.options.fail_on
        return (
            any(each.topic != "shift" for each in self.whole.broken(fail_on))
            or any(period.status == "broken" for period in self.periods)
            or any(segment.status == "broken" for segment in self.segments)
        )

    @cached_property
    def status(self) -> Status:
        if self.needs_base_rate:
            return "unclear"
        if self.labels_show_fault or self.fails_on_shift:
            return "broken"
        if self.judge.tally.holds_fit_rows:  # they flatter it, so they can only show a fault
            return "unclear"
        return self.whole.status(self.judge.options.fail_on)

    @property
    def rows_needed(self) -> int | None:
        """If more labelled rows would settle every finding that keeps the status unclear."""
        if self.status != "unclear" or not self.whole.sums.labelled_rows:
            return None
        if self.judge.tally.holds_fit_rows:
            return None
        decisive = self.whole.decisive(self.judge.options.fail_on)
        needed = [each.rows_needed or 0 for each in decisive if each.status != "holds"]
        return max(needed) if needed and all(needed) else None

    @cached_property
    def missing_share(self) -> float:
        missing = self.judge.tally.missing_scores
        return missing / (missing + self.judge.whole.rows)

    @cached_property
    def needs_base_rate(self) -> bool:
        """Whether the rows look broken, but so would a sample that was drawn like the fit's.

        That can be after a fit at another base rate, if the classes are mixed as in its sample.
        """
        if not self.labels_show_fault:
            return False
        tally, reference = self.judge.tally, self.judge.tally.reference
        if reference is None or reference.population is None or reference.sampled is None:
            return False
        classes = tally.classes[:-1]
        if tally.has_stated_base_rate or not classes.rows.any() or not self.whole.support.is_full:
            return False
        from_sample = np.abs(classes.rows / classes.rows.sum() - reference.sampled).sum()
        from_population = np.abs(classes.weight / classes.weight.sum() - reference.population).sum()
        evidence = classes.rows @ np.log((reference.sampled + 1e-9) / (reference.population + 1e-9))
        return bool(evidence > CLEAR_EVIDENCE and from_sample < from_population / 2)

    @property
    def is_steady(self) -> bool:
        """After a change in mid-file, the whole file's base rate is not today's."""
        return len({(each.status, each.is_shifted) for each in self.periods}) < 2

    @cached_property
    def only_base_rate_moved(self) -> bool:
        """Whether two classes would be calibrated again at the base rate of the labels."""
        judge, reference, bins = self.judge, self.judge.tally.reference, self.whole.bins
        if reference is None or bins is None or judge.tally.calibrator.kind != "binary":
            return False
        then = reference.means[0]
        if not (self.whole.support.is_full and 0 < bins.rate < 1 and 0 < then < 1):
            return False
        move = logit(bins.rate) - logit(then)
        if abs(move) <= np.log1p(judge.options.tolerance) or not self.whole.broken(["calibration"]):
            return False
        worth = judge.worth(judge.whole)
        after = judge.calibration.finding(moved(bins, move), bins.total_rows, worth, RISK)
        return after.status != "broken"

    @cached_property
    def _missing_findings(self) -> list[Finding]:
        """One, if more rows lack a score than at the fit. No promise is kept for those."""
        judge, reference = self.judge, self.judge.tally.reference
        if reference is None:
            return []
        rows = judge.tally.missing_scores + judge.whole.rows
        then = Shares(np.array([reference.missing]), reference.fit_rows)
        now = Shares(np.array([self.missing_share]), rows / judge.score_design_effect)
        if not missing_scores_have_risen(then, now, RISK):
            return []
        at_fit = percent(reference.missing) if reference.missing else "none"
        finding = Finding(
            metric="missing",
            status="broken" if "shift" in judge.options.fail_on else "unclear",
            value=self.missing_share,
            target=reference.missing,
            rows=round(rows),
            summary=f"{percent(self.missing_share)} of the scores are missing, against {at_fit} "
            "at the fit",
        )
        return [finding]
