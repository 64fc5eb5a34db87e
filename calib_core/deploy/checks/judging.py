"""From sums to findings, in the same way for the whole file, a period and a segment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...calibrator import bin_centres
from ...decisions import RuleTable
from ...measures import Bins
from .calibration import CalibrationJudge
from .coverage import Support, labels_may_follow_outcome, support_of
from .options import CheckOptions, Topic
from .promises import PromiseJudge
from .result import Finding, Status
from .shift import Shares, Shift, odds_have_changed, scores_have_shifted
from .sums import Sums
from .tally import Tally

COUNTLESS = 1e18  # rows, for a fit whose size is not known


@dataclass(frozen=True, eq=False)
class Judgement:
    """What some rows show."""

    sums: Sums  # for figures about the labelled rows
    all_rows: Sums  # for figures about all rows, whose weights may differ
    support: Support
    bins: Bins | None  # of the labelled rows
    findings: list[Finding]

    @property
    def leading(self) -> list[Finding]:
        """Without the findings of single classes or segments, where one covers them all."""
        covered = {each.metric for each in self.findings if each.is_overall}
        return [each for each in self.findings if each.is_overall or each.metric not in covered]

    @property
    def promise(self) -> Finding | None:
        """The first leading promise."""
        return next((each for each in self.leading if each.topic == "promise"), None)

    def broken(self, fail_on: Sequence[Topic]) -> list[Finding]:
        return [each for each in self.findings if each.status == "broken" and each.topic in fail_on]

    def decisive(self, fail_on: Sequence[Topic]) -> list[Finding]:
        """The findings that must hold for the rows to hold. A single small class need not."""
        chosen = [each for each in self.leading if each.topic in fail_on or each.topic == "shift"]
        has_evidence = any(each.topic != "shift" for each in chosen)
        return chosen if has_evidence else self.leading

    def status(self, fail_on: Sequence[Topic]) -> Status:
        if self.broken(fail_on):
            return "broken"
        is_confirmed = all(each.status == "holds" for each in self.decisive(fail_on))
        return "holds" if is_confirmed and self.sums.labelled_rows else "unclear"


@dataclass(frozen=True, eq=False)
class Judge:
    """Holds what is settled once for the whole file: its weight ratio, groups and labels."""

    tally: Tally
    options: CheckOptions

    def judge(self, sums: Sums, risk: float, worth: float | None = None) -> Judgement:
        """`risk` is that of a false alarm, once for the promises and once for calibration.

        `worth` is as for `CalibrationJudge.finding`; by default it follows from these rows.
        """
        support = self._support_of(sums)
        judgement = self._judgement(sums, support, risk, worth)
        is_broken = any(each.status == "broken" for each in judgement.findings)
        if is_broken and self._labels_may_be_to_blame(judgement):
            return self._judgement(sums, replace(support, is_uneven=True), risk, worth)
        return judgement

    def tag_findings(self, whole: Judgement, risk: float) -> list[Finding]:
        """Each tag's calibration on its own, so that a rare one cannot hide."""
        if whole.support.is_uneven:
            return []
        tags, worth = self.tally.tags, self.worth(whole.sums)
        return [
            self.calibration.finding(Bins.of(sums), rows, worth, risk / len(tags), tag)
            for tag, sums in tags.items()
            if (rows := round(sums.rows.sum()))
        ]

    def shift(self, judgement: Judgement, risk: float) -> Shift | None:
        """None if there is nothing to compare."""
        tally, reference, kind = self.tally, self.tally.reference, self.tally.calibrator.kind
        if reference is None or not judgement.support.has_all_scores:
            return None
        compared = slice(None) if tally.has_predicted else slice(len(bin_centres(kind)))
        total = judgement.all_rows.coverage.sum()
        now = Shares(
            judgement.all_rows.scores.weight[compared] / total.weight,
            float(total.effective_rows) / self.score_design_effect,
        )
        then = Shares(reference.shares[compared], reference.rows)
        return Shift(
            scores=scores_have_shifted(kind, then, now, risk / 2),
            base_rate=self._base_rate_has_moved(judgement, risk / 2),
        )

    def worth(self, sums: Sums) -> float:
        """The share of their number that these rows count for, against the fit's own error."""
        bins = self._bins(sums)
        if bins is None:
            return 1.0
        return 1 / (1 + self._independent_rows(sums, bins) / self._fit_rows)

    @cached_property
    def whole(self) -> Sums:
        return self.tally.timeline.whole()

    @cached_property
    def calibration(self) -> CalibrationJudge:
        is_about_answers = self.tally.calibrator.kind in ("multiclass", "top-label")
        return CalibrationJudge(self.options.tolerance, "right" if is_about_answers else "positive")

    @cached_property
    def score_design_effect(self) -> float:
        groups = self.tally.score_groups
        return 1.0 if groups is None else float(groups.design_effects().max())

    def _judgement(
        self, sums: Sums, support: Support, risk: float, worth: float | None
    ) -> Judgement:
        all_rows = sums.without_weights() if self.weights_are_for_labels else sums
        bins, findings = self._bins(sums), []
        if self._promises is not None:
            needs_no_labels = self._promises.policy.rules[0].metric == "budget"
            if needs_no_labels:
                findings += self._promises.findings(all_rows.rules[:-1], support, risk, sums.rows)
            elif sums.labelled_rows:
                rows = sums.labelled_rows
                findings += self._promises.findings(sums.rules[:-1], support, risk, rows)
        if bins is not None:
            worth = self.worth(sums) if worth is None else worth
            findings.append(self._calibration_finding(sums, bins, support, risk, worth))
        return Judgement(sums, all_rows, support, bins, findings)

    def _calibration_finding(
        self, sums: Sums, bins: Bins, support: Support, risk: float, worth: float
    ) -> Finding:
        """Where some scores have no labels, calibration can be found broken but not confirmed."""
        unjudged = Finding(
            metric="calibration",
            status="unclear",
            rows=sums.labelled_rows,
            summary="calibration cannot be judged on these labels",
        )
        if support.is_uneven:
            return unjudged
        if support.is_full:
            return self.calibration.finding(bins, sums.labelled_rows, worth, risk)
        overall = sums.without_weights().mean_probability
        of_a_range = replace(self.calibration, overall_probability=overall)
        finding = of_a_range.finding(bins, sums.labelled_rows, worth, risk)
        return finding if finding.status == "broken" else unjudged

    def _support_of(self, sums: Sums) -> Support:
        """A part may have too few rows to show what the whole file shows about its labels."""
        whole = self._whole_support
        if sums is self.whole or not whole.are_others_counted:
            return whole
        own = support_of(sums.coverage)
        if sums.labelled_rows == sums.rows:
            return own
        covered_from = max(own.covered_from or 0, whole.covered_from or 0) or None
        return replace(own, is_uneven=own.is_uneven or whole.is_uneven, covered_from=covered_from)

    def _labels_may_be_to_blame(self, judgement: Judgement) -> bool:
        tally = self.tally
        if judgement.bins is None or tally.calibrator.kind == "multilabel":
            return False
        if self.weights_are_for_labels:  # the user has said how the labelled rows were drawn
            return False
        return labels_may_follow_outcome(judgement.sums.coverage, judgement.support, judgement.bins)

    def _base_rate_has_moved(self, judgement: Judgement, risk: float) -> bool:
        reference, bins = self.tally.reference, judgement.bins
        if reference is None or reference.positive_share is None:
            return False
        if bins is None or not judgement.support.is_full:
            return False
        rows = self._independent_rows(judgement.sums, bins) / self.score_design_effect
        then = Shares(np.array([reference.positive_share]), reference.fit_rows)
        return odds_have_changed(then, Shares(np.array([bins.rate]), rows), risk)

    def _bins(self, sums: Sums) -> Bins | None:
        return Bins.of(sums.bins, self._weight_ratio) if sums.labelled_rows else None

    def _independent_rows(self, sums: Sums, bins: Bins) -> float:
        """What the labelled rows are worth, after their weights and groups."""
        rows = float(sums.labelled.effective_rows)
        if sums.bins.groups is None:
            return rows
        (design_effect,) = bins.equivalent.design_effects(np.ones((1, len(bins.weight))))
        return rows / float(design_effect)

    @cached_property
    def _whole_support(self) -> Support:
        return self.tally.given_support or support_of(self.whole.coverage)

    @cached_property
    def weights_are_for_labels(self) -> bool:
        """Whether the weights say how rows were picked for labels, rather than for the file."""
        return not self.tally.are_all_weighted or self._whole_support.is_weighted_by_score

    @cached_property
    def _weight_ratio(self) -> float:
        return self.whole.bins.weight_ratio

    @cached_property
    def _promises(self) -> PromiseJudge | None:
        tally, policy = self.tally, self.tally.calibrator.policy
        if not isinstance(policy, RuleTable) or not tally.scoring.has_promise.any():
            return None
        of_each_rule, pooled = np.ones(len(policy.rules)), 1.0
        if tally.rule_groups is not None:
            (pooled,) = tally.rule_groups.pooled().design_effects()
            if tally.score_groups is not None:  # else only the tags of one row are grouped
                of_each_rule = tally.rule_groups.design_effects()
        return PromiseJudge(
            policy,
            tally.scoring,
            weight_ratio=self._weight_ratio,
            design_effects=of_each_rule,
            pooled_design_effect=float(pooled),
            fit_design_effect=max(self._observed_fit_rows / self._fit_rows, 1),
        )

    @cached_property
    def _observed_fit_rows(self) -> float:
        rows = self.tally.calibrator.fitted.get("rows")
        return rows if isinstance(rows, int) and 0 < rows < COUNTLESS else COUNTLESS

    @cached_property
    def _fit_rows(self) -> float:
        """The independent rows that the fit was worth."""
        reference = self.tally.reference
        return reference.fit_rows if reference else self._observed_fit_rows
