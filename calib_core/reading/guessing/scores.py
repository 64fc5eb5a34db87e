"""The first step: choose the score columns, and settle their scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import Scale
from ...util import CalibrationError, Note, Setting, listed
from .. import words
from ..hints import TOKENS, Hints
from ..profiles import Members, Profile, TableProfile
from ..questions import SeveralModelsError, choices, no_labels, several_models
from .candidates import holds_probabilities
from .ranking import lower_ranks, models_among, no_numbers, ranked_scores, refuse_shortened
from .roles import Roles
from .scale import code_in, share_on_scale
from .score_set import ScoreSet, Support, score_set
from .tags import vocabularies

MIN_PREDICTIONS = 10  # for the long form to be told from chance
MAX_CLASS_COLUMNS = 30


def with_scores(table: TableProfile) -> Roles:
    """Take the columns that the user named, or else search."""
    named = table.named["scores"]
    if named and not names_a_model(table):
        roles = Roles(table, named_scores(named, table.hints), notes=table.notes)
        _refuse_several_models(roles.scores, table.hints)
    else:
        roles = search_scores(table)
    scores, notes = _with_settled_scale(roles.scores, table.hints)
    roles = replace(roles, scores=scores).noting(*notes)
    if not named:
        _refuse_long_form(scores, [*roles.free, *table.in_labels_file, *table.named["label"]])
    return roles


def named_scores(members: Members, hints: Hints) -> ScoreSet:
    for profile in members:
        refuse_shortened(profile)
        if profile.is_vector and len(members) > 1:
            raise CalibrationError(f'Column "{profile.name}" holds vectors, so name it alone.')
    return score_set(members, hints)


def ranked_candidates(table: TableProfile, classes: Sequence[str] = ()) -> list[ScoreSet]:
    """The candidates among the named score columns, or else among all that have no role."""
    searched = table.named["scores"] or table.unnamed
    set_aside = set(lower_ranks(searched))
    searched = [profile for profile in searched if profile not in set_aside]
    if known := classes or table.hints.classes:
        return ranked_scores(searched, [known], table.hints)
    truths = [] if table.hints.label == "" else _label_pool(table)
    truths = [profile for profile in truths if profile not in set_aside]
    return ranked_scores(searched, vocabularies(truths or searched), table.hints)


def _label_pool(table: TableProfile) -> Sequence[Profile]:
    return table.named["label"] or table.in_labels_file or table.unnamed


def models_in(table: TableProfile, classes: Sequence[str] = ()) -> dict[str, ScoreSet]:
    """The score columns of each model. Each named column is one, however it ranks."""
    ranked = ranked_candidates(table, classes)
    if table.named["scores"]:
        in_sets = {profile for scores in ranked if scores.width > 1 for profile in scores.members}
        singles = [profile for profile in table.named["scores"] if profile not in in_sets]
        ranked = [replace(scores, support=Support.FULL) for scores in ranked if scores.width > 1]
        ranked += [named_scores((profile,), table.hints) for profile in singles]
    return models_among(ranked)


def names_a_model(table: TableProfile, classes: Sequence[str] = ()) -> bool:
    """Whether the setting `model` picks among score columns, rather than among stacked rows."""
    model = table.hints.model
    if not model or len(table.named["scores"]) == 1:
        return False
    is_mentioned = any(part in header for part in model.split() for header in table.own)
    return is_mentioned and model in models_in(table, classes)


def search_scores(table: TableProfile, classes: Sequence[str] = ()) -> Roles:
    """The best candidate, or a question if several are as good. `classes` are those of a fit."""
    hints = table.hints
    set_aside = tuple(lower_ranks(table.unnamed))
    if hints.model and names_a_model(table, classes):
        scores = models_in(table, classes)[hints.model]
        return Roles(table, scores, lower_ranks=set_aside, chose_model=True, notes=table.notes)

    best, *rivals = ranked = ranked_candidates(table, classes)
    tied = tuple(profile for each in ranked if each.rank == best.rank for profile in each.members)
    true_tags = sum(profile.column.width for profile in table.in_labels_file if profile.is_flag)
    are_tags = best.width == 1 and (hints.multilabel or true_tags == len(tied) > 1)
    if are_tags:
        return Roles(table, score_set(tied, hints), lower_ranks=set_aside, notes=table.notes)
    if len(tied) > len(best.members):
        raise _tie(table, ranked, tied, is_first_file=not classes)
    roles = Roles(table, best, tuple(rivals), set_aside, notes=table.notes)
    return roles.noting(*_notes_on_choice(ranked, has_other_columns=len(roles.free) > 1))


def _tie(
    table: TableProfile, ranked: Sequence[ScoreSet], tied: Members, is_first_file: bool
) -> CalibrationError:
    best, models = ranked[0], models_among(ranked)
    could_be_labels = [profile for profile in _label_pool(table) if profile not in tied]
    has_no_labels = all(profile.is_nearly_unique for profile in could_be_labels)
    if is_first_file and table.hints.label != "" and has_no_labels:
        return no_labels()  # a labels file may show that they are the scores of tags
    if best.support == Support.NONE and any(each.scale == "score" for each in models.values()):
        names = [profile.name for profile in tied]
        cause = f"No scores were found, unless they are in one of {listed(names)}."
        return CalibrationError(cause, *choices("scores", names))
    return _which_model(models, tied)


def _which_model(models: dict[str, ScoreSet], members: Members) -> SeveralModelsError:
    are_sets = any(scores.width > 1 for scores in models.values())
    cause = f"{len(models)} {'sets of columns' if are_sets else 'columns'} could each be the score"
    error = several_models(cause, list(models), Setting("scores"))
    error.columns = tuple(profile.name for profile in members)
    return error


def _refuse_several_models(scores: ScoreSet, hints: Hints) -> None:
    """Named columns are one model's logits only if none of them holds probabilities or words."""
    if len(scores.members) == 1 or hints.scale or scores.scale not in (None, "logit"):
        return
    singles = {profile.name: score_set((profile,), hints) for profile in scores.members}
    has_words = any(single.levels for single in singles.values())
    has_measures = any(map(words.says_measure, singles))
    if has_words or has_measures or any(map(holds_probabilities, scores.members)):
        raise _which_model(singles, scores.members)


def _notes_on_choice(ranked: Sequence[ScoreSet], has_other_columns: bool) -> list[str]:
    best, *others = ranked
    models = list(models_among(ranked).values())
    close = max(best.support - 1, Support.NAME)
    rivals = [each.title for each in others if each in models or each.support >= close]
    if rivals:
        return [f'"{best.title}" was taken as the score, not {listed(rivals)}.']
    if best.support <= Support.RANGE and has_other_columns:
        return [f'"{best.title}" was taken as the score, going by its values.']
    return []


def _with_settled_scale(scores: ScoreSet, hints: Hints) -> tuple[ScoreSet, list[str]]:
    """The scale that the user gave or that the values show, with a note if another would fit."""
    if np.isnan(scores.values).all() and not len(scores.members[0].numbers):
        raise no_numbers(scores.members[0])
    _require_fitting_settings(scores, hints)
    if hints.scale:
        return replace(scores, scale=hints.scale), []
    if scores.scale is None and hints.normalize and np.nanmin(scores.values) >= 0:
        return replace(scores, scale="probability"), []
    if scores.scale is None:
        raise _open_scale(scores)
    if scores.levels or scores.tokens:
        return scores, []
    if scores.width == 1:
        _refuse_code(scores)
    return scores, _notes_on_scale(scores)


def _require_fitting_settings(scores: ScoreSet, hints: Hints) -> None:
    title = scores.title
    if scores.tokens and not hints.tokens:
        raise CalibrationError(
            f'"{title}" has a score for each token, and a row needs one score.',
            "Set {} for the first token, {} for the average, or {} for the whole text.",
            *(Setting("tokens", how) for how in TOKENS),
        )
    if hints.tokens and not scores.tokens:
        raise CalibrationError(f'"{title}" holds no lists of tokens.', "Leave out {}.", "tokens")
    if hints.levels and not scores.levels:
        cause = f'"{title}" holds none of the levels {listed(hints.levels)}.'
        raise CalibrationError(cause, "Correct {}, or name the column with {}.", "levels", "scores")
    if hints.normalize and scores.width == 1:
        cause = f'"{title}" is one score per row, so there is nothing to normalise.'
        raise CalibrationError(cause, "Leave out {}.", "normalize")
    if scores.levels and hints.scale not in (None, "score"):
        cause = f'"{title}" holds words, which are not on the {hints.scale} scale.'
        raise CalibrationError(cause, "Set {}.", Setting("scale", "score"))
    if scores.tokens and hints.scale in ("logit", "score"):
        cause = f'The tokens in "{title}" need probabilities or log-probabilities.'
        raise CalibrationError(cause, "Leave out {}.", "scale")
    if hints.scale == "score" and scores.width > 1:
        cause = f'A plain score is one number, but "{title}" has {scores.width:,} per row.'
        raise CalibrationError(
            cause, "Name one column with {}, or leave out {}.", "scores", "scale"
        )


def _open_scale(scores: ScoreSet) -> CalibrationError:
    low, high = np.nanmin(scores.values), np.nanmax(scores.values)
    cause = f'"{scores.title}" runs from {low:.4g} to {high:.4g}, which leaves its scale open.'
    if scores.tokens:
        return CalibrationError(cause, "Give the tokens' probabilities, or set the {}.", "scale")
    if scores.width > 1 and low >= 0 and high > 1:
        fix = "To divide each row by its sum, set {}; if they are logits, {}."
        return CalibrationError(cause, fix, Setting("normalize", True), Setting("scale", "logit"))
    fitting = _scales_that_fit(scores, "probability", "log-probability")
    return CalibrationError(cause, *choices("scale", [*fitting[:1], "logit"]))


def _scales_that_fit(scores: ScoreSet, *scales: Scale) -> list[Scale]:
    return [scale for scale in scales if share_on_scale(scores.values, scale) == 1]


def _refuse_code(scores: ScoreSet) -> None:
    """On a scale with no ends, no range would catch a code such as -999."""
    code = code_in(scores.values)
    is_suspect = scores.scale == "score" or (scores.scale == "logit" and abs(code) >= 99)
    if is_suspect and code.is_integer():
        raise CalibrationError(
            f'{code:g} lies far from the other scores in "{scores.title}".',
            'If it means "no score", set {}; if it is a score like the others, confirm the {}.',
            Setting("ignore", f"{code:.15g}"),
            "scale",
        )


def _notes_on_scale(scores: ScoreSet) -> list[str]:
    header, title = scores.header, scores.title
    if scores.scale == "score":
        fitting = _scales_that_fit(scores, "probability", "percent")
        if not fitting or (words.says_measure(header) and fitting == ["percent"]):
            return []
        cause = f'"{title}" was read as a plain score, which only puts rows in order.'
        return [Note(cause, "If it states a chance, set {}.", Setting("scale", fitting[0]))]
    is_said = words.score_word(header) in ("logit", "probability") or words.says_percent(header)
    if is_said or scores.scale not in ("logit", "percent"):
        return []
    cause = f'"{title}" goes beyond 0 to 1, so it was read on the {scores.scale} scale.'
    if scores.width > 1:
        return [cause]
    return [Note(cause, "If it only puts rows in order, set {}.", Setting("scale", "score"))]


def _refuse_long_form(scores: ScoreSet, others: Sequence[Profile]) -> None:
    """In the long form each prediction takes a row for every class, and those rows sum to 1."""
    if scores.width > 1 or scores.scale != "probability" or scores.tokens:
        return
    few_valued = [each for each in others if each.is_discrete and not each.is_nearly_unique]
    few_valued = [each for each in few_valued if not each.is_vector][:MAX_CLASS_COLUMNS]
    for profile in few_valued:
        # The column that says which class a row is for has the same names as the true labels.
        twins = [other for other in few_valued if set(other.names) == set(profile.names)]
        if len(twins) > 1 and _cycles_through_classes(profile, scores.members[0]):
            raise CalibrationError(
                f"Each prediction takes {len(profile.names):,} rows, one per class in "
                f'"{profile.name}". Pivot the file to one row per prediction, with a score column '
                "per class."
            )


def _cycles_through_classes(classes: Profile, score: Profile) -> bool:
    """Whether the first predictions each have every class in turn, with scores that sum to 1."""
    rows, count = len(score.column), len(classes.names)
    if count < 2 or rows % count or rows < MIN_PREDICTIONS * count:
        return False
    prediction, place = np.indices((MIN_PREDICTIONS, count))
    sorted_by_prediction = prediction * count + place
    sorted_by_class = place * (rows // count) + prediction
    for positions in (sorted_by_prediction, sorted_by_class):
        codes = classes.column.take(positions.ravel()).categories.codes.reshape(positions.shape)
        sums = score.column.take(positions.ravel()).numbers().reshape(positions.shape).sum(axis=1)
        is_cycle = (codes == codes[0]).all() and len(set(codes[0])) == count
        if is_cycle and np.allclose(sums, 1, atol=0.02):
            return True
    return False
