"""Policies in words. Only `describe` and `per_class_notes` hold a user's text."""

from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal

import numpy as np
import pandas as pd

from ..data import Predictions
from ..util import Array, Note, Setting, counted, listed, percent, points
from . import policy as policies
from .choice import ThresholdChoice
from .counts import highest_below
from .policy import Policy

ASSUMPTIONS = (
    "The guarantee assumes independent rows, from the same source as future ones, and a target "
    "set before looking."
)
WEIGHTED = (
    "Precision, recall, shares and costs are weighted. Counts of rows, as in the confusion matrix, "
    "are the observed rows, without weights."
)
_NAMES = {"npv": "negative predictive value", "accuracy": "accuracy among accepted rows"}


def shortened(value: float, scores: Array, at_most: bool = False) -> str:
    """The threshold in as few digits as select the same rows: rounding could drop a block."""
    if at_most:
        return shortened(-value, -scores).removeprefix("-")
    below = highest_below(value, scores)
    floor = below if np.isinf(below) else below + (value - below) / 4  # clear of rounding, too
    for decimals in range(4, 18):
        short = Decimal(repr(value)).quantize(Decimal(10) ** -decimals, ROUND_FLOOR)
        if float(short) > floor and (short != 0 or value == 0):
            return f"{short:f}"
    return repr(value)


def _level(share: float | None) -> str:
    return f"{100 * (share or 0):.10g}%"


def _share(share: float | None) -> str:
    return "no" if share is None else percent(share)


def promise(rule: ThresholdChoice) -> str:
    """What one rule claims, as a clause."""
    metric, target = _NAMES.get(rule.metric, rule.metric), _level(rule.target)
    if rule.metric == "cost":
        return "the expected cost is least, by the calibrated probabilities, with no guarantee"
    if rule.evidence == "guaranteed":
        return f"{metric} is at least {target}, with {_level(rule.confidence)} confidence"
    if rule.evidence == "approximate":
        return f"{metric} is at least {target} by an approximate test, which is no guarantee"
    if rule.evidence == "estimated":
        return f"{metric} is estimated to reach {target}, with no guarantee"
    if not rule.digest:
        return f"the target for {metric} was {target}, with no guarantee"
    if rule.metric == "budget":
        return f"it selects at most {target} of the rows it was chosen on, with no guarantee"
    return f"{metric} reached {target} on the rows it was chosen on, with no guarantee"


def approximation(confidence: float | None) -> str:
    return (
        f"The evidence is approximate: the test at {_level(confidence)} confidence ran on an "
        "effective sample size, for the weights or groups. It can miss more often than that, "
        "above all with few groups or a few heavy rows."
    )


def among_models(models: int) -> str:
    return (
        f"This model was picked from {models} on the same rows, so the test allows for that: it "
        f"takes 1/{models} of the usual risk."
    )


def _promises(policy: Policy) -> str:
    """What the rules claim, and whether each on its own or all at once."""
    rules = policy.rules
    if isinstance(policy, policies.PerClass | policies.PerTag) and rules[0].metric != "cost":
        return _evidence_by_class(rules, "tag" if policy.kind == "multilabel" else "class")
    if not rules:
        return "the expected cost is least, by the calibrated probabilities, with no guarantee"
    if len(rules) == 2 and rules[0].confidence and rules[1].confidence:
        return (
            f"precision is at least {_level(rules[0].target)} and negative predictive value at "
            f"least {_level(rules[1].target)}, both at once with {_level(rules[0].confidence)} "
            "confidence"
        )
    return "; ".join(dict.fromkeys(map(promise, rules)))


def _evidence_by_class(rules: Sequence[ThresholdChoice], noun: str) -> str:
    low, high = (_level(end(rule.target for rule in rules)) for end in (min, max))
    levels = Counter(rule.evidence for rule in rules)
    parts = [f"{level} for {counted(number, noun)}" for level, number in levels.most_common()]
    text = f"a {rules[0].metric} of {low if low == high else f'{low} to {high}'} is "
    text += ", ".join(parts)
    if confidence := max(rule.confidence or 0 for rule in rules):
        return (
            f"{text}. Each guarantee holds with {_level(confidence)} confidence for its own "
            f"{noun}, not for all at once"
        )
    return f"{text}, each on its own and with no guarantee"


def _action(policy: Policy, cuts: Sequence[str]) -> str:
    match policy:
        case policies.Threshold():
            return f"Use the threshold {cuts[0]}"
        case policies.EitherClass():
            return f"Accept either answer at a probability of {cuts[0]} or more"
        case policies.Band(flag=None):
            return f"Clear at {cuts[0]} or less"
        case policies.Band():
            return f"Flag at {cuts[0]} or more, clear at {cuts[1]} or less"
        case policies.PerTag() if len(policy.rules) == 1 or policy.rules[0].metric == "cost":
            return f"Use the threshold {cuts[0]}"
        case policies.PerTag():
            return "Give a row every tag that reaches its own threshold"
        case policies.PerClass():
            return "Accept a row's most probable class if it reaches that class's threshold"
    return "Take the action with the least expected cost"


def answer(policy: Policy, cuts: Sequence[str], review: float) -> str:
    rule, action = policy.rules[0], _action(policy, cuts)
    if isinstance(policy, policies.Band | policies.EitherClass):
        rest = f"That leaves {percent(review)} of the rows for review."
        return f"{action}, and review the rest: {_promises(policy)}. {rest}"
    others = {"precision": ["recall"], "recall": ["precision"]}.get(rule.metric)
    expected = (f"{_share(getattr(rule, n))} {n}" for n in others or ("precision", "recall"))
    return f"{action}: {promise(rule)}. Expect about {' and '.join(expected)}."


def cost_answer(policy: Policy, cuts: Sequence[str], costs: pd.DataFrame) -> str:
    def amount(cost: float) -> str:
        return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"

    own, *others = costs.itertuples()
    against = " and ".join(f"{amount(other.cost)} for {other.policy}" for other in others)
    rest = ", and review the rest" if isinstance(policy, policies.Band) else ""
    return (
        f"{_action(policy, cuts)}{rest}: it costs about {amount(own.cost)} per 1,000 rows (95% "
        f"interval {amount(own.low)} to {amount(own.high)}), against {against}."
    )


def per_class_answer(rules: Sequence[ThresholdChoice], kind: str, review: float) -> str:
    noun = "tag" if kind == "multilabel" else "class"
    reached = [rule for rule in rules if rule.value is not None]
    if not reached:
        best = max(rule.best_target or 0 for rule in rules)
        most = f": the best that any supports is {_level(best)}" if best else ""
        return f"The target is out of reach for every {noun}{most}. Lower it, or add rows."
    text = f"Use one threshold per {noun}: {_evidence_by_class(reached, noun)}."
    if missed := len(rules) - len(reached):
        text += f" It is out of reach for {counted(missed, noun)}."
    if kind != "multilabel":
        text += f" That leaves {percent(review)} of the rows for review."
    return text


def per_class_notes(rules: Sequence[ThresholdChoice], data: Predictions) -> list[str]:
    fate = "is never given" if data.kind == "multilabel" else "always goes to review"
    noun, notes = "tag" if data.kind == "multilabel" else "class", []
    missed = [rule.of_class for rule in rules if rule.value is None]
    targeted = {rule.of_class for rule in rules}
    without = [name for name in data.classes if name not in targeted]
    for state, names in (("Out of reach", missed), ("Without a target", without)):
        if names:
            notes.append(f"{state}: {listed(names, 30)}. Such a {noun} {fate}.")
    aimed = [rule for rule in rules if rule.value is not None and rule.metric != "cost"]
    if any(rule.evidence == "estimated" for rule in aimed):
        notes.append(
            "An estimated threshold has too few rows behind it to prove its target. It reaches it "
            "as observed or by the calibrated probabilities, whichever is more cautious."
        )
    return notes


def crossing(flag: str, clear: str) -> Note:
    return Note(
        f"The bands cross: flagging could start at {flag} and clearing reach up to {clear}, so "
        "the rows between would be both. These targets need no review.",
        "Raise {} or {}, or ask for only one of them.",
        "precision",
        "npv",
    )


def out_of_reach(
    rule: ThresholdChoice, rows: str, confidence: float | None, offer: ThresholdChoice | None,
    scores: Array,
) -> Note:  # fmt: skip
    metric = _NAMES.get(rule.metric, rule.metric)
    text = f"{'An' if rule.metric == 'accuracy' else 'A'} {metric} of {_level(rule.target)} "
    text += f"is out of reach on these {rows}"
    if confidence:
        text += f" at {_level(confidence)} confidence"
        text += ", by an approximate test" * (rule.evidence == "approximate")
    if offer:
        how = "can be guaranteed" if rule.confidence else "they support"
        other = "precision" if rule.metric == "recall" else "recall"
        text += (
            f": the best target that {how} is {_level(offer.target)}, at the threshold "
            f"{shortened(offer.cut, scores, at_most=rule.metric == 'npv')} with "
            f"{_share(getattr(offer, other))} {other}"
        )
    text += "." + _more_rows(rule)
    if offer is None:
        return Note(text)
    return Note(text, "To take what is in reach, set {}.", Setting(rule.metric, offer.target))


def _more_rows(rule: ThresholdChoice) -> str:
    if rule.rows_needed_range is None:
        return ""
    low, high = rule.rows_needed_range
    if high is not None:
        return f" A file of {low:,} to {high:,} rows would probably prove your target."
    likely = f", perhaps about {rule.rows_needed:,}" if rule.rows_needed else ""
    return f" Your target may stay out of reach; if not, it takes {low:,} rows or more{likely}."


def price(guaranteed: ThresholdChoice, empirical: ThresholdChoice) -> str:
    """What the guarantee gives up, against the plain empirical cut."""
    other = "precision" if guaranteed.metric == "recall" else "recall"
    lost = max(getattr(empirical, other) - getattr(guaranteed, other), 0)
    return (
        f"The guarantee costs {points(lost)} of {other}. The plain empirical cut misses its "
        "target on new data about half the time."
    )


def describe(policy: Policy) -> str:
    """The policy and its promise, with thresholds at full precision."""
    action = _action(policy, [repr(rule.cut) for rule in policy.rules[:2]])
    match policy:
        case policies.Threshold() | policies.PerTag() if len(policy.rules) == 1:
            name = policy.rules[0].of_class or (policy.kind == "binary" and policy.classes[1])
            action += f' for "{name}"' if name else " for the top label, and review the rest"
        case policies.Band():
            action += f' on the probability of "{policy.classes[1]}", and review the rest'
        case policies.EitherClass() | policies.PerClass():
            action += ", and review the rest"
    return f"{action}: {_promises(policy)}."
