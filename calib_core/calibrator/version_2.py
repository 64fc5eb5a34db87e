"""Version 2 of the calibrator file: tags, and every policy but one plain threshold."""

from typing import Any

import numpy as np

from ..data import Kind
from ..decisions import Policy, policies
from ..methods import maps
from ..util import Array
from . import entries
from .entries import Document, require

VERSION = 2

_RULE = (
    *("of_class", "value", "metric", "target", "evidence", "confidence"),
    *(*entries.RATES, *entries.COUNTS, "notes", "digest"),
)


def write(parts: Document, inputs: Array, outputs: Array) -> Document:
    policy, checks = parts["policy"], {"inputs": inputs, "outputs": outputs}
    if policy:
        predicted = None
        if policy.kind == "top-label":
            predicted = np.arange(len(inputs)) % len(policy.classes)
            checks["predicted"] = np.array(policy.classes, object)[predicted]
        checks["decisions"] = policy.selects(outputs, predicted)
        if policy.kind != "multilabel":
            names = np.array([*policy.classes, None], object)
            checks["decided_classes"] = names[policy.decide(outputs, predicted)]
    return entries.write_parts(VERSION, parts, {"policy": policy and _written(policy)}, checks)


def _written(policy: Policy) -> Document:
    rules = [entries.named(rule, _RULE) for rule in policy.rules]
    match policy:
        case policies.Band():
            flag = rules[0] if policy.flag else None
            return {"form": policy.form, "flag": flag, "clear": rules[-1]}
        case policies.LeastCost():
            return {"form": policy.form, "costs": policy.costs}
    return {"form": policy.form, "rules": rules}


def read(document: Document) -> Document:
    """A Calibrator's fields."""
    parts = entries.read_parts(document)
    kind, classes = parts["kind"], parts["classes"]
    if kind == "multilabel":
        parts["map"] = _read_tag_maps(document, len(classes))
    else:
        parts["map"] = entries.read_map(document, len(classes) if kind == "multiclass" else 1)
    if document["policy"] is not None:
        parts["policy"] = _read_policy(document["policy"], kind, classes)
    return parts


def _read_tag_maps(document: Document, tags: int) -> maps.PerTag:
    require(document["shape"] == maps.PerTag.shape, "shape")
    require(len(document["parameters"]["maps"]) == tags, "maps")
    return maps.PerTag(tuple(entries.read_map(part, 1) for part in document["parameters"]["maps"]))


def _read_policy(entry: Document, kind: Kind, classes: tuple[str, ...]) -> Policy:
    def rule(stored: Document) -> Any:
        return entries.read_rule(stored, classes, "policy")

    match entry["form"], kind:
        case "band", "binary":
            flag = None if entry["flag"] is None else rule(entry["flag"])
            return policies.Band(kind, classes, flag, rule(entry["clear"]))
        case "either-class", "binary":
            (only,) = entry["rules"]
            return policies.EitherClass(kind, classes, rule(only))
        case "least-cost", "multiclass":
            costs, count = np.array(entry["costs"], np.float64), len(classes)
            require(costs.shape in ((count, count), (count, count + 1)), "costs")
            require((costs >= 0).all(), "costs")
            return policies.LeastCost(kind, classes, tuple(map(tuple, costs.tolist())))
    form = policies.PerTag if kind == "multilabel" else policies.PerClass
    require(entry["form"] == form.form, "form")
    rules = tuple(map(rule, entry["rules"]))
    require(len({each.of_class for each in rules} - {None}) == len(rules) > 0, "rules")
    return form(kind, classes, rules)


def has_digests(document: Document) -> bool:
    return True


def is_unedited(document: Document, mapping: maps.Map, policy: Policy, outputs: Array) -> bool:
    """Each rule's digest covers the rule. This covers the form that the rules stand in."""
    match policy:
        case policies.Band(flag=flag, clear=clear):
            return clear.metric in ("npv", "cost") and (not flag or flag.metric != "npv")
        case policies.EitherClass(rule=rule):
            return rule.metric == "accuracy"
    return True
