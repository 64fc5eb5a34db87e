"""Choose the column of true labels, and never the model's own prediction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...util import Array, CalibrationError, listed
from .. import cells, words
from ..questions import NoLabelsError
from ..spelling import pair_of
from . import evidence
from .candidates import Scores
from .classes import classes_of
from .predicted import ENOUGH_ROWS, never_below_half
from .sample import Profile

_TIERS = {"truth": 4, "label": 3, "correct": 2, "class": 1}
MANY_ERRORS = 10  # expected of a calibrated model; none at all is then no luck


class NoTruthError(NoLabelsError):
    """The true labels are absent, or it is open which column holds them."""


@dataclass(frozen=True)
class Candidate:
    profile: Profile
    fits: bool  # its classes are those of the scores
    relation: float = 0  # to the scores, in standard errors
    is_derived: bool = False  # the scores decide it in every row

    @property
    def tier(self) -> float:
        tier = _TIERS.get(self.profile.role or "", 0)
        return tier - 0.5 if tier and not words.is_plain(self.profile.name) else tier

    @property
    def is_related(self) -> bool:
        return self.relation > evidence.RELATED


@dataclass(frozen=True)
class Clues:
    """The model's output, as far as it is known."""

    scores: Scores
    predicted: Profile | None
    is_confidence: bool
    weights: Array | None


def find_truth(clues: Clues, discrete: Sequence[Profile]) -> tuple[Profile, list[str]]:
    columns = [p for p in discrete if p.role not in ("predicted", "bookkeeping")]
    named = [_judged(p, clues) for p in columns if p.role and not (p.is_id and p.role == "class")]
    named = [c for c in named if not _marks_errors(c.profile, clues)]
    sure = [c for c in named if c.fits and c.tier > 1]
    if any(c.tier > 3 or not c.is_derived for c in sure):
        return _best([c for c in sure if c.tier > 3 or not c.is_derived], clues)
    width = max(clues.scores.width, 2)
    unnamed = [
        _judged(profile, clues)
        for profile in columns
        if not profile.role and not profile.is_id
        if clues.is_confidence or profile.distinct <= 2 * width + 6
    ]
    fitting = [c for c in named + unnamed if c.fits and not c.is_derived]
    related = [c for c in fitting if c.is_related]
    if sure:
        return _perfect(sure[0], related, clues)
    if misfits := [c for c in named if c.tier in (3, 4)]:
        return misfits[0].profile, []  # refused later, with the label that does not fit
    if related or any(c.tier for c in fitting):
        return _best(related or [c for c in fitting if c.tier], clues)
    if len(fitting) == 1 and len(discrete) == 1:
        return _best(fitting, clues)
    derived = [c for c in named + unnamed if c.is_derived]
    if len(discrete) == 1 and derived and len(discrete[0].rows) < ENOUGH_ROWS:
        return _perfect(derived[0], [], clues)
    if len(discrete) == 1 == len(named + unnamed) and not derived:
        return discrete[0], []
    raise _no_truth(clues, discrete, fitting, derived)


def _judged(profile: Profile, clues: Clues) -> Candidate:
    scores = clues.scores
    if clues.is_confidence and clues.predicted and not is_correctness(profile):
        ours, theirs = evidence.aligned(clues.predicted, profile)
        is_copy = bool((ours == theirs).all()) and not profile.role
        return Candidate(
            profile, (ours >= 0).mean() > 0.2, evidence.above_chance(ours, theirs), is_copy
        )
    if scores.width == 1:
        truth = evidence.two_sides(profile)[1]
    else:
        try:
            classes = classes_of(scores, profile)[0]
        except CalibrationError:
            return Candidate(profile, False)
        truth = profile.indices({name: index for index, name in enumerate(classes)})
    given = profile.indices({name: 0 for name in profile.names if not cells.is_missing(name)}) == 0
    fits = (truth >= 0).any() and (truth[given] < 0).sum() <= given.sum() * (
        0.2 if profile.role else 0.02
    )
    if not fits:
        return Candidate(profile, False)
    if scores.width <= 2:
        relation = abs(evidence.lean(scores.ranking, truth, clues.weights))
        return Candidate(
            profile, True, relation, evidence.cut_side(scores.ranking, truth) is not None
        )
    values, truth = np.nan_to_num(scores.values[truth >= 0]), truth[truth >= 0]
    chosen = values.argmax(axis=1)
    is_argmax = (values[np.arange(len(truth)), truth] == values.max(axis=1)).all()
    # The classes may be in another order than was assumed.
    pairs = len(np.unique(np.column_stack([chosen, truth]), axis=0))
    is_renamed = pairs == len(np.unique(chosen)) == len(np.unique(truth)) < len(truth) / 5
    is_derived = bool(is_argmax or is_renamed) and pairs > 1
    return Candidate(profile, True, evidence.above_chance(chosen, truth), is_derived)


def is_correctness(profile: Profile) -> bool:
    return profile.role == "correct" and pair_of(profile.classes) is not None


def _marks_errors(profile: Profile, clues: Clues) -> bool:
    """Whether "correct" says if the prediction was right, where the truth itself is needed.

    OpenML calls its true labels "correct", so the values decide.
    """
    scores, pair = clues.scores, pair_of(profile.classes) if profile.role == "correct" else None
    if not pair or clues.is_confidence or (scores.width == 1 and not clues.predicted):
        return False
    if scores.width > 2:
        return True
    probability = scores.probabilities if scores.width == 1 else scores.probabilities[:, 1]
    flag = profile.indices({pair[0]: 0, pair[1]: 1})
    as_truth = np.minimum(
        *(np.nansum((side - flag) ** 2) for side in (probability, 1 - probability))
    )
    return bool(np.nansum((np.maximum(probability, 1 - probability) - flag) ** 2) < as_truth)


def _best(candidates: list[Candidate], clues: Clues) -> tuple[Profile, list[str]]:
    keys = clues.scores.keys

    def merit(candidate: Candidate) -> tuple[float, bool]:
        is_spelled_out = any(name in key for name in candidate.profile.names[:3] for key in keys)
        return candidate.tier, is_spelled_out

    best = max(candidates, key=merit)
    others = [c for c in candidates if not evidence.same_partition(c.profile, best.profile)]
    if tied := [c for c in others if c.tier == best.tier and c.is_derived <= best.is_derived]:
        raise _undecided([best, *tied])
    _refuse_lone_confidence(best, clues)
    rivals = [c.profile.name for c in others if c.profile.role != "correct"]
    note = f'"{best.profile.name}" was taken as the true label'
    if rivals:
        return best.profile, [f"{note}, not {listed(rivals)}."]
    return best.profile, [] if best.tier else [f"{note}, going by its values."]


def _refuse_lone_confidence(best: Candidate, clues: Clues) -> None:
    """A label with its confidence and no truth, as a Hugging Face pipeline returns."""
    profile = best.profile
    if clues.predicted or clues.weights is not None or best.tier > 3 or profile.role == "correct":
        return
    if len(profile.rows) >= ENOUGH_ROWS and never_below_half(clues.scores):
        raise NoTruthError(
            f'"{clues.scores.title}" is never below 0.5, so "{profile.name}" may be the '
            "model's own prediction, and the score its confidence. If so, add the true labels; "
            f'if it is the truth, say so with --label "{profile.name}".'
        )


def _perfect(best: Candidate, related: list[Candidate], clues: Clues) -> tuple[Profile, list[str]]:
    """A column called "label" that the scores decide: a perfect model's truth, or its output."""
    if related:
        raise _undecided([best, *related])
    profile, shares = best.profile, clues.scores.probabilities
    doubt = np.minimum(shares, 1 - shares) if shares.ndim == 1 else 1 - shares.max(axis=1)
    if np.nansum(doubt) >= MANY_ERRORS and not clues.predicted:
        raise NoTruthError(
            f'"{profile.name}" follows from the scores in every row, so it looks like the model\'s '
            "own output, not the true labels. Add the true labels; if the model really makes no "
            f'error, say so with --label "{profile.name}".'
        )
    return profile, [
        f'"{profile.name}" follows from the scores in every row. Check that it holds the true '
        "labels, not the model's own predictions."
    ]


def _undecided(candidates: Sequence[Candidate]) -> NoTruthError:
    return NoTruthError(
        f"{len(candidates)} columns could each be the true label: "
        f"{listed(c.profile.name for c in candidates)}. Choose one with --label."
    )


def _no_truth(
    clues: Clues, discrete: Sequence[Profile], fitting: list[Candidate], derived: list[Candidate]
) -> NoTruthError:
    own = [p.name for p in discrete if p.role == "predicted"] + [c.profile.name for c in derived]
    own += [clues.predicted.name] if clues.predicted else []
    causes = ["The file has no true labels"]
    if own:
        causes.append(f"{listed(dict.fromkeys(own))} is the model's own output")
    if fitting:
        causes.append(f"the scores say nothing about {listed(c.profile.name for c in fitting)}")
    if marks := [profile.name for profile in discrete if is_correctness(profile)]:
        causes.append(f"{listed(marks)} only says whether the prediction was right")
    return NoTruthError(
        f"{'; '.join(causes)}. Add a column of true labels, name it with --label, or give a second "
        "file with --labels-file."
    )
