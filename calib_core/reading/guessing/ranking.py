"""Rank the candidates for the scores, and tell one model from several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...util import CalibrationError, listed
from .. import words
from ..hints import Hints
from ..profiles import ENOUGH_ROWS, Profile
from ..questions import choices, which_column
from ..spelling import real_classes
from . import relations
from .candidates import candidates
from .scale import share_on_scale
from .score_set import MAX_LEVELS, ScoreSet, Support
from .sets import Vocabularies, stacked

MIN_RANKED_ROWS = 10
MAX_COMPARED = 20  # better candidates, of which another may be a copy


def ranked_scores(
    profiles: Sequence[Profile], vocabularies: Vocabularies, hints: Hints
) -> list[ScoreSet]:
    """The candidates, best first, without those that repeat a better one."""
    for profile in profiles:
        if words.score_word(profile.name):
            refuse_shortened(profile)
    hard_predictions = [each for each in profiles if each.role == "predicted" and each.is_flag]
    found = [
        replace(scores, support=_support_in_context(scores, hard_predictions, hints))
        for scores in candidates(profiles, vocabularies, hints)
    ]
    if not found:
        raise _none_found(profiles)
    if not hints.scores and (hints.levels or hints.tokens):  # such a setting points at its column
        found = [scores for scores in found if scores.levels or scores.tokens] or found
    kept: list[ScoreSet] = []
    covered: set[Profile] = set()
    for scores in sorted(found, key=lambda scores: (scores.rank, scores.width), reverse=True):
        if not covered.isdisjoint(scores.members):
            continue
        if not any(_is_copy(scores, better) for better in kept[:MAX_COMPARED]):
            kept.append(scores)
            covered.update(scores.members)
    return kept


def _support_in_context(
    scores: ScoreSet, hard_predictions: Sequence[Profile], hints: Hints
) -> Support:
    """A column gains on the given scale or if the hard predictions are a cut of it."""
    if hints.scale and share_on_scale(scores.values, hints.scale) < 0.5:
        return Support.NONE
    if hints.scale == scores.scale and hints.scale not in (None, "probability", "score"):
        return Support.FULL if scores.support >= Support.RANGE else Support.SOME
    if hints.scale == "percent" and scores.scale == "score":
        return max(scores.support, Support.SOME)
    is_single = scores.width == 1 and len(scores.values) >= ENOUGH_ROWS
    if is_single and any(relations.is_cut(scores.ranking, each.sides) for each in hard_predictions):
        return max(scores.support, Support.SOME)
    return scores.support


def _is_copy(other: ScoreSet, better: ScoreSet) -> bool:
    """Whether a candidate repeats a better one, perhaps on another scale or in part."""
    if other.scale is None or better.scale is None or other.width not in (1, better.width):
        return False
    if other.scale != better.scale and other.width == 2:
        return bool(np.mean((other.ranking > 0) == (better.ranking > 0)) > 0.99)
    originals = [better.probabilities]
    if other.width < better.width:  # the top probability, or that of either of two classes
        originals = [better.probabilities.max(axis=1)]
        if better.width == 2:
            originals += list(better.probabilities.T)
    return any(
        np.allclose(original, other.probabilities, atol=1e-3, equal_nan=True)
        for original in originals
    )


def models_among(ranked: Sequence[ScoreSet]) -> dict[str, ScoreSet]:
    """The best candidate, and every other that may be a model of the same classes, by name."""
    models = [scores for scores in ranked if _is_model_beside(scores, best=ranked[0])]
    names = [scores.header.strip(" _.-") for scores in models]
    if not all(names) or len(set(names)) < len(names):
        names = [scores.title for scores in models]
    return dict(zip(names, models, strict=True))


def _is_model_beside(other: ScoreSet, best: ScoreSet) -> bool:
    if other.rank == best.rank:
        return True
    has_same_classes = max(other.width, 2) == max(best.width, 2)
    if not has_same_classes or other.support < Support.RANGE:
        return False
    if other.support > Support.RANGE:
        return True
    # Any feature may lie between 0 and 1, but a model of the same rows goes with the best one.
    upper_half = (best.ranking > np.nanmedian(best.ranking)).astype(int)
    return relations.rank_relation(other.ranking, upper_half) > relations.RELATED


def lower_ranks(profiles: Sequence[Profile]) -> list[Profile]:
    """In top1_class, top1_prob, top2_class, ...: all but the first pair. Numbers are ranks here."""
    by_stem: dict[tuple[str, ...], dict[int, Profile]] = defaultdict(dict)
    for profile in profiles:
        parts = words.words(profile.name)
        numbers = [int(part) for part in parts if part.isdecimal()]
        if len(numbers) == 1 and not profile.is_vector:
            stem = tuple(part for part in parts if not part.isdecimal())
            by_stem[stem][numbers[0]] = profile
    series = [[ranks[n] for n in sorted(ranks)] for ranks in by_stem.values() if len(ranks) > 1]
    for scores in filter(_are_falling, series):
        for classes in series:
            if len(classes) == len(scores) and _never_name_one_class(classes[0], classes[1]):
                return [*scores[1:], *classes[1:]]
    return []


def _are_falling(series: Sequence[Profile]) -> bool:
    if len(series[0].rows) < MIN_RANKED_ROWS or not series[0].fractions:
        return False
    values = stacked(series)
    return not (values[:, 1:] > values[:, :-1]).any()


def _never_name_one_class(first: Profile, second: Profile) -> bool:
    """Whether two columns hold the same classes, but never in the same row."""
    if not (first.is_discrete and second.is_discrete) or first.is_flag:
        return False
    ours, theirs = relations.aligned(first, second)
    return bool(set(first.names) & set(second.names)) and not (ours == theirs).any()


def refuse_shortened(profile: Profile) -> None:
    """NumPy and PyTorch print long arrays with "..." in place of most entries."""
    if not (profile.sample.is_text and profile.sample.holds_vectors):
        return
    if shortened := [cell for cell in profile.texts if "..." in cell]:
        raise CalibrationError(
            f'The arrays in column "{profile.name}" were shortened with "..." when saved, as in '
            f"{listed(shortened[:1])}, so scores are lost. Save them again with .tolist(), or as "
            "Parquet or .npz."
        )


def no_numbers(profile: Profile) -> CalibrationError:
    """The question for a score column that holds neither numbers nor words of a known order."""
    found = real_classes(profile.names) if profile.distinct <= MAX_LEVELS else []
    if len(found) > 1:
        return CalibrationError(
            f'"{profile.name}" holds words of no known order: {listed(found)}.',
            "List them from lowest to highest with {}, or name another column with {}.",
            "levels",
            "scores",
        )
    column = profile.column
    first = f'{column.lines.place(0)} has "{column.cell(0)}"'
    return which_column(f'Column "{column.name}" holds no scores: {first}.', "scores")


def _none_found(profiles: Sequence[Profile]) -> CalibrationError:
    unexplained = [profile for profile in profiles if not profile.role]
    for profile in profiles:
        refuse_shortened(profile)
    for profile in unexplained:
        is_named = words.score_word(profile.name) or words.says_measure(profile.name)
        if is_named and not len(profile.numbers) and not words.may_say_predicted(profile.name):
            return no_numbers(profile)
    graded = [
        profile.name
        for profile in unexplained
        if len(profile.numbers) and profile.distinct > 2 and not profile.is_nearly_unique
    ]
    has_hard_predictions = any(profile.role == "predicted" for profile in profiles)
    if graded and not has_hard_predictions:
        cause = f"No scores were found, unless the whole numbers in {listed(graded)} are ratings."
        return CalibrationError(cause, *choices("scores", graded))
    return CalibrationError(
        f"No scores were found among {listed(profile.name for profile in profiles)}. Hard "
        "predictions cannot be calibrated.",
        "Save the model's probabilities or logits (predict_proba, not predict), or name their "
        "column with {}.",
        "scores",
    )
