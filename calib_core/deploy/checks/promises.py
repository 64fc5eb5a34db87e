"""What a rule table promises, and whether new rows keep those promises.

A rule is broken if its rate is under its floor beyond chance. The floor of a guarantee is its
target. Other rules claimed less, so theirs allows for the luck of the rows that chose them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import ndtr, ndtri

from ...decisions import RuleTable, ThresholdChoice
from ...util import Array, counted
from .claims import LACKS_LABELS, Claims, subject_of, target_rates
from .coverage import Support
from .rates import Rates, Scoring, table_when_chosen
from .result import Finding
from .rows import NO, YES
from .sizes import Sizes, ratio

CHOICE_RISK = 0.005  # that the rows which chose a rule flattered it past its floor
CHOICE_BIAS = 0.5  # in standard errors: a cut is placed where the rows happened to look good
EVIDENCE_FROM_STRONGEST = ("guaranteed", "approximate", "estimated", "observed")


@dataclass(frozen=True, eq=False)
class PromiseJudge:
    """Judges a rule table's promises on all rows, on a period's or on a segment's.

    Attributes
    ----------
    weight_ratio
        For two classes, how much a positive row weighs against a negative one with the same score.
    design_effects, pooled_design_effect
        How many of the new rows are worth one independent row: for each rule, and for all together.
    fit_design_effect
        The same for the rows of the fit.
    """

    policy: RuleTable
    scoring: Scoring
    weight_ratio: float
    design_effects: Array
    pooled_design_effect: float
    fit_design_effect: float

    @property
    def is_pooled(self) -> bool:
        """Whether there is a rule for each class, tag or segment, and so a claim about them all."""
        return len(self.policy.rules) > 1 and self.policy.form != "band"

    def findings(self, table: Sizes, support: Support, risk: float, rows: int) -> list[Finding]:
        """A finding for each rule, after the one for all of them if they are pooled.

        `table` has the shape (rules, *RULE_TABLE), and `rows` is the number of rows behind it
        that count: the labelled ones, or for a budget all.
        """
        if not self.is_pooled:
            return self._supported(self._claim_of_each_rule, table, support, risk, rows)
        has_promise = self.scoring.has_promise
        pooled_table = table[has_promise].sum(axis=0)[None]
        pooled = self._supported(self._pooled_claim(table), pooled_table, support, risk / 2, rows)
        each = self._supported(self._claim_of_each_rule, table, support, risk / 2, rows)
        return [*pooled, *compress(each, has_promise)]

    def _supported(
        self, claims: Claims, table: Sizes, support: Support, risk: float, rows: int
    ) -> list[Finding]:
        """A claim is measured only if the labelled rows stand for those that it depends on."""
        measured = claims.findings(table, risk, rows)
        if support.is_full:
            return measured
        is_supported = np.array([self._is_about_covered_rows(r, support) for r in claims.rules])
        if support.are_others_counted:
            is_supported |= ~claims.lack_labels(table)
            findings = claims.findings_whatever_the_labels(table, risk)
        else:
            findings = [claims.unmeasured(index, LACKS_LABELS) for index in range(len(measured))]
        for index in np.flatnonzero(is_supported):
            findings[index] = measured[index]
        return findings

    def _is_about_covered_rows(self, rule: ThresholdChoice, support: Support) -> bool:
        """A precision depends only on the rows above its cut, where labels may be a fair sample."""
        if rule.metric != "precision" or support.is_uneven or support.covered_from is None:
            return False
        # Labels were counted by the positive class's probability, or else by the top one.
        policy = self.policy
        cuts_that_probability = policy.on_top
        if policy.kind == "binary":
            cuts_that_probability = not policy.on_top and rule.of_class != policy.classes[0]
        return cuts_that_probability and rule.cut >= support.covered_from

    @cached_property
    def _claim_of_each_rule(self) -> Claims:
        rules = list(self.policy.rules)
        # Each of many guarantees may miss, so among them a few are expected to fall short.
        is_firm = np.array([rule.evidence == "guaranteed" and not self.is_pooled for rule in rules])
        floors = np.where(is_firm, target_rates(rules), self._floors(CHOICE_RISK / len(rules)))
        subjects = [subject_of(rule) for rule in rules]
        return Claims(
            rules, subjects, self.scoring, floors, self._weight_ratios, self.design_effects
        )

    def _pooled_claim(self, table: Sizes) -> Claims:
        """One claim for all rules, in which each counts as much as its rows do."""
        policy, scoring = self.policy, self.scoring
        has_promise = scoring.has_promise
        rules = list(compress(policy.rules, has_promise))
        weights = ((scoring.hit + scoring.miss) * table.weight).sum(axis=(1, 2))
        shares = weights / weights.sum() if weights.any() else has_promise / has_promise.sum()
        summed_up = replace(
            rules[0],
            value=min(rule.cut for rule in rules),
            of_class=None,
            segment=None,
            target=float(shares @ [rule.target for rule in policy.rules]),
            evidence=max((rule.evidence for rule in rules), key=EVIDENCE_FROM_STRONGEST.index),
        )
        noun = {"per-tag": "tag", "per-segment": "segment"}.get(policy.form, "class")
        # The rules' luck averages out, but the bias of placing each cut does not.
        tail = ndtr(ndtri(CHOICE_RISK) * np.sqrt(shares @ shares) - CHOICE_BIAS)
        first = np.flatnonzero(has_promise)[:1]  # the rules share their metric
        return Claims(
            rules=[summed_up],
            subjects=[f"{subject_of(summed_up)} over {counted(len(rules), noun)}"],
            scoring=Scoring(scoring.hit[first], scoring.miss[first]),
            floors=np.array([self._floors(tail) @ shares]),
            weight_ratios=self._weight_ratios[first],
            design_effects=np.array([self.pooled_design_effect]),
        )

    def _floors(self, tail: float) -> Array:
        """The lowest rates, at most the targets, that the rows which chose the rules left open."""
        targets, then = target_rates(self.policy.rules), self._rates_when_chosen
        return np.where(then.trials > 0, np.minimum(then.low(tail), targets), targets)

    @cached_property
    def _rates_when_chosen(self) -> Rates:
        rules = self.policy.rules
        table = table_when_chosen(rules)
        typical = table.sum(axis=1).typical_weight
        of_class, of_others = typical[:, YES], typical[:, NO]
        weight_ratios = np.where(of_class > 0, ratio(of_class, of_others, 1), 1)
        is_exact = np.array([rule.evidence == "guaranteed" for rule in rules])
        rates = Rates.of(table, self.scoring, weight_ratios)
        return rates.allowing_for(np.where(is_exact, 1, self.fit_design_effect))

    @cached_property
    def _weight_ratios(self) -> Array:
        """For each rule, how much a row of its class weighs against another. 1 if not known."""
        policy = self.policy
        if policy.kind == "binary" and not policy.on_top:
            is_positive = np.array(policy.rule_classes) == 1
            return np.where(is_positive, self.weight_ratio, 1 / self.weight_ratio)
        return np.ones(len(policy.rules))
