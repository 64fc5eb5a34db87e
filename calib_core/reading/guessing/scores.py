"""Choose the columns that hold the scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import Scale, scales
from ...util import CalibrationError, listed
from .. import words
from ..column import Column
from . import evidence, groups
from .candidates import (
    DISTRIBUTION,
    LOGIT,
    PLAUSIBLE,
    UNNAMED,
    Scores,
    Vocabularies,
    candidates,
    shared_header,
)
from .groups import Group
from .sample import Profile
from .scale import scale_of


def given_scores(members: Group, scale: Scale | None) -> Scores:
    for profile in members:
        _refuse_shortened([profile])
        if profile.is_vector and len(members) > 1:
            raise CalibrationError(
                f'Column "{profile.name}" holds a vector a row, so give it alone to --scores.'
            )
    scores = Scores(members, scale)
    return _with_scale(
        replace(scores, scale=scale or scale_of(scores.values, shared_header(members)))
    )


def find_scores(
    profiles: Sequence[Profile], vocabularies: Vocabularies, scale: Scale | None
) -> Scores:
    """The best candidate. `vocabularies` are the classes that the file's columns hold."""
    found = [_promoted(scores, profiles) for scores in candidates(profiles, vocabularies)]
    if scale:
        found = [_on_scale(scores, scale) for scores in found]
    found.sort(key=lambda scores: -scores.rank)
    if not found or found[0].rank < LOGIT:
        _refuse_shortened(profiles)
    if not found:
        raise _none_found(profiles)
    best = found[0]
    others = [scores for scores in found[1:] if not _says_the_same(scores, best)]
    if tied := [scores for scores in others if scores.rank == best.rank]:
        raise CalibrationError(
            f"{len(tied) + 1} {'columns' if best.width == 1 else 'sets of columns'} could each be "
            f"the score: {listed(scores.title for scores in [best, *tied])}. Choose one with "
            "--scores; for one column a class, name them all."
        )
    notes = []
    if rivals := [s.title for s in others if s.rank >= min(PLAUSIBLE, best.rank - 2) and s.scale]:
        notes.append(f'"{best.title}" was taken as the score, not {listed(rivals)}.')
    elif best.rank <= UNNAMED and len(profiles) > len(best.members) + 1:
        notes.append(f'"{best.title}" was taken as the score, going by its values.')
    if not scale and best.scale in ("logit", "percent") and not _names_its_scale(best):
        notes.append(
            f'"{best.title}" goes beyond 0 to 1, so it was read on the {best.scale} scale.'
        )
    return _with_scale(replace(best, notes=tuple(notes)))


def _promoted(scores: Scores, profiles: Sequence[Profile]) -> Scores:
    """A column with no telling name gains if the hard predictions are a cut of it."""
    if scores.width > 1 or scores.rank > PLAUSIBLE or not scores.members[0].is_fractional:
        return scores
    for profile in profiles:
        if profile.role == "predicted" and profile.is_zero_or_one and len(profile.rows) >= 20:
            sides = evidence.two_sides(profile)[1]
            if evidence.cut_side(scores.ranking, sides) is not None:
                return replace(scores, rank=scores.rank / 10 + PLAUSIBLE)
    return scores


def _none_found(profiles: Sequence[Profile]) -> CalibrationError:
    for profile in profiles:
        if words.score_word(profile.name) and not profile.role and not len(profile.known):
            return _no_numbers(profile.column)
    return CalibrationError(
        f"No scores were found among {listed(p.name for p in profiles)}. Hard predictions cannot "
        "be calibrated: save the model's probabilities or logits (predict_proba, not predict), or "
        "name their column with --scores."
    )


def _no_numbers(column: Column) -> CalibrationError:
    return CalibrationError(
        f'Column "{column.name}" holds no scores: {column.lines.place(0)} has "{column.cell(0)}". '
        "Name a column of numbers with --scores."
    )


def _names_its_scale(scores: Scores) -> bool:
    header = shared_header(scores.members)
    return words.score_word(header) == "logit" or words.says_percent(header)


def _on_scale(scores: Scores, scale: Scale) -> Scores:
    """With the scale given, candidates that are on it by themselves come first."""
    if scores.scale == scale:
        return replace(scores, rank=scores.rank + (DISTRIBUTION if scores.rank > UNNAMED else 0.5))
    if groups.in_range(scores.values, scale) < 0.5:
        return replace(scores, scale=scale, rank=scores.rank / 10)
    return replace(scores, scale=scale)


def _with_scale(scores: Scores) -> Scores:
    known = scores.values[~np.isnan(scores.values)]
    if not len(known):
        raise _no_numbers(scores.members[0].column)
    if scores.scale is None:
        raise CalibrationError(
            f'The scores in "{scores.title}" run from {known.min():.4g} to {known.max():.4g}, '
            f"which leaves their scale open. Set --scale to one of {listed(scales.SCALES)}; use "
            "logit for any unbounded score."
        )
    return scores


def _refuse_shortened(profiles: Sequence[Profile]) -> None:
    for profile in profiles:
        if profile.is_shortened:
            cells = profile.part.data.to_pylist()
            row = profile.rows[next(i for i, cell in enumerate(cells) if "..." in (cell or ""))]
            raise CalibrationError(
                f'The arrays in column "{profile.name}" were shortened with "..." when saved '
                f'({profile.column.lines.place(row)}: "{profile.column.cell(row)}"), so scores are '
                "lost. Save them again with .tolist(), or as Parquet or .npz."
            )


def _says_the_same(other: Scores, best: Scores) -> bool:
    """Whether a candidate is a part of the best one, a copy of it, or it on another scale."""
    if set(other.members) <= set(best.members):
        return True
    if other.scale is None or best.scale is None or (other.width > 1 and other.width != best.width):
        return False
    if other.scale != best.scale and other.width == best.width == 2:
        return bool(np.mean((other.ranking > 0) == (best.ranking > 0)) > 0.99)
    ours, theirs = best.probabilities, other.probabilities
    views = [ours]
    if other.width < best.width:
        views = [ours.max(axis=1), *(ours.T if best.width == 2 else ())]
    return any(np.allclose(view, theirs, atol=1e-3, equal_nan=True) for view in views)
