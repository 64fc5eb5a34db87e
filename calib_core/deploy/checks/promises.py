"""Judge each rule's target on new rows.

A rule is broken if its rate is below its floor beyond chance. The floor of a guarantee is its
target. Other rules claimed less, so theirs allows for the chance in the rows that chose them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from ...calibrator import Calibrator
from ...decisions import ThresholdChoice
from ...measures import exact_interval
from ...util import Array, counted, listed, percent
from .result import Finding, Status, about
from .selection import BY_CLASS
from .sums import Sums, ratio, with_total

MARGIN = np.log(1.2)  # a rule holds once 1.2 times the allowed odds of an error are ruled out
MIN_TRIALS = 30
CHOICE_RISK = 0.005  # that the rows which chose a rule flattered it past its floor
CHOICE_BIAS = 0.5  # in standard errors: a cut is placed where the rows happened to look good
POWER = ndtri(0.95) + ndtri(0.8)

_NAMES = {"npv": "the share of cleared rows that are negative", "budget": "the share selected"}
_CLAIMS = {
    "guaranteed": "a guaranteed {}",
    "approximate": "an approximate guarantee of {}",
    "estimated": "an estimated {}, which was no guarantee",
    "observed": "the {} that it was cut for, which was no guarantee",
}


@dataclass(frozen=True, eq=False)
class Rates:
    """Weighted rates, as equivalent rows in which a hit weighs `odds` times as much as a miss."""

    hits: Array
    misses: Array
    odds: Array

    @classmethod
    def of(cls, hits: Array, misses: Array, unseen: Array, inflation: Array) -> "Rates":
        """From sums of mass and of squared weights. A side without rows weighs `unseen`."""
        weights = [ratio(squares, mass, unseen) for mass, squares in (hits, misses)]
        sizes = hits[0] / weights[0] / inflation, misses[0] / weights[1] / inflation
        return cls(*sizes, weights[0] / weights[1])

    @property
    def trials(self) -> Array:
        return self.hits + self.misses

    @property
    def value(self) -> Array:
        return self._weighted(ratio(self.hits, self.trials, np.nan))

    def bounds(self, tail: float) -> tuple[Array, Array]:
        low, high = exact_interval(self.hits, self.trials, tail)
        return self._weighted(low), self._weighted(high)

    def _weighted(self, share: Array) -> Array:
        return share * self.odds / (share * self.odds + (1 - share))


def judge_promises(
    calibrator: Calibrator, sums: Sums, inflation: Array, choice_inflation: float, risk: float
) -> list[Finding]:
    """A finding for each rule. Many classes or tags get one more, the first, for all together."""
    rules = calibrator.rules
    if not rules or rules[0].metric == "cost":
        return []
    is_budget = rules[0].metric == "budget"
    rows = sums.get("sizes" if is_budget else "labelled_sizes", [0])[0]
    if not rows:
        return []
    hits, misses = map(with_total, _outcomes(rules, sums))
    rates = Rates.of(hits[1:], misses[1:], _unseen_weight(rules, sums, hits), inflation)
    is_pooled = isinstance(calibrator.policy, BY_CLASS) and len(rules) > 1
    mass = (hits[1] + misses[1])[:-1]
    parts = mass / mass.sum() if mass.any() else np.full(len(rules), 1 / len(rules))
    targets = np.array([1 - rule.target if is_budget else rule.target for rule in rules])
    floors = _floors(rules, targets, parts, is_pooled, choice_inflation)
    targets = np.append(targets, targets @ parts)
    evidence = [rule.evidence for rule in rules]
    evidence.append(max(evidence, key=list(_CLAIMS).index))

    risks = np.append(np.full(len(rules), risk / len(rules)), risk) / (1 + is_pooled)
    statuses, is_short = _statuses(rates, targets, floors, risks)
    multiples = _multiples_needed(rates, targets)
    figures = np.array([rates.value, *rates.bounds(0.025), targets])
    figures = 1 - figures[[0, 2, 1, 3]] if is_budget else figures
    findings = []
    for index in [-1] * is_pooled + list(range(len(rules))):
        rule, status, trials = rules[index], statuses[index], int(hits[0, index] + misses[0, index])
        value, low, high, target = figures[:, index].tolist()
        of_class = None if index < 0 else rule.of_class
        needed = None
        if status == "unclear" and not is_short[index]:
            needed = about(rows * multiples[index])
        subject = _NAMES.get(rule.metric, rule.metric)
        if index < 0:
            noun = "tag" if calibrator.kind == "multilabel" else "class"
            subject += f" over {counted(len(rules), noun)}"
        elif of_class is not None:
            subject += f" for {listed([of_class])}"
        claim = "a budget of {}" if is_budget else _CLAIMS[evidence[index]]
        claim = claim.format(f"{100 * target:.4g}%")
        words = f"{subject} cannot be measured, as no labelled row counts towards it"
        if trials:
            interval = f"95% interval {percent(low)} to {percent(high)}"
            words = f"{subject} is {percent(value)} ({interval}), against {claim}"
        numbers: tuple[Any, Any, Any] = (value, low, high) if trials else (None, None, None)
        findings.append(
            Finding(
                rule.metric,
                of_class,
                status,
                *numbers,
                target,
                evidence[index],
                trials,
                needed,
                words,
            )
        )
    return findings


def _outcomes(rules: tuple[ThresholdChoice, ...], sums: Sums) -> tuple[Array, Array]:
    """Each rule's hits and misses, by kind of size. A budget's hits are the rows left alone."""
    if rules[0].metric == "budget":
        return np.maximum(sums["sizes"][:, None] - sums["chosen"], 0), sums["chosen"]
    hits, false_alarms, missed = sums["rules"].swapaxes(0, 1)
    return hits, np.where([rule.metric == "recall" for rule in rules], missed, false_alarms)


def _unseen_weight(rules: tuple[ThresholdChoice, ...], sums: Sums, hits: Array) -> Array:
    """What a first miss would weigh: for recall as much as a hit, else as the heavier outcome."""
    _, mass, squares = sums["bins"][:3].sum(axis=2) if "bins" in sums else sums["sizes"]
    heavier = ratio(squares, mass).max() or 1.0
    is_recall = [rule.metric == "recall" for rule in (*rules, rules[0])]
    return np.where(is_recall, ratio(hits[2], hits[1], heavier), heavier)


def _floors(
    rules: tuple[ThresholdChoice, ...], targets: Array, parts: Array, is_pooled: bool,
    inflation: float,
) -> Array:  # fmt: skip
    """Each class is guaranteed on its own, so among many a few are expected to fall short."""
    then = Rates(*np.array([_when_chosen(rule, inflation) for rule in rules]).T)
    is_firm = np.array([rule.evidence == "guaranteed" and not is_pooled for rule in rules])

    def floors(tail: float) -> Array:
        return np.where(
            is_firm | (then.trials == 0), targets, then.bounds(tail)[0].clip(0, targets)
        )

    pooled_tail = ndtr(ndtri(CHOICE_RISK) * np.sqrt(parts @ parts) - CHOICE_BIAS)
    return np.append(floors(CHOICE_RISK / len(rules)), floors(pooled_tail) @ parts)


def _when_chosen(rule: ThresholdChoice, inflation: float) -> tuple[float, float, float]:
    """The fields of `Rates` on the rows that chose the rule, from its counts and its figures."""
    hits, misses, rate = rule.true_positives, rule.false_positives, rule.precision
    if rule.metric == "recall":
        misses, rate = rule.false_negatives, rule.recall
    elif rule.metric == "budget":
        hits, misses = rule.false_negatives + rule.true_negatives, hits + misses
        rate = 1 - (rule.selected or 0)
    odds = 1.0
    if hits and misses and rate and rate < 1:
        odds = rate / (1 - rate) * misses / hits
    elif rule.metric not in ("recall", "budget") and rule.recall and rule.selected:
        positives = rule.selected * (rate or 0) / rule.recall
        if 0 < positives < 1 and rule.true_negatives:
            sampled = (hits + rule.false_negatives) / (misses + rule.true_negatives)
            odds = positives / (1 - positives) / (sampled or 1)
    inflation = 1 if rule.evidence == "guaranteed" else inflation
    return hits / inflation, misses / inflation, odds


def _statuses(
    rates: Rates, targets: Array, floors: Array, risks: Array
) -> tuple[list[Status], Array]:
    """Also which rates are clearly under their target, so that more rows would not help."""
    is_broken = rates.bounds(risks)[1] < floors  # type: ignore[arg-type]
    high = rates.bounds(0.025)[1]
    is_near = rates.bounds(0.05)[0] >= expit(logit(targets.clip(0, 0.9999)) - MARGIN)
    holds = is_near & (high >= floors) & (rates.trials >= MIN_TRIALS)
    statuses = np.select([is_broken, holds], ["broken", "holds"], "unclear").tolist()
    return statuses, (high < targets) & (floors < targets)


def _multiples_needed(rates: Rates, targets: Array) -> Array:
    """How many times these rows would probably confirm a rule that is at least on target."""
    on_target = logit(targets.clip(1e-4, 0.9999)) - np.log(rates.odds)
    likely = np.maximum(np.log((rates.hits + 1) / (rates.misses + 2)), on_target)
    variance = 1 / (expit(likely) * expit(-likely))
    trials = np.maximum(variance * (POWER / (likely - on_target + MARGIN)) ** 2, MIN_TRIALS)
    return np.maximum(trials / np.maximum(rates.trials, 0.5), 1.5)
