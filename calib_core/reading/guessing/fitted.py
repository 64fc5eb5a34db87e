"""What an earlier fit says about a later file: its scale and classes are never guessed again."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ...data import Kind, Origin, Scale, numbered
from ...util import CalibrationError, Setting, counted, listed
from .. import words
from ..layout import mismatch
from ..questions import which_column
from ..spelling import class_in_header, equivalent_classes, tags_of
from ..table import is_unnamed
from . import sets
from .candidates import ScoreSet, Support, shared_header
from .classes import Named, by_number
from .sample import ENOUGH_ROWS


class Fitted(Protocol):
    """Earlier Scores, or a Calibrator."""

    @property
    def origin(self) -> Origin: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def scale(self) -> Scale: ...
    @property
    def classes(self) -> tuple[str, ...]: ...


def require_stand_in(scores: ScoreSet, like: Fitted) -> None:
    """A column takes the place of the fit's only if its header says that it holds such scores."""
    word = words.score_word(shared_header(scores.members))
    is_named = scores.support == Support.FULL or (word and words.is_plain(scores.title))
    if not (is_named or scores.width > 1 or is_unnamed(scores.title)):
        cause = f'Nothing says that "{scores.title}" holds this model\'s scores.'
        raise which_column(cause, "scores")


def scale_like(scores: ScoreSet, like: Fitted, given: Scale | None) -> Scale:
    """Percentages can stand in for probabilities, if the user says so. Logits cannot."""
    if given and (given == "logit") == (like.scale == "logit"):
        return given
    known = scores.values[~np.isnan(scores.values)]
    far = np.unique(known[np.abs(sets.shares(known, like.scale) - 0.5) > 1])
    is_off = like.scale != "logit" and (
        len(far) > max(3, len(known) / 1000)
        or (len(known) and sets.in_range(known, like.scale) < 0.5)
    )
    is_narrow = (
        like.scale in ("logit", "percent")
        and sets.in_range(known, "probability") == 1
        and "%" not in scores.members[0].part.cell(0)
        and (len(known) >= ENOUGH_ROWS or scores.names != like.origin.scores)
    )
    if not (given or is_off or is_narrow):
        return like.scale
    cause = f"The fit used the {like.scale} scale, but "
    if given:
        raise CalibrationError(f"{cause}these scores are on the {given} scale. Give the same kind.")
    cause += f'"{scores.title}" runs from {known.min():.4g} to {known.max():.4g}'
    other = "probability" if is_narrow else "percent" if known.min() >= 0 else "log-probability"
    if like.scale != "logit" and sets.in_range(known, other) > 0.9:  # type: ignore[arg-type]
        fix = "If it is on another scale, set {}. Otherwise name the right column with {}."
        raise CalibrationError(f"{cause}.", fix, Setting("scale", other), "scores")
    fix = "Give scores of the same kind, name their column with {}, or confirm the {}."
    raise CalibrationError(f"{cause}.", fix, "scores", "scale")


def classes_like(scores: ScoreSet, like: Fitted) -> Named:
    """The class of each score in a row: by name, or failing names by position."""
    classes, stored = like.classes, like.origin
    widths = {"top-label": [1], "binary": [1, 2]}.get(like.kind, [len(classes)])
    if scores.width not in widths and np.isfinite(scores.values).any():
        raise CalibrationError(
            f'The classes do not match: "{scores.title}" has {counted(scores.width, "score")} per '
            f"row, but the fit used {widths[-1]:,}.",
            "Use predictions of the same model, or name the columns with {}.",
            "scores",
        )
    if scores.width == 1:
        _require_positive(scores, like)
        return classes, []
    earlier = stored.order if stored.form == "named" else stored.scores
    if len(earlier) == len(classes) and set(scores.keys or scores.names) == set(earlier):
        return tuple(classes[earlier.index(key)] for key in scores.keys or scores.names), []
    tags = tags_of(scores.keys, classes) if scores.keys else ()
    spelled = equivalent_classes(tags, classes)
    if set(spelled.values()) == set(classes):
        return tuple(spelled[tag] for tag in tags), []
    if len(earlier) == len(classes) and set(tags) == set(earlier_tags := tags_of(earlier, tags)):
        return tuple(classes[earlier_tags.index(tag)] for tag in tags), []
    if stored.form == "vector" and scores.names == stored.scores:
        return stored.order, []
    if not all(map(str.isdecimal, tags)) and (stored.scores or classes != numbered(len(classes))):
        raise mismatch(classes, tags)
    order = by_number(stored.order if stored.form == "vector" else classes, tags)
    return order, [f"The scores were taken to be in the order {listed(order)}."]


def _require_positive(scores: ScoreSet, like: Fitted) -> None:
    pair: Sequence[str] = like.classes
    if like.kind != "binary" or scores.names == like.origin.scores:
        return
    if class_in_header(scores.title, pair) == pair[0] or like.origin.scores[:-1] == scores.names:
        raise CalibrationError(
            f'"{scores.title}" is the score of "{pair[0]}", but the fit used that of "{pair[1]}". '
            "Give the score of that class, or both."
        )
