"""Choose among the candidates for the scores, and tell one model from several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import SCALES, Scale
from ...util import CalibrationError, Setting, listed
from .. import words
from ..questions import choices
from . import evidence, sets
from .candidates import ScoreSet, Support, Vocabularies, candidates, shared_header
from .sample import ENOUGH_ROWS, Profile
from .scale import code_in


def ranked_scores(
    profiles: Sequence[Profile], vocabularies: Vocabularies, scale: Scale | None
) -> list[ScoreSet]:
    """The candidates, best first, without those that repeat a better one."""
    for profile in profiles:
        if words.score_word(profile.name):
            refuse_shortened(profile)
    cuts = [p for p in profiles if p.role == "predicted" and p.is_flag]
    found = [_weighed(scores, cuts, scale) for scores in candidates(profiles, vocabularies)]
    found.sort(key=lambda scores: (scores.rank, scores.width), reverse=True)
    if not found:
        raise _none_found(profiles)
    kept: list[ScoreSet] = []
    for scores in found:
        if not any(_says_the_same(scores, better) for better in kept[:20]):
            kept.append(scores)
    return kept


def _weighed(scores: ScoreSet, cuts: Sequence[Profile], scale: Scale | None) -> ScoreSet:
    """A column gains if the hard predictions are a cut of it, and loses off the given scale."""
    if scale and sets.in_range(scores.values, scale) < 0.5:
        return replace(scores, support=Support.NONE)
    if scale and scale != "probability" and scale == scores.scale:
        return replace(scores, support=Support(min(scores.support + 2, Support.FULL)))
    is_single = scores.width == 1 and len(scores.values) >= ENOUGH_ROWS
    if is_single and any(evidence.cut_side(scores.ranking, p.sides) is not None for p in cuts):
        return replace(scores, support=max(scores.support, Support.SOME))
    return scores


def _says_the_same(other: ScoreSet, best: ScoreSet) -> bool:
    """Whether a candidate overlaps a better one, or is a copy of it, perhaps on another scale."""
    if not set(other.members).isdisjoint(best.members):
        return True
    if other.scale is None or best.scale is None or other.width not in (1, best.width):
        return False
    if other.scale != best.scale and other.width == 2:
        return bool(np.mean((other.ranking > 0) == (best.ranking > 0)) > 0.99)
    ours, theirs = best.probabilities, other.probabilities
    views = [ours]
    if other.width < best.width:
        views = [ours.max(axis=1), *(ours.T if best.width == 2 else ())]
    return any(np.allclose(view, theirs, atol=1e-3, equal_nan=True) for view in views)


def models_among(ranked: Sequence[ScoreSet]) -> dict[str, ScoreSet]:
    """The best candidate, and every other that may be a model of the same classes."""
    best = ranked[0]

    def is_model(other: ScoreSet) -> bool:
        if other.rank == best.rank or max(other.width, 2) != max(best.width, 2):
            return other.rank == best.rank
        if other.support == Support.RANGE:
            halves = (best.ranking > np.nanmedian(best.ranking)).astype(int)
            return evidence.lean(other.ranking, halves) > evidence.RELATED
        return other.support > Support.RANGE

    models = list(filter(is_model, ranked))
    names = [shared_header(scores.members).strip(" _.-") for scores in models]
    if not all(names) or len(set(names)) < len(names):
        names = [scores.title for scores in models]
    return dict(zip(names, models, strict=True))


def notes_on(best: ScoreSet, ranked: Sequence[ScoreSet], among_others: bool) -> list[str]:
    rivals = [s.title for s in ranked[1:] if s.scale and s.support >= min(best.support, 2)]
    rivals += [s.title for s in ranked[1:] if s.support == Support.RANGE == best.support - 1]
    if rivals:
        return [f'"{best.title}" was taken as the score, not {listed(rivals)}.']
    if best.support <= Support.RANGE and among_others:
        return [f'"{best.title}" was taken as the score, going by its values.']
    return []


def settled_scale(scores: ScoreSet) -> tuple[Scale, list[str]]:
    """The scale that the values show, with a note where the header does not say it."""
    known, header = scores.members[0].known, shared_header(scores.members)
    if not len(known):
        raise no_numbers(scores.members[0])
    if scores.scale is None:
        fitting = [s for s in SCALES if s != "logit" and sets.in_range(scores.values, s) == 1]
        raise CalibrationError(
            f'The scores in "{scores.title}" run from {np.nanmin(scores.values):.4g} to '
            f"{np.nanmax(scores.values):.4g}, which leaves their scale open. Any unbounded score "
            "can be read as a logit.",
            *choices("scale", [*fitting[:1], "logit"]),
        )
    if scores.scale == "logit" and scores.width == 1 and abs(code := code_in(known)) >= 99:
        raise CalibrationError(
            f'{code:g} lies far from the other scores in "{scores.title}".',
            'If it means "no score", set {}; if it is a logit like the others, confirm the {}.',
            Setting("ignore", f"{code:.15g}"),
            "scale",
        )
    is_said = words.score_word(header) == "logit" or words.says_percent(header)
    note = f'"{scores.title}" goes beyond 0 to 1, so it was read on the {scores.scale} scale.'
    return scores.scale, [note] if scores.scale in ("logit", "percent") and not is_said else []


def _none_found(profiles: Sequence[Profile]) -> CalibrationError:
    named = [p for p in profiles if words.score_word(p.name) and not p.role]
    if whole := [p.name for p in named if len(p.known) and p.distinct > 2]:
        cause = f"No scores were found: there are only whole numbers in {listed(whole)}."
        return CalibrationError(cause, "To use such a column, name it with {}.", "scores")
    for profile in profiles:
        refuse_shortened(profile)
        if profile in named and not len(profile.known):
            return no_numbers(profile)
    return CalibrationError(
        f"No scores were found among {listed(p.name for p in profiles)}. Hard predictions cannot "
        "be calibrated.",
        "Save the model's probabilities or logits (predict_proba, not predict), or name their "
        "column with {}.",
        "scores",
    )


def no_numbers(profile: Profile) -> CalibrationError:
    column = profile.column
    return CalibrationError(
        f'Column "{column.name}" holds no scores: {column.lines.place(0)} has "{column.cell(0)}".',
        "Name a column of numbers with {}.",
        "scores",
    )


def refuse_shortened(profile: Profile) -> None:
    if profile.part.is_text and profile.part.holds_vectors:
        for cell in (cell for cell in profile.texts if "..." in cell):
            raise CalibrationError(
                f'The arrays in column "{profile.name}" were shortened with "..." when saved, as '
                f"in {listed([cell])}, so scores are lost. Save them again with .tolist(), or as "
                "Parquet or .npz."
            )
