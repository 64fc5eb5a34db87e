"""What rules and policies promise, in words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..util import Note, Setting, counted, percent
from .cuts import shortened
from .policy import Policy, RuleTable
from .rule import ThresholdChoice

LEAST_COST = "the expected cost is least, by the calibrated probabilities, with no guarantee"
_METRIC_NAMES = {"npv": "negative predictive value", "accuracy": "accuracy among accepted rows"}


def level(share: float) -> str:
    """A target or a confidence, with just the digits that it was given with."""
    return f"{100 * share:.10g}%"


def metric_name(rule: ThresholdChoice) -> str:
    if rule.beta is not None:
        return f"F{rule.beta:g}"
    return _METRIC_NAMES.get(rule.metric, rule.metric)


def part_noun(kind: str, is_per_segment: bool) -> str:
    """What each of several rules is for."""
    if is_per_segment:
        return "segment"
    return "tag" if kind == "multilabel" else "class"


def promise(rule: ThresholdChoice) -> str:
    """What one rule claims, as a clause."""
    metric, target = metric_name(rule), level(rule.target)
    if rule.metric == "cost":
        return LEAST_COST
    if rule.metric == "fbeta":
        return f"{metric} is highest, by the calibrated probabilities, with no guarantee"
    if rule.confidence is not None:
        return f"{metric} is at least {target}, with {level(rule.confidence)} confidence"
    if rule.evidence == "approximate":
        return f"{metric} is at least {target} by an approximate test, which is no guarantee"
    if rule.evidence == "estimated":
        return f"{metric} is estimated to reach {target}, with no guarantee"
    if not rule.digest:
        return f"the target for {metric} was {target}, with no guarantee"
    if rule.metric == "budget":
        return f"it selects at most {target} of the rows it was chosen on, with no guarantee"
    return f"{metric} reached {target} on the rows it was chosen on, with no guarantee"


def promises(policy: Policy) -> str:
    """What a policy's rules claim, and whether each on its own or all at once."""
    rules = policy.rules
    if not rules:
        return LEAST_COST
    if len(rules) == 1 or rules[0].metric in ("cost", "fbeta"):
        return promise(rules[0])
    if policy.form == "band":
        return _band_promise(*rules)
    noun = part_noun(policy.kind, policy.segment_column is not None)
    if policy.segment_column is not None:
        rules = tuple(rule for rule in rules if rule.segment is not None)
    claim = evidence_by_part(rules, noun)
    if any(rule.confidence for rule in rules):
        return f"{claim}. {guarantees_apart(rules, noun)}".removesuffix(".")
    return f"{claim}, with no guarantee"


def _band_promise(flag: ThresholdChoice, clear: ThresholdChoice) -> str:
    if flag.confidence is None or clear.confidence is None:
        return f"{promise(flag)}; {promise(clear)}"
    return (
        f"precision is at least {level(flag.target)} and negative predictive value at least "
        f"{level(clear.target)}, both at once with {level(flag.confidence)} confidence"
    )


def evidence_by_part(rules: Sequence[ThresholdChoice], noun: str) -> str:
    """Such as "a precision of 90% is guaranteed for 3 tags, estimated for 1 tag"."""
    lowest = min(rule.target for rule in rules)
    highest = max(rule.target for rule in rules)
    target = level(lowest) if lowest == highest else f"{level(lowest)} to {level(highest)}"
    by_evidence = Counter(rule.evidence for rule in rules).most_common()
    parts = [f"{evidence} for {counted(number, noun)}" for evidence, number in by_evidence]
    return f"a {metric_name(rules[0])} of {target} is {', '.join(parts)}"


def guarantees_apart(rules: Sequence[ThresholdChoice], noun: str) -> str:
    confidence = max(rule.confidence or 0 for rule in rules)
    return (
        f"Each guarantee holds with {level(confidence)} confidence for its own {noun}, "
        "not for all at once."
    )


def among_models(models: int) -> str:
    return f"The test allows for this model having been picked from {models}."


def action(policy: Policy, cuts: Sequence[str]) -> str:
    """What to do with a row. `cuts` are the thresholds of the first rules, as text."""
    rules = policy.rules
    has_one_cut = len(rules) == 1 or (bool(rules) and rules[0].metric == "cost")
    match policy.form:
        case "least-cost":
            return "Take the action with the least expected cost"
        case "either-class":
            return f"Accept either answer at a calibrated probability of {cuts[0]} or more"
        case "band" if len(rules) == 1:
            return f"Clear at {cuts[0]} or less"
        case "band" if leaves_no_review(policy):
            return f"Flag at {cuts[0]} or more, and clear the rest"
        case "band":
            return f"Flag at {cuts[0]} or more, clear at {cuts[1]} or less"
        case "sets" if rules[0].of_class is None:
            return f"Keep every class with a calibrated probability of {cuts[0]} or more"
        case "sets":
            return "Keep every class that reaches its own threshold"
        case "per-class":
            return "Accept a row's most probable class if it reaches that class's threshold"
        case "per-segment":
            return "Select a row if it reaches its segment's threshold"
        case "per-tag" if not has_one_cut:
            return "Give a row every tag that reaches its own threshold"
    return f"Use the threshold {cuts[0]}"


def leaves_no_review(policy: Policy) -> bool:
    """Whether a band's two sides meet at one cut."""
    rules = policy.rules
    return policy.form == "band" and len(rules) == 2 and rules[0].cut <= rules[1].cut


def describe(policy: Policy, cuts: Sequence[str] = ()) -> str:
    """The policy and its promise, with class names. `cuts` are as for `action`."""
    cuts = cuts or [_rounded_outwards(rule) for rule in policy.rules[:2]]
    scope = _scope(policy) if isinstance(policy, RuleTable) else ""
    return f"{action(policy, cuts)}{scope}: {promises(policy)}."


def _rounded_outwards(rule: ThresholdChoice) -> str:
    """A threshold to about five digits. It still selects every row that the exact one does."""
    step = 1e-4 * max(min(rule.cut, 1 - rule.cut), 1e-12)
    neighbour = rule.cut + step if rule.at_most else rule.cut - step
    return shortened(rule.cut, np.array([neighbour]), rule.at_most)


def _scope(policy: RuleTable) -> str:
    """Whose probability is cut, and what becomes of the other rows."""
    if policy.form in ("either-class", "per-class"):
        return ", and review the rest"
    if policy.form == "band":
        rest = "" if leaves_no_review(policy) else ", and review the rest"
        return f' on the probability of "{policy.classes[1]}"{rest}'
    if policy.segment_column is not None:
        return f', by "{policy.segment_column.name}"'
    if policy.form == "sets" or len(policy.rules) > 1:
        return ""
    given = policy.rule_classes[0]
    if given is None:
        return " for the top label, and review the rest"
    return f' for "{policy.classes[given]}"'


def lacks_rows(rule: ThresholdChoice) -> bool:
    """Whether more rows would probably prove a target that is out of reach."""
    return rule.value is None and rule.rows_needed is not None


def out_of_reach(rules: Sequence[ThresholdChoice], rows: int) -> Note:
    """Why one target, or both of a band, cannot be met; with each best target as a setting."""
    first = rules[0]
    article = "An" if first.metric == "accuracy" else "A"
    asked = " and a ".join(f"{metric_name(rule)} of {level(rule.target)}" for rule in rules)
    verb, pronoun = ("is", "it") if len(rules) == 1 else ("are", "them")
    cause = f"{article} {asked} {verb} out of reach"
    if all(map(lacks_rows, rules)):
        cause += f": these {counted(rows)} are too few to prove {pronoun}."
    elif len(rules) == 1 and first.best_target:
        cause += f": the most that these {counted(rows)} support is {level(first.best_target)}."
    else:
        cause += f" on these {counted(rows)}."
    offers = [Setting(rule.metric, rule.best_target) for rule in rules if rule.best_target]
    if not offers:
        return Note(cause)
    slots = " and ".join("{}" for _ in offers)
    return Note(cause, f"To take what is in reach, set {slots}.", *offers)


def expected(rule: ThresholdChoice) -> str:
    """The rates that the rule was not asked for, such as "71.2% recall". Empty if none is known."""
    others = {
        "precision": {"recall": rule.recall},
        "recall": {"precision": rule.precision, "specificity": rule.specificity},
        "specificity": {"sensitivity": rule.recall},
    }
    rates = others.get(rule.metric, {"precision": rule.precision, "recall": rule.recall})
    known = [f"{percent(rate)} {name}" for name, rate in rates.items() if rate is not None]
    return " and ".join(known)
