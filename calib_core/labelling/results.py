"""From a finished plan's labels to an ordinary calibrator."""

from dataclasses import replace

import numpy as np

from ..calibrator import Calibrator, with_reference
from ..data import (
    Predictions,
    Scores,
    Stated,
    drift_of,
    effective_size,
    take,
    with_design_columns,
    with_direction,
)
from ..decisions import ThresholdChoice, binomial_p_value, found_for, policies
from ..methods import maps
from ..util import Array, CalibrationError, Note, counted
from .answers import UNSURE, ranking_scores
from .progress import Progress
from .rising_map import calibrator_with, platt_of, temperature_of
from .survey import weighted_rows

RECALL_UNKNOWN = "Recall is unknown, since few labels lie below the threshold."


def surveyed(progress: Progress, stated: Stated) -> Predictions:
    """The rows of a survey with their labels and weights, and with the pool's groups and dates."""
    rows, weights = weighted_rows(progress.shuffled, progress.state.survey)
    is_known = np.array([progress.labels[row] != UNSURE for row in rows.tolist()])
    if (sample := progress.with_labels(rows)) is None:
        raise CalibrationError(f'Every label is "{UNSURE}". Label the rows that can be told.')
    sample = with_design_columns(with_direction(sample), stated)
    weights = weights[is_known] * (1 if sample.weights is None else sample.weights)
    design = replace(sample.design, weights=weights if np.ptp(weights) else None)
    if unsure := np.count_nonzero(~is_known):
        design = design.doubting(Note(f"nobody could label {counted(unsure)} of the sample."))
    return replace(sample, design=design)


def from_proof(progress: Progress, confidence: float, stated: Stated) -> Calibrator:
    """A rising map fitted on every label, and the lowest cut that stands, carried through it."""
    calibrator = _rising_calibrator(progress)
    cut, rule = _lowest_rule(progress, stated)
    shuffled, weights = progress.shuffled, progress.pool.weights
    weights = None if weights is None else weights[shuffled.rows]
    rule = replace(
        rule,
        value=_calibrated_cut(calibrator, progress, cut),
        confidence=confidence if rule.evidence == "guaranteed" else None,
        selected=float(np.average(shuffled.scores >= cut, weights=weights)),
    )
    policy = policies.of_rule(calibrator.kind, calibrator.classes, rule)
    scores_name = policy.scores_name(calibrator.digest)
    return calibrator.with_policy(policy.with_rules(lambda each: found_for(each, scores_name)))


def _rising_calibrator(progress: Progress) -> Calibrator:
    """Labels that came from elsewhere may have been picked for their outcome, and are left out."""
    sample = progress.with_labels(np.concatenate(progress.sheets()))
    assert sample is not None  # a cut has passed
    if progress.state.temperature is not None:
        mapping: maps.Map = progress.state.temperature
    elif progress.either_answer:
        mapping = temperature_of(sample)
    else:
        mapping = platt_of(sample, progress.shuffled.scores, progress.state.direction)
    calibrator = calibrator_with(mapping, progress.pool, sample.rows)
    # Later scores are compared with the pool's. Over most of them, the map rests on the scouts.
    return with_reference(calibrator, progress.pool, fit_rows=progress.request.scouting_labels)


def _lowest_rule(progress: Progress, stated: Stated) -> tuple[float, ThresholdChoice]:
    """The raw cut and its rule, as yet without a value.

    The tests took the rows as independent and alike. Where the pool's columns show groups, weights
    or drift, the guarantee gives way to the evidence that is left.
    """
    request, proof = progress.request, progress.state.proofs[-1]
    for test in reversed(progress.standing(proof).passed):
        rows = progress.rows_of(proof, test)
        right = progress.are_right(rows)
        sample = with_design_columns(_as_right_or_wrong(progress, rows, right), stated)
        design, hits = sample.design, int(right.sum())
        precision = float(np.average(right, weights=design.row_weights))
        rule = ThresholdChoice(
            value=None,
            metric="accuracy" if progress.either_answer else "precision",
            target=request.target,
            confidence=None,
            precision=precision,
            true_positives=hits,
            false_positives=len(rows) - hits,
            evidence="guaranteed",
            notes=(RECALL_UNKNOWN,),
        )
        if drift := drift_of(sample):
            return test.cut, replace(rule, evidence="estimated", notes=(drift.sentence,))
        is_independent = design.groups is None or len(np.unique(design.groups)) == len(rows)
        if is_independent and design.weights is None:
            return test.cut, rule
        size = np.array(effective_size(right, design))
        if binomial_p_value(precision * size, size, request.target) <= request.risk:
            return test.cut, replace(rule, evidence="approximate")
    raise CalibrationError(
        "No threshold is proven: the sampled rows share groups or differ in weight, so they count "
        "for fewer than they are. Plan with more labels, or on a pool with one row per group."
    )


def _as_right_or_wrong(progress: Progress, rows: Array, right: Array) -> Predictions:
    """The rows as binary data: their ranking score, and whether selecting them is right."""
    part = take(progress.pool, rows)
    scores = progress.scores_of(part)
    scale = "probability" if part.kind == "multiclass" else part.scale
    output = Scores("binary", scale, ("wrong", "right"), scores)
    return Predictions(replace(part.design, labels=right.astype(np.int8)), output)


def _calibrated_cut(calibrator: Calibrator, progress: Progress, cut: float) -> float:
    """Midway between the lowest selected row and the next, so that rounding moves neither."""
    scores = progress.shuffled.scores
    next_lower = scores.max(where=scores < cut, initial=-np.inf)
    lowest = scores.min(where=scores >= cut, initial=np.inf)
    places = [np.argmax(scores == lowest), np.argmax(scores == next_lower)]
    neighbours = calibrator.calibrate(take(progress.pool, progress.shuffled.rows[places]))
    above, below = ranking_scores(neighbours, progress.either_answer)
    if next_lower == -np.inf:
        return float(above * (1 - 1e-6))
    return float((above + below) / 2)
