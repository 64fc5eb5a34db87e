"""The entries that decide: "threshold" in version 1, "policy" in later ones, and "costs"."""

from dataclasses import replace
from typing import Any, get_args

from ...data import Inputs
from ...decisions import Evidence, Metric, Policy, RuleTable, ThresholdChoice, policies
from .document import Document, is_count, named, read_numbers, read_texts, require

RATES = ("precision", "recall", "selected")
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
GOAL = ("value", "metric", "target", "confidence", "of_class")
# Readers of version 1 refuse any further entry of "threshold", so the evidence stands beside it.
THRESHOLD = (*GOAL, *RATES, *COUNTS, "best_target", "rows_needed", "notes")
RULE = ("of_class", "value", "metric", "target", "evidence", "confidence")
RULE_FIGURES = (*RATES, *COUNTS, "notes", "digest")
RULE_FROM_VERSION_3 = ("segment", "beta")

THRESHOLD_METRICS = ("precision", "recall")
VERSION_2_METRICS = (*THRESHOLD_METRICS, "accuracy", "npv", "budget", "cost")
VERSION_2_FORMS = ("per-class", "either-class", "band", "least-cost", "per-tag")


def oldest_version(policy: Policy | None) -> int:
    """The first version of the file that can express this policy."""
    if policy is None:
        return 1
    if any(rule.metric not in VERSION_2_METRICS for rule in policy.rules):
        return 3
    if policy.form == "threshold":
        return 1
    return 2 if policy.form in VERSION_2_FORMS else 3


def write_threshold(policy: Policy | None, raw_value: float | None) -> Document:
    if policy is None:
        return {"threshold": None}
    (rule,) = policy.rules
    threshold = named(rule, THRESHOLD) | {"raw_value": raw_value}
    evidence: Document = {"level": rule.evidence, "digest": rule.digest}
    if rule.metric not in THRESHOLD_METRICS:
        # "threshold" can name no other goal, so it states the precision that was observed.
        evidence |= named(rule, ("metric", "target"))
        threshold |= {"metric": "precision", "target": rule.precision or 0}
    return {"threshold": threshold, "evidence": evidence}


def read_threshold(document: Document, inputs: Inputs) -> Policy | None:
    entry = document["threshold"]
    if entry is None:
        return None
    require(entry["metric"] in THRESHOLD_METRICS, "threshold")
    level = "observed" if entry["confidence"] is None else "guaranteed"
    evidence = document.get("evidence", {"level": level, "digest": ""})
    goal = {name: evidence[name] for name in ("metric", "target") if name in evidence}
    entry = entry | goal | {"evidence": evidence["level"], "digest": evidence["digest"]}
    rule = _read_rule(entry, inputs.classes, "threshold")
    require(inputs.kind != "top-label" or rule.of_class is None, "threshold")
    return policies.threshold(inputs.kind, inputs.classes, rule)


def write_policy(policy: Policy | None, inputs: Inputs, version: int) -> Document | None:
    if policy is None:
        return None
    if isinstance(policy, policies.LeastCost):
        return {"form": policy.form, "costs": policy.costs}
    names = (*RULE, *RULE_FIGURES, *RULE_FROM_VERSION_3) if version >= 3 else (*RULE, *RULE_FIGURES)
    rules = [named(rule, names) for rule in policy.rules]
    if policy.form == "band":
        flag = rules[0] if len(rules) == 2 else None
        return {"form": policy.form, "flag": flag, "clear": rules[-1]}
    if policy.segment_column is not None:
        column = inputs.segments.index(policy.segment_column)
        return {"form": policy.form, "column": column, "rules": rules}
    return {"form": policy.form, "rules": rules}


def read_policy(document: Document, inputs: Inputs) -> Policy | None:
    entry, kind, classes = document["policy"], inputs.kind, inputs.classes
    if entry is None:
        return None
    form = entry["form"]
    require(document["version"] >= 3 or form in VERSION_2_FORMS, "form")
    if (form, kind) == ("least-cost", "multiclass"):
        return policies.LeastCost(kind, classes, _read_cost_table(entry["costs"], len(classes)))
    if (form, kind) == ("band", "binary"):
        flag = None if entry["flag"] is None else _read_rule(entry["flag"], classes, "policy")
        return policies.band(kind, classes, flag, _read_rule(entry["clear"], classes, "policy"))
    rules = [_read_rule(rule, classes, "policy") for rule in entry["rules"]]
    require(rules, "rules")
    table = _table_of(entry, inputs, rules)
    require(table.form == form, "form")
    return table


def _table_of(entry: Document, inputs: Inputs, rules: list[ThresholdChoice]) -> RuleTable:
    form, kind, classes = entry["form"], inputs.kind, inputs.classes
    named_classes = {rule.of_class for rule in rules} - {None}
    if form in ("threshold", "per-segment"):
        require(kind != "multilabel", "form")
        require(len({rule.of_class for rule in rules}) == 1, "rules")
        require(kind != "top-label" or not named_classes, "rules")
    if form == "per-segment":
        require(entry["column"] in range(len(inputs.segments)), "column")
        column, segments = inputs.segments[entry["column"]], {rule.segment for rule in rules}
        require(len(segments) == len(rules) and segments <= {None, *column.labels}, "rules")
        return policies.per_segment(kind, classes, rules, column)
    if form == "threshold" or (form, kind) == ("either-class", "binary"):
        require(len(rules) == 1, "rules")
        build = policies.threshold if form == "threshold" else policies.either_class
        return build(kind, classes, rules[0])
    is_one_for_all = form == "sets" and len(rules) == 1
    require(is_one_for_all or len(named_classes) == len(rules), "rules")
    if kind == "multilabel" or (form, kind) == ("sets", "multiclass"):
        return policies.all_that_match(kind, classes, rules)
    return policies.per_class(kind, classes, rules)


def _read_rule(entry: Document, classes: tuple[str, ...], where: str) -> ThresholdChoice:
    stored = {name: entry[name] for name in (*GOAL, "evidence", "digest", *RATES, *COUNTS)}
    stored |= {name: entry.get(name) for name in RULE_FROM_VERSION_3}
    rule = ThresholdChoice(**stored, notes=read_texts(entry["notes"], where))
    require(_is_share(rule.value) and _is_share(rule.target), where)
    optional_shares = [stored[name] for name in ("confidence", *RATES)]
    require(all(share is None or _is_share(share) for share in optional_shares), where)
    require(all(is_count(stored[name]) for name in COUNTS), where)
    require(rule.metric in get_args(Metric) and rule.evidence in get_args(Evidence), where)
    require(rule.of_class is None or rule.of_class in classes, where)
    require(isinstance(rule.digest, str) and isinstance(rule.segment, str | None), where)
    require(rule.beta > 0 if rule.beta is not None else rule.metric != "fbeta", where)
    return rule


def _is_share(value: Any) -> bool:
    return isinstance(value, int | float) and 0 <= value <= 1


def write_costs(policy: Policy | None) -> Document:
    """What a check needs to report the cost of a policy that was chosen for it."""
    if policy is None or policy.costs is None:
        return {}
    if isinstance(policy, policies.LeastCost):  # whose table is in the policy
        return {} if policy.cost_per_row is None else {"costs": {"per_row": policy.cost_per_row}}
    return {"costs": {"table": policy.costs, "per_row": policy.cost_per_row}}


def with_costs(policy: Policy, document: Document) -> Policy:
    entry = document.get("costs")
    if entry is None:
        return policy
    per_row = entry["per_row"]
    require(per_row is None or per_row >= 0, "costs")
    if isinstance(policy, policies.LeastCost):
        return replace(policy, cost_per_row=per_row)
    return replace(policy, costs=_read_cost_table(entry["table"], 2), cost_per_row=per_row)


def _read_cost_table(entry: Any, classes: int) -> policies.CostTable:
    costs = read_numbers(entry, "costs")
    require(costs.shape in ((classes, classes), (classes, classes + 1)), "costs")
    require((costs >= 0).all(), "costs")
    return tuple(map(tuple, costs.tolist()))
