"""Choose the column of true labels, and never the model's own prediction.

1. Measure each column against the scores.
2. Keep those that a name or a relation to the scores speaks for, and rank them.
3. Ask if another is as good as the best, or if the best may be the model's own output.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...util import Array, CalibrationError, Setting, listed
from .. import words
from ..questions import NoLabelsError, which_column
from ..spelling import pair_of
from . import sample
from .candidates import ScoreSet, Support
from .classes import classes_of
from .predicted import never_below_half
from .sample import ENOUGH_ROWS, Profile

# From the least telling name to the most.
NAMES = ("predicted", "bookkeeping", None, "class", "correct", "label", "truth")
MANY_ERRORS = 10  # expected of a calibrated model; none at all is then no chance


@dataclass(frozen=True)
class Output:
    """The model's output, as far as it is known."""

    scores: ScoreSet
    predicted: Profile | None = None
    is_confidence: bool = False
    counts: Array | None = None


@dataclass(frozen=True)
class Candidate:
    profile: Profile
    fits: bool  # its classes are those of the scores
    relation: float = 0  # to the scores, in standard errors
    is_derived: bool = False  # the scores decide it in every row

    @property
    def is_named(self) -> bool:
        return NAMES.index(self.profile.role) > NAMES.index(None)

    @property
    def is_plainly_named(self) -> bool:
        is_named = self.profile.role in ("label", "truth") and words.is_plain(self.profile.name)
        return is_named and (self.fits or not self.profile.is_id)

    @property
    def is_likely(self) -> bool:
        """Whether its values alone speak for it."""
        return self.fits and not self.is_derived and self.relation > sample.RELATED

    def rank(self, header: str) -> tuple[bool, int, bool, bool]:
        name, role = self.profile.name, self.profile.role
        is_sound = self.is_named and self.fits and (role == "truth" or not self.is_derived)
        # "churned" beside "churn_probability"
        is_mentioned = len(name) > 3 and name[:5].lower() in header.lower()
        is_plain = words.is_plain(name) if role else is_mentioned
        return is_sound, NAMES.index(role), is_plain, not self.is_derived


def measured(profile: Profile, output: Output) -> Candidate:
    scores = output.scores
    if output.is_confidence and output.predicted and not is_correctness(profile):
        ours, theirs = sample.aligned(output.predicted, profile)
        is_copy = bool((ours == theirs).all()) and not profile.role
        relation = sample.above_chance(ours, theirs)
        return Candidate(profile, (ours >= 0).mean() > 0.2, relation, is_copy)
    if profile.distinct > 2 * scores.width + 8:
        return Candidate(profile, False)
    try:
        classes = classes_of(scores, profile)[0] if scores.width > 1 else None
    except CalibrationError:
        return Candidate(profile, False)
    truth = profile.indices(classes) if classes else profile.sides
    strays = truth[profile.indices(profile.classes or profile.names) >= 0] < 0
    most_strays = len(strays) * (0.2 if profile.role else 0.02)
    fits = bool((truth >= 0).any() and strays.sum() <= most_strays)
    if scores.width <= 2:
        relation = abs(sample.lean(scores.ranking, truth, output.counts))
        is_cut = sample.cut_side(scores.ranking, truth) is not None
        return Candidate(profile, fits, relation, fits and is_cut)
    values, truth = np.nan_to_num(scores.values[truth >= 0]), truth[truth >= 0]
    chosen, count = values.argmax(axis=1), len(np.unique(truth))
    is_argmax = (values[np.arange(len(truth)), truth] == values.max(axis=1)).all()
    is_renamed = count < len(truth) / 5 and sample.same_partition(chosen, truth)
    is_derived = bool(is_argmax or is_renamed) and count > 1
    return Candidate(profile, fits, sample.above_chance(chosen, truth), is_derived)


def find_truth(output: Output, pool: Sequence[Profile]) -> tuple[Profile, list[str]]:
    """`pool` holds the free columns of classes."""
    found = [measured(p, output) for p in pool if not _marks_errors(p, output)]
    supported = [c for c in found if c.is_plainly_named or (c.is_named and c.fits) or c.is_likely]
    if not supported and len(found) == len(pool) == 1 and not pool[0].is_id:
        supported = [c for c in found if not c.is_derived or len(c.profile.rows) < ENOUGH_ROWS]
    header = output.scores.title
    best = max(supported, key=lambda c: (c.rank(header), _spells(c, output)), default=None)
    if best is None or NAMES.index(best.profile.role) < NAMES.index(None):
        raise _no_truth(output, pool, found)
    others = [c for c in found if c.fits and not sample.is_recoding(c.profile, best.profile)]
    if rivals := [c for c in others if _is_rival(c, best, output)]:
        names = [c.profile.name for c in (best, *rivals)]
        cause = f"{len(names)} columns could each be the true label: {listed(names)}."
        raise which_column(cause, "label")
    notes = own_output_doubts(best, output)
    note = f'"{best.profile.name}" was taken as the true label'
    others = [c for c in others if c in supported and c.profile.role != "correct"]
    if passed := [c.profile.name for c in others if c.profile.role != "bookkeeping"]:
        notes.append(f"{note}, not {listed(passed)}.")
    elif not best.is_named and not notes:
        notes.append(f"{note}, going by its values.")
    return best.profile, notes


def truth_like(
    output: Output, pool: Sequence[Profile], stored: Sequence[Profile], is_optional: bool
) -> tuple[Profile | None, list[str]]:
    """For a later file. Where labels are optional, no feature may pass for them."""
    if stored:
        alone = output if output.is_confidence else replace(output, predicted=None)
        return stored[0], own_output_doubts(measured(stored[0], output), alone)
    if not is_optional:
        return find_truth(output, pool)
    named = [measured(p, output) for p in pool if p.role in ("truth", "label", "correct")]
    named = [c for c in named if c.profile.classes and not _marks_errors(c.profile, output)]
    if plain := [c.profile for c in named if words.is_plain(c.profile.name)]:
        return find_truth(output, plain)
    for name in (c.profile.name for c in named if c.is_likely):
        cause = f'"{name}" may hold the true labels, but the fit did not use it.'
        answers = Setting("label", name), Setting("label", "")
        raise CalibrationError(cause, "If it does, set {}; if not, {}.", *answers)
    return None, []


def require_best_fit(
    output: Output, label: Profile, rivals: Sequence[ScoreSet], pool: Sequence[Profile]
) -> None:
    """Ask where names have chosen columns that show no relation, while other columns do."""
    scores, cut, chosen = output.scores, output.predicted, measured(label, output)
    relation, pool = chosen.relation, pool if _is_refuted(chosen, output) else [label]
    is_guess = scores.width == 1 and scores.support <= Support.RANGE and not output.is_confidence
    if is_guess and cut and len(cut.classes) > 1 and not measured(cut, output).is_derived:
        raise CalibrationError(
            f'No scores were found: "{scores.title}" does not give the hard predictions in '
            f'"{cut.name}".',
            "Save the model's probabilities or logits, or name their column with {}.",
            "scores",
        )
    for other, truth in product(rivals[:30] if relation < sample.RELATED else (), pool[:30]):
        found = measured(truth, Output(other, counts=output.counts))
        # Two features may go together too, so something else must speak for one of the two.
        is_backed = found.is_likely and (found.is_named or other.support > Support.NONE)
        is_truth = found.fits if truth is label else is_backed
        if not is_truth or not sample.outweighs(found.relation, relation):
            continue
        if other is scores and truth is label and cut:
            raise CalibrationError(
                f'"{cut.name}" looks like the predicted class, but only the score goes with the '
                f'labels in "{label.name}".',
                "If the score is the probability of one class, set {}.",
                Setting("predicted", ""),
            )
        raise which_column(
            f'"{scores.title}" and "{label.name}" look like the score and the true label, but '
            f'show no relation, while "{other.title}" goes with "{truth.name}".',
            *("scores", "label"),
        )


def _spells(candidate: Candidate, output: Output) -> tuple[bool, bool]:
    """Between two codings of one truth: that of the score headers, or else a usual one."""
    profile, keys = candidate.profile, output.scores.keys
    return any(name in key for name in profile.names[:3] for key in keys), profile.is_flag


def _is_rival(other: Candidate, best: Candidate, output: Output) -> bool:
    """A name settles the choice only where the values do not speak against it."""
    if other.rank(output.scores.title) == best.rank(output.scores.title):
        # Beside an overwhelming relation, a doubtful one is chance.
        bar = np.clip(best.relation / 10, sample.PERHAPS_RELATED, sample.RELATED)
        return bool(other.is_named or other.relation > min(bar, _least_relation(output)))
    if best.is_derived and best.profile.role != "truth":
        return other.is_likely
    is_free = other.is_likely and other.profile.role != "predicted"
    return is_free and _is_refuted(best, output) and sample.outweighs(other.relation, best.relation)


def _least_relation(output: Output) -> float:
    """What true labels would show even of a weak model. On few rows that is nothing."""
    if output.scores.width > 2 or output.is_confidence:
        return np.inf
    shares = output.scores.chance[~np.isnan(output.scores.chance)]
    mean = shares.sum() / max(len(shares), 1)
    if_calibrated = np.sqrt(((shares - mean) ** 2).sum() / max(mean * (1 - mean), 1e-9))
    return float(if_calibrated - sample.RELATED) / 2


def _is_refuted(label: Candidate, output: Output) -> bool:
    """A plain name stands unless there are enough rows to speak against it."""
    is_plain = label.is_named and label.fits and words.is_plain(label.profile.name)
    return not is_plain or label.relation < _least_relation(output)


def own_output_doubts(best: Candidate, output: Output) -> list[str]:
    """Ask about a column that may be the model's prediction; on few rows, just say so."""
    scores, name = output.scores, best.profile.name
    if best.profile.role in ("truth", "correct"):
        return []
    shares = scores.probabilities
    errors = np.minimum(shares, 1 - shares) if shares.ndim == 1 else 1 - shares.max(axis=1)
    has_rows = len(shares) >= ENOUGH_ROWS and output.counts is None
    cause = f'"{name}" follows from the scores in every row'
    if has_rows and not output.predicted and never_below_half(scores):
        cause = f'"{scores.title}" is never below 0.5, as a confidence in "{name}" would be'
    elif not best.is_derived:
        return []
    elif output.predicted or np.nansum(errors) < MANY_ERRORS:
        return [f"{cause}. Check that it holds the true labels, not the model's own predictions."]
    raise NoLabelsError(
        f'{cause}, so "{name}" looks like the model\'s own output, not the true labels.',
        "Add the true labels, or give a {}. If it is the truth after all, name it with {}.",
        "labels_file",
        "label",
    )


def is_correctness(profile: Profile) -> bool:
    return profile.role == "correct" and profile.is_flag


def _marks_errors(profile: Profile, output: Output) -> bool:
    """Whether "correct" says if the prediction was right. OpenML calls its true labels so."""
    scores = output.scores
    is_alone = output.is_confidence or (scores.width == 1 and not output.predicted)
    if is_alone or not is_correctness(profile):
        return False
    if scores.width > 2:
        return True
    share, flag = scores.chance, profile.indices(pair_of(profile.classes) or ())
    readings = share, 1 - share, np.maximum(share, 1 - share)
    return bool(np.argmin([np.nansum((reading - flag) ** 2) for reading in readings]) == 2)


def _no_truth(output: Output, pool: Sequence[Profile], found: list[Candidate]) -> NoLabelsError:
    own = [c.profile for c in found if c.is_derived or c.profile.role == "predicted"]
    own += [output.predicted] if output.predicted else []
    free = {c.profile: c.is_likely for c in found if c.fits and c.profile not in own}
    remarks = {
        "is the model's own output": own,
        "only says whether the prediction was right": list(filter(is_correctness, pool)),
        "has no clear relation to the scores": [p for p in free if not free[p]],
        "goes with the scores, but is not named as labels are": [p for p in free if free[p]],
    }
    causes = [f"; {listed(p.name for p in of)} {text}" for text, of in remarks.items() if of]
    return no_labels("".join(causes))


def no_labels(causes: str = "") -> NoLabelsError:
    fix = "Add a column of true labels, name it with {}, or give a {}."
    return NoLabelsError(f"The file has no true labels{causes}.", fix, "label", "labels_file")
