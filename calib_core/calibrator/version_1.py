"""Version 1 of the calibrator file: one true class per row, and at most one plain threshold.

This version is frozen. Its readers refuse unknown entries inside "threshold" and "columns", and
ignore those at the top level, so whatever is added stands there.
"""

import math
from typing import Any

import numpy as np

from ..data import Kind
from ..decisions import Policy, ThresholdChoice, policies
from ..methods import maps
from ..util import Array
from . import entries, raw_cuts
from .entries import Document, require

VERSION = 1

_METRICS = ("precision", "recall")
_THRESHOLD = (
    *("value", "metric", "target", "confidence", "of_class", *entries.RATES, *entries.COUNTS),
    *("best_target", "rows_needed", "notes"),
)


def can_express(kind: Kind, policy: Policy | None) -> bool:
    return kind != "multilabel" and isinstance(policy, policies.Threshold | None)


def write(parts: Document, inputs: Array, outputs: Array) -> Document:
    deciding: Document = {"threshold": None}
    checks = {"inputs": inputs, "outputs": outputs}
    if policy := parts["policy"]:
        rule = policy.rule
        threshold = entries.named(rule, _THRESHOLD)
        evidence = {"level": rule.evidence, "digest": rule.digest}
        if rule.metric not in _METRICS:
            # "threshold" can name no other goal, so it states the precision that was observed.
            evidence |= entries.named(rule, ("metric", "target"))
            threshold |= {"metric": "precision", "target": rule.precision or 0}
        threshold["raw_value"] = _raw_value(parts["map"], parts["scale"], policy)
        deciding = {"threshold": threshold, "evidence": evidence}
        checks["decisions"] = policy.selects(outputs)
    return entries.write_parts(VERSION, parts, deciding, checks)


def _raw_value(mapping: maps.Map, scale: Any, policy: Policy) -> float | None:
    raw = raw_cuts.raw_threshold(mapping, scale, policy)
    return entries.LOWEST_LOG if raw == -math.inf else raw


def read(document: Document) -> Document:
    """A Calibrator's fields."""
    parts = entries.read_parts(document)
    kind, classes = parts["kind"], parts["classes"]
    require(kind != "multilabel", "kind")
    parts["map"] = entries.read_map(document, len(classes) if kind == "multiclass" else 1)
    if document["threshold"] is not None:
        rule = _read_threshold(document, classes)
        require(kind != "top-label" or rule.of_class is None, "threshold")
        parts["policy"] = policies.Threshold(kind, classes, rule)
    return parts


def _read_threshold(document: Document, classes: tuple[str, ...]) -> ThresholdChoice:
    entry = document["threshold"]
    require(entry["metric"] in _METRICS, "threshold")
    level = "observed" if entry["confidence"] is None else "guaranteed"
    evidence = document.get("evidence", {"level": level, "digest": ""})
    goal = {name: evidence[name] for name in ("metric", "target") if name in evidence}
    entry = entry | goal | {"evidence": evidence["level"], "digest": evidence["digest"]}
    return entries.read_rule(entry, classes, "threshold")


def has_digests(document: Document) -> bool:
    return "evidence" in document


def is_unedited(document: Document, mapping: maps.Map, policy: Policy, outputs: Array) -> bool:
    """Whether the threshold agrees with what was derived from it when it was saved."""
    if not np.array_equal(policy.selects(outputs), document["checks"].get("decisions")):
        return False
    saved = document["threshold"].get("raw_value")
    derived = _raw_value(mapping, document["scale"], policy)
    if saved is None or derived is None:
        return saved is derived
    # Where the map is nearly flat, another machine's last bit moves the raw value a long way.
    reached = raw_cuts.calibrated_at(mapping, document["scale"], np.array([saved, derived]))
    on_the_cut = np.allclose(reached, policy.rules[0].value or 0, rtol=1e-13, atol=0)
    return on_the_cut or math.isclose(saved, derived, rel_tol=1e-9, abs_tol=1e-300)
