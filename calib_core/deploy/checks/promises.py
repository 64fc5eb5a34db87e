"""Judge each rule's target on new rows.

A rule is broken if its rate is below its floor beyond chance. The floor of a guarantee is its
target. Other rules claimed less, so theirs allows for the luck of the rows that chose them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from ...decisions import RuleTable, ThresholdChoice
from ...util import Array, counted, listed, percent
from .coverage import Support
from .rates import Rates, Scoring, table_when_chosen, with_unknown_as
from .result import Finding, Status, rounded_up
from .rows import NO, UNKNOWN, YES
from .sizes import MeanSums, Sizes, ratio

MARGIN = np.log(1.2)  # a rule holds once 1.2 times the allowed odds of an error are ruled out
MIN_TRIALS = 30
CHOICE_RISK = 0.005  # that the rows which chose a rule flattered it past its floor
CHOICE_BIAS = 0.5  # in standard errors: a cut is placed where the rows happened to look good
POWER = ndtri(0.95) + ndtri(0.8)  # standard errors that a 5% test reaches four times in five

EVIDENCE_FROM_STRONGEST = ("guaranteed", "approximate", "estimated", "observed")
SUBJECTS = {
    "npv": "the share of cleared rows that are negative",
    "budget": "the share selected",
    "coverage": "the share of sets that hold the true class",
}


@dataclass(frozen=True, eq=False)
class Promises:
    """Some claims of one metric or more. Each list and array has one entry per claim."""

    rules: list[ThresholdChoice]  # a claim about many rules has a rule that sums them up
    subjects: list[str]
    scoring: Scoring
    floors: Array
    design_effects: Array

    @cached_property
    def targets(self) -> Array:
        return _target_rates(self.rules)

    def findings(self, table: Sizes, rates: Rates, risk: float, rows: int) -> list[Finding]:
        """One for each claim, on labelled rows that stand for all. `rows` is their number."""
        rates = rates.allowing_for(self.design_effects)
        values, lows, highs = rates.value, rates.low(0.025), rates.high(0.025)
        statuses = self.statuses(rates, risk)
        counted_rows = self.scoring.rows(table)
        # A rate between its floor and its target would stay unclear on any number of rows.
        is_stuck = (highs < self.targets) & (self.floors < self.targets)
        multiples = _multiples_needed(rates, self.targets)

        findings = []
        for index, rule in enumerate(self.rules):
            finding = self.unmeasured(index, "no labelled row counts towards it")
            if counted_rows[index]:
                value, low, high = float(values[index]), float(lows[index]), float(highs[index])
                if rule.metric == "budget":
                    value, low, high = 1 - value, 1 - high, 1 - low
                finding = replace(
                    finding,
                    status=statuses[index],
                    value=value,
                    low=low,
                    high=high,
                    rows=int(counted_rows[index]),
                    summary=f"{self.subjects[index]} is {percent(value)}, against {_claim(rule)}",
                )
            if finding.status == "unclear" and not is_stuck[index]:
                finding = replace(finding, rows_needed=rounded_up(rows * multiples[index]))
            findings.append(finding)
        return findings

    def statuses(self, rates: Rates, risk: float) -> list[Status]:
        """`risk` is the chance that any of the claims is wrongly called broken."""
        is_broken = rates.high(risk / len(self.rules)) < self.floors
        nearly_on_target = expit(logit(self.targets.clip(0, 0.9999)) - MARGIN)
        holds = (
            (rates.low(0.05) >= nearly_on_target)
            & (rates.high(0.025) >= self.floors)
            & (rates.trials >= MIN_TRIALS)
        )
        return np.select([is_broken, holds], ["broken", "holds"], "unclear").tolist()

    def unmeasured(self, index: int, reason: str) -> Finding:
        rule = self.rules[index]
        return Finding(
            metric=rule.metric,
            of_class=rule.of_class,
            segment=rule.segment,
            status="unclear",
            target=rule.target,
            evidence=rule.evidence,
            summary=f"{self.subjects[index]} cannot be measured, as {reason}",
        )


@dataclass(frozen=True, eq=False)
class PromiseJudge:
    """Judges a rule table's promises on all rows, on a period's or on a segment's.

    Attributes
    ----------
    group_sums
        Each rule's hits and misses by group, on all rows. None if rows are independent.
    weight_ratio
        How much a positive row, or a right answer, weighs against another with the same score.
    fit_design_effect
        How many of the fit's rows were worth one independent row.
    """

    policy: RuleTable
    scoring: Scoring
    group_sums: MeanSums | None
    weight_ratio: float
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
            return self._judged(self._each, table, self._weight_ratios, support, risk, rows)
        has_promise = self.scoring.has_promise
        pooled_table = table[has_promise].sum(axis=0)[None]
        pooled, ratios = self._pooled(table), self._weight_ratios
        each = self._judged(self._each, table, ratios, support, risk / 2, rows)
        return [
            *self._judged(pooled, pooled_table, ratios[:1], support, risk / 2, rows),
            *compress(each, has_promise),
        ]

    def _judged(
        self,
        promises: Promises,
        table: Sizes,
        weight_ratios: Array,
        support: Support,
        risk: float,
        rows: int,
    ) -> list[Finding]:
        """Where the labelled rows stand for no others, a verdict must hold whatever those are."""

        def rates_in(sizes: Sizes) -> Rates:
            return Rates.of(sizes, promises.scoring, weight_ratios)

        findings = promises.findings(table, rates_in(table), risk, rows)
        if support.is_full:
            return findings

        # Unlabelled rows may have no weights, and then only the observed rows can be compared.
        has_weights = np.array_equal(table.weight[..., UNKNOWN] > 0, table.rows[..., UNKNOWN] > 0)
        comparable = table if has_weights else table.unweighted()
        if_right, if_wrong = (
            promises.statuses(rates_in(completed).allowing_for(promises.design_effects), risk)
            for completed in (with_unknown_as(comparable, right=side) for side in (True, False))
        )
        is_affected = promises.scoring.rows(with_unknown_as(table, right=False)) > (
            promises.scoring.rows(table)
        )
        for index, rule in enumerate(promises.rules):
            is_certain = findings[index].status == if_right[index] == if_wrong[index] != "unclear"
            stands = support.are_others_counted and (is_certain or not is_affected[index])
            if not (stands or self._selects_covered_rows(rule, support)):
                findings[index] = promises.unmeasured(index, "rows that it depends on lack labels")
        return findings

    def _selects_covered_rows(self, rule: ThresholdChoice, support: Support) -> bool:
        """Whether the rule depends only on probabilities that are high enough to have labels."""
        if support.is_uneven or support.covered_from is None or rule.metric != "precision":
            return False
        cuts_covered_score = self.policy.kind == "top-label" or (
            self.policy.on_top if self.policy.kind == "multiclass" else self._gives_positive(rule)
        )
        return cuts_covered_score and rule.cut >= support.covered_from

    def _gives_positive(self, rule: ThresholdChoice) -> bool:
        policy = self.policy
        is_negative = rule.at_most or rule.of_class == policy.classes[0]
        return policy.kind == "binary" and not policy.on_top and not is_negative

    @cached_property
    def _weight_ratios(self) -> Array:
        """For each rule, how much a row of its class weighs against another. 1 if not known."""
        policy = self.policy
        if policy.kind == "binary" and not policy.on_top:
            is_positive = np.array(policy.rule_classes) == 1
            return np.where(is_positive, self.weight_ratio, 1 / self.weight_ratio)
        return np.ones(len(policy.rules))

    @cached_property
    def _each(self) -> Promises:
        rules = list(self.policy.rules)
        # Each of many guarantees may miss, so among them a few are expected to fall short.
        is_firm = np.array([rule.evidence == "guaranteed" and not self.is_pooled for rule in rules])
        floors = np.where(is_firm, _target_rates(rules), self._floors(CHOICE_RISK / len(rules)))
        effects = self.group_sums.design_effects() if self.group_sums else np.ones(len(rules))
        return Promises(rules, list(map(_subject, rules)), self.scoring, floors, effects)

    def _pooled(self, table: Sizes) -> Promises:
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
        first = int(has_promise.argmax())
        return Promises(
            [summed_up],
            [f"{_subject(summed_up)} over {counted(len(rules), noun)}"],
            Scoring(scoring.hit[[first]], scoring.miss[[first]]),
            np.array([self._floors(tail) @ shares]),
            self._pooled_design_effect,
        )

    @cached_property
    def _pooled_design_effect(self) -> Array:
        return self.group_sums.pooled().design_effects() if self.group_sums else np.ones(1)

    def _floors(self, tail: float) -> Array:
        """The lowest rates, at most the targets, that the rows which chose the rules left open."""
        targets, then = _target_rates(list(self.policy.rules)), self._rates_when_chosen
        return np.where(then.trials > 0, np.minimum(then.low(tail), targets), targets)

    @cached_property
    def _rates_when_chosen(self) -> Rates:
        rules = self.policy.rules
        table = table_when_chosen(rules)
        by_truth = table.sum(axis=1).typical_weight
        weight_ratios = np.where(
            by_truth[:, YES] > 0, ratio(by_truth[:, YES], by_truth[:, NO], 1), 1
        )
        is_exact = np.array([rule.evidence == "guaranteed" for rule in rules])
        rates = Rates.of(table, self.scoring, weight_ratios)
        return rates.allowing_for(np.where(is_exact, 1, self.fit_design_effect))


def _target_rates(rules: list[ThresholdChoice]) -> Array:
    """As rates of hits. A budget's hits are the rows that it leaves alone."""
    return np.array([1 - rule.target if rule.metric == "budget" else rule.target for rule in rules])


def _multiples_needed(rates: Rates, targets: Array) -> Array:
    """How many times these rows would probably confirm a rule that is at least on target.

    This is the usual sample size of a one-sided test, on the log-odds of a hit among the trials.
    """
    on_target = logit(targets.clip(1e-4, 0.9999)) - np.log(rates.odds)
    likely = np.maximum(np.log((rates.hits + 1) / (rates.misses + 2)), on_target)
    variance_of_one_trial = 1 / (expit(likely) * expit(-likely))
    room = likely - on_target + MARGIN
    trials = np.maximum(variance_of_one_trial * (POWER / room) ** 2, MIN_TRIALS)
    return np.maximum(trials / np.maximum(rates.trials, 0.5), 1.5)


def _subject(rule: ThresholdChoice) -> str:
    subject = SUBJECTS.get(rule.metric, rule.metric)
    if rule.metric == "fbeta":
        subject = f"F{rule.beta or 1:g}"
    if rule.of_class is not None:
        subject += f" for {listed([rule.of_class])}"
    if rule.segment is not None:
        subject += f" in {listed([rule.segment])}"
    return subject


def _claim(rule: ThresholdChoice) -> str:
    target = f"{100 * rule.target:.4g}%"
    if rule.metric == "budget":
        return f"a budget of {target}"
    if rule.metric == "fbeta":
        return f"{percent(rule.target)} when the threshold was chosen"
    if rule.evidence == "guaranteed":
        return f"a guaranteed {target}"
    return f"a target of {target}"
