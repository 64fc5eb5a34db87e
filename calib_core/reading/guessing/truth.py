"""Choose the column of true labels, and never the model's own prediction.

1. Measure each column against the scores.
2. Keep those that a header or a relation to the scores speaks for, and take the best.
3. Ask if another is as good, or if the best may be the model's own output or one of its features.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...util import Array, CalibrationError, Setting, listed
from .. import words
from ..profiles import ENOUGH_ROWS, Profile
from ..questions import NoLabelsError, choices, no_labels
from ..spelling import pair_of
from . import relations
from .label_fit import LabelFit, is_open_to_doubt, label_fit, least_relation
from .roles import Roles

MANY_ERRORS = 10  # expected of a calibrated model; none at all is then no chance
MAX_SHARE_GAP = 0.2  # between a class's share of the rows and the mean probability


def with_best_label(roles: Roles, pool: Sequence[Profile]) -> Roles:
    """Take the true labels from among the columns of classes in `pool`."""
    fits = [label_fit(each, roles) for each in pool if not only_marks_errors(each, roles)]
    if flag := _deciding_correctness(fits, roles):
        return replace(roles, label=flag.profile)

    supported = [fit for fit in fits if fit.is_supported]
    if not supported and len(fits) == len(pool) == 1 and _may_stand_alone(fits[0]):
        supported = fits
    best = max(supported, key=lambda fit: (_merit(fit, roles), _spelling(fit, roles)), default=None)
    if best is None or best.header_rank < 0:
        likely = [fit.name for fit in fits if fit.is_likely and fit.profile.role != "predicted"]
        raise no_labels(_why_none_will_do(pool, fits, roles), likely)

    others = [fit for fit in fits if fit.has_the_classes]
    others = [fit for fit in others if not relations.is_recoding(fit.profile, best.profile)]
    if rivals := [fit.name for fit in others if _is_rival(fit, best, roles)]:
        names = [best.name, *rivals]
        cause = f"{len(names)} columns could each be the true label: {listed(names)}."
        raise CalibrationError(cause, *choices("label", names))

    notes = require_no_own_output(best, roles)
    _require_no_feature(best, roles)
    passed_over = [fit for fit in others if fit.is_supported]
    passed_over = [fit for fit in passed_over if fit.profile.role not in ("correct", "bookkeeping")]
    taken = f'"{best.name}" was taken as the true label'
    if passed_over:
        notes.append(f"{taken}, not {listed(fit.name for fit in passed_over)}.")
    elif not best.is_named and not notes:
        notes.append(f"{taken}, going by its values.")
    return replace(roles, label=best.profile).noting(*notes)


def _deciding_correctness(fits: Sequence[LabelFit], roles: Roles) -> LabelFit | None:
    """A column such as "correct", if that is what the score is a confidence in."""
    flags = [fit for fit in fits if fit.profile.is_correctness]
    others = [fit for fit in fits if not fit.profile.is_correctness and fit.has_the_classes]
    if len(flags) != 1 or not others or roles.scores.width > 1:
        return None
    (flag,) = flags
    if roles.is_confidence and roles.predicted:
        is_judge = any(_judges_answers(flag, roles.predicted, gold.profile) for gold in others)
        return flag if is_judge else None
    scores = roles.scores
    if not (words.says_confidence(scores.title) or scores.never_below_half or scores.tokens):
        return None
    strongest = max(fit.relation for fit in others)
    return None if strongest > max(flag.relation, relations.RELATED) else flag


def _judges_answers(flag: LabelFit, answer: Profile, gold: Profile) -> bool:
    """Whether a flag accepts the exact matches, and knows more than a comparison of the two.

    It does if it also accepts other spellings, or if the answers are free text and no classes.
    """
    ours, theirs = relations.aligned(answer, gold)
    is_exact = (ours == theirs) & (ours >= 0)
    is_accepted = flag.profile.indices(pair_of(flag.profile.classes) or ()) == 1
    if gold.role not in ("truth", "label") or not is_exact.any():
        return False
    accepts_exact = is_accepted[is_exact].mean() > 0.95
    return bool(accepts_exact and (gold.is_free_text or (is_accepted & ~is_exact).any()))


def _may_stand_alone(fit: LabelFit) -> bool:
    """The only column of classes needs nothing to speak for it, just nothing against it."""
    could_be_chance = len(fit.profile.rows) < ENOUGH_ROWS
    if fit.profile.is_nearly_unique or (fit.is_derived and not could_be_chance):
        return False
    # With stray labels it is still taken if it goes with the scores, so that they get named.
    return fit.has_the_classes or fit.relation > relations.RELATED


def _merit(fit: LabelFit, roles: Roles) -> tuple[bool, int, bool, bool]:
    role = fit.profile.role
    is_sound = fit.is_named and fit.has_the_classes and (role == "truth" or not fit.is_derived)
    if role:  # "answer" may be the model's, or a survey's
        is_telling = words.is_plain(fit.name) and words.words(fit.name) != ("answer",)
    else:  # as "churned" is beside "churn_probability"
        is_telling = len(fit.name) > 3 and fit.name[:5].lower() in roles.scores.title.lower()
    return is_sound, fit.header_rank, is_telling, not fit.is_derived


def _spelling(fit: LabelFit, roles: Roles) -> tuple[bool, bool]:
    """Between two codings of one truth: that of the score headers, or else a usual one."""
    commonest = fit.profile.names[:3]
    is_in_headers = any(name in key for name in commonest for key in roles.scores.keys)
    return is_in_headers, fit.profile.is_flag


def _is_rival(other: LabelFit, best: LabelFit, roles: Roles) -> bool:
    """A header settles the choice only where the values do not speak against it."""
    if _merit(other, roles) == _merit(best, roles):
        # Beside an overwhelming relation, a doubtful one is chance.
        beyond_chance = np.clip(best.relation / 10, relations.PERHAPS_RELATED, relations.RELATED)
        return other.is_named or bool(other.relation > min(beyond_chance, least_relation(roles)))
    if best.is_derived and best.profile.role != "truth":
        return other.is_likely
    if not other.is_likely or other.profile.role == "predicted":
        return False
    return is_open_to_doubt(best, roles) and relations.outweighs(other.relation, best.relation)


def require_no_own_output(fit: LabelFit, roles: Roles) -> list[str]:
    """Refuse labels that look like the model's predictions. On few rows, return a note instead."""
    scores = roles.scores
    if fit.profile.role in ("truth", "correct") or fit.profile.is_free_text:
        return []
    has_enough_rows = len(scores.values) >= ENOUGH_ROWS and roles.count is None
    if has_enough_rows and not roles.predicted and scores.never_below_half:
        cause = f'"{scores.title}" is never below 0.5, as a confidence in "{fit.name}" would be'
        raise _own_output(cause, fit)
    if not fit.is_derived:
        return []
    cause = f'"{fit.name}" follows from the scores in every row'
    if roles.predicted or _expected_errors(roles) < MANY_ERRORS:
        return [f"{cause}. Check that it holds the true labels, not the model's own predictions."]
    raise _own_output(cause, fit)


def _expected_errors(roles: Roles) -> float:
    """How many of the sampled rows the model would get wrong if it were calibrated."""
    probabilities = roles.scores.probabilities
    if probabilities.ndim == 1:
        return float(np.nansum(np.minimum(probabilities, 1 - probabilities)))
    return float(np.nansum(1 - probabilities.max(axis=1)))


def _require_no_feature(fit: LabelFit, roles: Roles) -> None:
    """A model's features go with its scores too, so a file without labels may seem to have some.

    Ask about a column of two codes that no header speaks for, if neither code is about as common
    as the probabilities say. A yes or no is let through, as class weights cause such a gap too.
    """
    scores, column = roles.scores, fit.profile
    is_one_probability = scores.width == 1 and scores.scale != "score" and not roles.is_confidence
    if not is_one_probability or fit.is_named or column.is_flag:
        return
    if column in roles.table.in_labels_file or roles.counts is not None:
        return
    is_known = (column.sides >= 0) & ~np.isnan(scores.probabilities)
    if is_known.sum() < ENOUGH_ROWS:
        return
    stated = scores.probabilities[is_known].mean()
    share = column.sides[is_known].mean()
    if min(abs(share - stated), abs(1 - share - stated)) <= MAX_SHARE_GAP:
        return
    raise _doubtful_labels(
        f'"{fit.name}" goes with the scores, but neither of its values is as common as they say, '
        "so it may be a feature, not the true labels.",
        fit,
    )


def _own_output(cause: str, fit: LabelFit) -> NoLabelsError:
    conclusion = f'"{fit.name}" may be the model\'s own output, not the true labels'
    return _doubtful_labels(f"{cause}, so {conclusion}.", fit)


def _doubtful_labels(cause: str, fit: LabelFit) -> NoLabelsError:
    return NoLabelsError(
        cause,
        "Add the true labels, or give a {}. If it is the truth after all, set {}.",
        "labels_file",
        Setting("label", fit.name),
    )


def only_marks_errors(profile: Profile, roles: Roles) -> bool:
    """Whether "correct" says if the prediction was right, while the scores are those of classes.

    OpenML calls its true labels "correct", so with two classes the values decide.
    """
    scores = roles.scores
    may_be_confidence = roles.is_confidence or (scores.width == 1 and not roles.predicted)
    if may_be_confidence or not profile.is_correctness:
        return False
    if scores.width > 2:
        return True
    flags = profile.indices(pair_of(profile.classes) or ())
    second = scores.second_probability

    def squared_error(probability: Array) -> float:
        return float(np.nansum((probability - flags) ** 2))

    as_labels = min(squared_error(second), squared_error(1 - second))
    as_marks = squared_error(np.maximum(second, 1 - second))
    return as_marks < as_labels


def _why_none_will_do(pool: Sequence[Profile], fits: Sequence[LabelFit], roles: Roles) -> list[str]:
    own_output = [fit.name for fit in fits if fit.is_derived or fit.profile.role == "predicted"]
    if roles.predicted:
        own_output.append(roles.predicted.name)
    others = [fit for fit in fits if fit.has_the_classes and fit.name not in own_output]
    flags = [profile.name for profile in pool if profile.is_correctness]
    unrelated = [fit.name for fit in others if not fit.is_likely]
    misnamed = [fit.name for fit in others if fit.is_likely]
    other_classes = [fit.name for fit in fits if not fit.has_the_classes and len(fits) == 1]
    reasons = [
        (own_output, "is the model's own output"),
        (flags, "only says whether the prediction was right"),
        (unrelated, "has no clear relation to the scores"),
        (misnamed, "goes with the scores, but is not named as labels are"),
        (other_classes, "does not hold the classes that the scores are for"),
    ]
    return [f"{listed(names)} {reason}" for names, reason in reasons if names]
