"""Write a whole file in the oldest version that can express it, and read any version back."""

import hashlib
import json
import math
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...data import UNSEEN, Inputs, SegmentColumn, level_positions, scales
from ...decisions import Policy, found_for, verified, without_evidence
from ...methods import SegmentModel, maps
from ...util import Array
from .. import raw_cuts
from . import input_entries, map_entries, policy_entries
from .document import (
    FORMAT,
    LOWEST_LOG,
    Document,
    as_text,
    damaged,
    parsed,
    read_texts,
    reporting_damage,
    require,
)

EDITED = (
    "No guarantee: the threshold was edited after it was saved, so its figures describe another "
    "rule. Choose it again on labelled rows."
)


@dataclass(frozen=True, eq=False)
class Contents:
    """What a file holds. The first four decide every result, and the rest is for people."""

    inputs: Inputs
    map: maps.Map
    segments: SegmentModel | None
    policy: Policy | None
    method: str
    fitted: dict[str, Any]
    held_out: dict[str, Any]
    notes: tuple[str, ...]


def digest_of(mapping: maps.Map, segments: SegmentModel | None) -> str:
    """Identifies a calibrator's probabilities. Empty where they are the model's own."""
    if isinstance(mapping, maps.Identity) and segments is None:
        return ""
    described = maps.describe(mapping)
    if segments is not None:
        described["columns"] = [(c.name, c.values, c.edges) for c in segments.columns]
        described["segments"] = map_entries.write_segments(segments)
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]


def write(contents: Contents) -> str:
    inputs, policy, version = contents.inputs, contents.policy, _oldest_version(contents)
    document: Document = {"format": FORMAT, "version": version, "method": contents.method}
    document |= {"kind": inputs.kind, "scale": inputs.scale, "classes": inputs.classes}
    document |= maps.describe(contents.map)
    if version >= 3:
        document["segments"] = map_entries.write_segments(contents.segments)
    if version == 1:
        document |= policy_entries.write_threshold(policy, _raw_value(contents))
    else:
        document["policy"] = policy_entries.write_policy(policy, inputs, version)
    document |= policy_entries.write_costs(policy)
    document |= input_entries.write_columns(inputs, version)
    document |= {"fitted": contents.fitted, "held_out": contents.held_out, "notes": contents.notes}
    document["checks"] = _checks(contents, version)
    return as_text(document)


def _oldest_version(contents: Contents) -> int:
    if input_entries.needs_version_3(contents.inputs):
        return 3
    for_kind = 2 if contents.inputs.kind == "multilabel" else 1
    return max(for_kind, policy_entries.oldest_version(contents.policy))


def _raw_value(contents: Contents) -> float | None:
    raw = raw_cuts.raw_threshold(contents.map, contents.inputs, contents.policy)
    return LOWEST_LOG if raw == -math.inf else raw


def _checks(contents: Contents, version: int) -> Document:
    """A few inputs with their results, which test a port and reveal a damaged file."""
    inputs, policy = contents.inputs, contents.policy
    scores = _check_scores(contents)
    checks: Document = {"inputs": scores}
    codes = None
    if inputs.segments:
        codes = np.column_stack([_check_codes(column, len(scores)) for column in inputs.segments])
        checks["segments"] = codes
    outputs = checks["outputs"] = _outputs(contents, scores, codes)
    if policy is None:
        return checks

    predicted = None
    if inputs.kind == "top-label" and version >= 2:
        predicted = np.arange(len(scores)) % len(inputs.classes)
        checks["predicted"] = np.array(inputs.classes, object)[predicted]
    segment = inputs.codes_in(policy.segment_column, codes)
    checks["decisions"] = policy.selects(outputs, predicted, segment)
    if version >= 2 and not policy.all_matches:
        names = np.array([*inputs.classes, None], object)
        checks["decided_classes"] = names[policy.decide(outputs, predicted, segment)]
    return checks


def _check_scores(contents: Contents) -> Array:
    """Both ends of the scale, and values between."""
    kind, scale, classes = contents.inputs.kind, contents.inputs.scale, len(contents.inputs.classes)
    if levels := contents.inputs.origin.levels:
        return np.array(levels, object)
    if isinstance(contents.map, maps.Ranked):
        step = contents.map.step
        places = np.array([-2, 0, 0.003, 0.11, 0.31, 0.52, 0.77, 0.94, 1, 1.5])
        return step.direction * (step.x[0] + places * np.ptp(step.x))
    if kind == "multiclass":
        waves = np.sin(np.outer([1, 2, 5], np.arange(1, classes + 1))) * [[1], [3], [6]]
        logits = waves.round(3)
        probabilities = np.vstack([scales.softmax(logits), np.eye(1, classes)])
    else:
        logits = np.array([-30, -4.1, -1.3, 0.2, 0.9, 2.6, 7, 30])
        probabilities = np.array([0, 0.003, 0.11, 0.31, 0.52, 0.77, 0.94, 0.9995, 1])
    scores = logits if scale == "logit" else scales.on_scale(probabilities, scale)
    if kind == "multilabel":
        scores = np.column_stack([np.roll(scores, tag) for tag in range(classes)])
    return scores.clip(min=LOWEST_LOG)


def _check_codes(column: SegmentColumn, rows: int) -> Array:
    """An unseen value, and then the column's segments in turn."""
    return np.resize(np.arange(UNSEEN, column.size), rows)


def _outputs(contents: Contents, scores: Any, codes: Array | None) -> Array:
    inputs, levels = contents.inputs, contents.inputs.origin.levels
    numbers = level_positions(scores, levels) if levels else np.asarray(scores, np.float64)
    outputs = maps.apply(contents.map, inputs.cleaned(numbers), inputs.scale)
    if contents.segments is None:
        return outputs
    assert codes is not None
    return contents.segments(outputs, codes)


def read(text: str | bytes) -> Contents:
    """An edited rule still decides, but loses its evidence."""
    document = parsed(text)
    with reporting_damage(), np.errstate(all="ignore"):
        contents = _contents_of(document)
        outputs = _checked_outputs(contents, document["checks"])
        if contents.policy is None:
            return contents
        policy = policy_entries.with_costs(contents.policy, document)
        scores = policy.scores_name(digest_of(contents.map, contents.segments))
        if _is_edited(document, contents, outputs):
            policy = policy.with_rules(partial(without_evidence, note=EDITED))
        elif document["version"] == 1 and "evidence" not in document:  # from before digests
            policy = policy.with_rules(partial(found_for, scores=scores))
    return replace(
        contents, policy=policy.with_rules(partial(verified, scores=scores, note=EDITED))
    )


def _contents_of(document: Document) -> Contents:
    inputs = input_entries.read_inputs(document)
    require(re.fullmatch("[a-z-]+", document["method"]), "method")
    if document["version"] == 1:
        policy = policy_entries.read_threshold(document, inputs)
    else:
        policy = policy_entries.read_policy(document, inputs)
    fitted = dict(document["fitted"])
    fitted.pop("fingerprint", None)  # older files kept hashes of single rows there
    return Contents(
        inputs=inputs,
        map=map_entries.read_map(document, inputs),
        segments=map_entries.read_segments(document, inputs),
        policy=policy,
        method=document["method"],
        fitted=fitted,
        held_out=dict(document["held_out"]),
        notes=read_texts(document["notes"], "notes"),
    )


def _checked_outputs(contents: Contents, checks: Any) -> Array:
    try:
        codes = np.array(checks["segments"], np.intp) if contents.segments else None
        outputs = _outputs(contents, checks["inputs"], codes)
        if outputs.size and np.allclose(outputs, checks["outputs"], rtol=0, atol=1e-9):
            return outputs
    except (ValueError, TypeError, KeyError):
        pass
    raise damaged("its parameters do not give the outputs saved with them")


def _is_edited(document: Document, contents: Contents, outputs: Array) -> bool:
    """Each rule's digest covers the rule. This covers what the digests do not."""
    policy = contents.policy
    assert policy is not None
    if document["version"] == 1:
        is_same = np.array_equal(policy.selects(outputs), document["checks"].get("decisions"))
        return not (is_same and _agrees_with_raw_value(document["threshold"], contents))
    metrics = [rule.metric for rule in policy.rules]
    if policy.form == "band":
        *flag, clear = metrics
        return clear not in ("npv", "cost") or "npv" in flag
    return policy.form == "either-class" and metrics != ["accuracy"]


def _agrees_with_raw_value(threshold: Document, contents: Contents) -> bool:
    saved, derived = threshold.get("raw_value"), _raw_value(contents)
    if saved is None or derived is None:
        return saved is derived
    # Where the map is nearly flat, another machine's last bit moves the raw value a long way.
    reached = _outputs(contents, [saved, derived], None)
    is_on_the_cut = np.allclose(reached, threshold["value"], rtol=1e-13, atol=0)
    return is_on_the_cut or math.isclose(saved, derived, rel_tol=1e-9, abs_tol=1e-300)
