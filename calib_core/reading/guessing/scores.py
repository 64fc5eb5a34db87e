"""Choose among the candidates for the scores, and tell one model from several or from ranks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import SCALES, Scale
from ...util import CalibrationError, Setting, listed
from .. import words
from ..questions import choices, which_column
from . import sample, sets
from .candidates import ScoreSet, Support, Vocabularies, candidates, shared_header
from .sample import ENOUGH_ROWS, Profile
from .sets import code_in

MIN_ROWS = 10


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
    if is_single and any(sample.cut_side(scores.ranking, p.sides) is not None for p in cuts):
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
            return sample.lean(other.ranking, halves) > sample.RELATED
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
    first = f'{column.lines.place(0)} has "{column.cell(0)}"'
    return which_column(f'Column "{column.name}" holds no scores: {first}.', "scores")


def refuse_shortened(profile: Profile) -> None:
    if profile.part.is_text and profile.part.holds_vectors:
        for cell in (cell for cell in profile.texts if "..." in cell):
            raise CalibrationError(
                f'The arrays in column "{profile.name}" were shortened with "..." when saved, as '
                f"in {listed([cell])}, so scores are lost. Save them again with .tolist(), or as "
                "Parquet or .npz."
            )


def runners_up(profiles: Sequence[Profile]) -> list[Profile]:
    """In top1_class, top1_prob, top2_class, ...: all but the first pair. Numbers are ranks here."""
    numbered: dict[tuple[str, ...], dict[int, Profile]] = defaultdict(dict)
    for profile in profiles:
        parts = words.words(profile.name)
        numbers = [int(part) for part in parts if part.isdecimal()]
        if len(numbers) == 1 and not profile.is_vector:
            numbered[tuple(part for part in parts if not part.isdecimal())][numbers[0]] = profile
    families = [[by[rank] for rank in sorted(by)] for by in numbered.values() if len(by) > 1]
    for scores in filter(_are_falling, families):
        for classes in families:
            if len(classes) == len(scores) and _are_rival_classes(*classes[:2]):
                return [*scores[1:], *classes[1:]]
    return []


def _are_falling(family: Sequence[Profile]) -> bool:
    if len(family[0].rows) < MIN_ROWS or not family[0].fractions:
        return False
    values = sets.stacked(family)
    return not (values[:, 1:] > values[:, :-1]).any()


def _are_rival_classes(first: Profile, second: Profile) -> bool:
    if not (first.is_discrete and second.is_discrete) or first.is_flag:
        return False
    ours, theirs = sample.aligned(first, second)
    return bool(set(first.names) & set(second.names)) and not (ours == theirs).any()


def refuse_long_form(scores: ScoreSet, discrete: Sequence[Profile]) -> None:
    """The long form: each prediction takes a row for every class, and those rows sum to 1."""
    if scores.width > 1 or scores.scale != "probability":
        return
    column = scores.members[0].column
    few = [profile for profile in discrete if not profile.is_id and not profile.is_vector][:30]
    for profile in few:
        count = len(profile.names)
        if count < 2 or len(column) % count or len(column) < MIN_ROWS * count:
            continue
        if not any(p is not profile and set(p.names) == set(profile.names) for p in few):
            continue
        for down, across in ((count, 1), (1, len(column) // count)):  # by prediction, or by class
            first = np.add.outer(np.arange(MIN_ROWS) * down, np.arange(count) * across)
            codes = profile.column.take(first.ravel()).categories.codes.reshape(first.shape)
            sums = column.take(first.ravel()).numbers().reshape(first.shape).sum(axis=1)
            is_cycle = (codes == codes[0]).all() and len(set(codes[0])) == count
            if is_cycle and np.allclose(sums, 1, atol=0.02):
                raise CalibrationError(
                    f'Each prediction takes {count:,} rows, one per class in "{profile.name}". '
                    "Pivot the file to one row per prediction, with a score column per class."
                )
