"""Claims that a rate reaches its target, and what new rows say about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtri

from ...decisions import ThresholdChoice
from ...util import Array, listed, percent
from .rates import Rates, Scoring, with_unknown_as
from .result import Finding, rounded_up
from .rows import NO, UNKNOWN, YES
from .sizes import Sizes

MARGIN = np.log(1.2)  # a claim holds once 1.2 times the allowed odds of an error are ruled out
MIN_TRIALS = 30
POWER = ndtri(0.95) + ndtri(0.8)  # standard errors that a 5% test reaches four times in five

LACKS_LABELS = "rows that it depends on lack labels"
SUBJECTS = {
    "npv": "the share of cleared rows that are negative",
    "budget": "the share selected",
    "coverage": "the share of sets that hold the true class",
}


@dataclass(frozen=True, eq=False)
class Claims:
    """Each list and array has one entry per claim, and each `table` one table of rows per claim.

    Attributes
    ----------
    rules
        A claim about many rules together has a rule that sums them up.
    subjects
        What is claimed, in words.
    floors
        A claim is broken if its rate is under this beyond chance.
    weight_ratios, design_effects
        As `Rates` takes them.
    """

    rules: list[ThresholdChoice]
    subjects: list[str]
    scoring: Scoring
    floors: Array
    weight_ratios: Array
    design_effects: Array

    @cached_property
    def targets(self) -> Array:
        return target_rates(self.rules)

    def findings(self, table: Sizes, risk: float, rows: int) -> list[Finding]:
        """From `rows` labelled rows that stand for all. The claims share the `risk`."""
        rates = self._rates(table)
        statuses = self._statuses(rates, risk).tolist()
        values, lows, highs = rates.value, rates.low(0.025), rates.high(0.025)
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
                    summary=f"{self.subjects[index]} is {percent(value)}, against {_target(rule)}",
                )
            if finding.status == "unclear" and not is_stuck[index]:
                finding = replace(finding, rows_needed=rounded_up(rows * multiples[index]))
            findings.append(finding)
        return findings

    def lack_labels(self, table: Sizes) -> Array:
        """For each claim, whether a row without a label could count towards it."""
        counts = self.scoring.hit + self.scoring.miss > 0
        # For the rows that a rule passes over, and for those that it selects.
        needs_labels = (counts[:, :, NO] | counts[:, :, YES]) & ~counts[:, :, UNKNOWN]
        has_unlabelled = table.rows[:, :, UNKNOWN] > 0
        return np.asarray((needs_labels & has_unlabelled).any(axis=1))

    def findings_whatever_the_labels(self, table: Sizes, risk: float) -> list[Finding]:
        """What is sure even if the missing labels are the best or worst possible (Manski 1989)."""
        unlabelled = table[..., UNKNOWN]
        if (unlabelled.weight[unlabelled.rows > 0] == 0).any():  # only labelled rows have weights
            table = table.unweighted()
        best = self._rates(with_unknown_as(table, right=True))
        worst = self._rates(with_unknown_as(table, right=False))
        is_broken = self._statuses(best, risk) == "broken"
        holds = self._statuses(worst, risk) == "holds"
        at_most, at_least = best.value.tolist(), worst.value.tolist()

        findings = []
        for index, rule in enumerate(self.rules):
            finding = self.unmeasured(index, LACKS_LABELS)
            subject, target = self.subjects[index], _target(rule)
            if is_broken[index]:
                words = f"{subject} is at most {percent(at_most[index])}, against {target}"
                finding = replace(finding, status="broken", value=at_most[index], summary=words)
            elif holds[index]:
                words = f"{subject} is at least {percent(at_least[index])}, against {target}"
                finding = replace(finding, status="holds", value=at_least[index], summary=words)
            findings.append(finding)
        return findings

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

    def _rates(self, table: Sizes) -> Rates:
        return Rates.of(table, self.scoring, self.weight_ratios).allowing_for(self.design_effects)

    def _statuses(self, rates: Rates, risk: float) -> Array:
        is_broken = rates.high(risk / len(self.rules)) < self.floors
        nearly_on_target = expit(logit(self.targets.clip(0, 0.9999)) - MARGIN)
        holds = (
            (rates.low(0.05) >= nearly_on_target)
            & (rates.high(0.025) >= self.floors)
            & (rates.trials >= MIN_TRIALS)
        )
        return np.select([is_broken, holds], ["broken", "holds"], "unclear")


def target_rates(rules: Sequence[ThresholdChoice]) -> Array:
    """As rates of hits. A budget's hits are the rows that it leaves alone."""
    return np.array([1 - rule.target if rule.metric == "budget" else rule.target for rule in rules])


def subject_of(rule: ThresholdChoice) -> str:
    """Such as 'precision for "cat"'."""
    subject = SUBJECTS.get(rule.metric, rule.metric)
    if rule.metric == "fbeta":
        subject = f"F{rule.beta or 1:g}"
    if rule.of_class is not None:
        subject += f" for {listed([rule.of_class])}"
    if rule.segment is not None:
        subject += f" in {listed([rule.segment])}"
    return subject


def _target(rule: ThresholdChoice) -> str:
    target = f"{100 * rule.target:.4g}%"
    if rule.metric == "budget":
        return f"a budget of {target}"
    if rule.metric == "fbeta":
        return f"{percent(rule.target)} when the threshold was chosen"
    if rule.evidence == "guaranteed":
        return f"a guaranteed {target}"
    return f"a target of {target}"


def _multiples_needed(rates: Rates, targets: Array) -> Array:
    """How many times these rows would probably confirm a claim that is at least on target.

    This is the usual sample size of a one-sided test, on the log-odds of a hit among the trials.
    """
    on_target = logit(targets.clip(1e-4, 0.9999)) - np.log(rates.odds)
    likely = np.maximum(np.log((rates.hits + 1) / (rates.misses + 2)), on_target)
    variance_of_one_trial = 1 / (expit(likely) * expit(-likely))
    room = likely - on_target + MARGIN
    trials = np.maximum(variance_of_one_trial * (POWER / room) ** 2, MIN_TRIALS)
    return np.maximum(trials / np.maximum(rates.trials, 0.5), 1.5)
