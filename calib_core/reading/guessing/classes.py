"""Decide which class each score belongs to, and which class is the positive one."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...data import class_name, in_natural_order, numbered
from ...util import Array, CalibrationError, listed
from .. import cells
from ..spelling import (
    class_in_header,
    equivalent_classes,
    pair_of,
    real_classes,
    same_classes,
    tags_of,
)
from . import evidence
from .candidates import Scores
from .sample import Profile

Named = tuple[tuple[str, ...], list[str]]  # classes, and notes on how they were found


def classes_of(scores: Scores, label: Profile | None, predicted: Profile | None = None) -> Named:
    """The class of each score in a row, spelled as the labels spell it."""
    seen = label.names if label else ()
    tags = tags_of(scores.keys, seen) if scores.keys else ()
    if label is None or not seen:
        return tags or numbered(scores.width), []
    real = real_classes(seen)
    if tags and set(real) <= set(tags):
        return tags, []
    if len(tags) == 2 and len(paired := equivalent_classes(tags, real)) == 2 == len(
        pair_of(real) or ()
    ):
        return tuple(paired[tag] for tag in tags), []
    is_numbered = all(tag.isdecimal() for tag in tags)
    in_order = _in_order(label, scores.width)
    if set(tags) & set(seen) and not (is_numbered and in_order):
        return tags, []  # a label with no score is refused later, with its line
    if predicted and (shown := _shown_by(predicted, scores, real)):
        return shown, []
    if in_order is None:
        return _with_strays(label, scores), []
    places = np.argsort(np.argsort([float(t) for t in tags])) if tags and is_numbered else None
    classes = in_order if places is None else tuple(in_order[place] for place in places)
    if classes == numbered(scores.width) and is_numbered:
        return classes, []
    if pair_of(classes) and is_numbered:
        return classes, []
    sources = f" to {listed(scores.keys)}" if scores.keys else ""
    return classes, [
        f"The labels {listed(classes)} were matched{sources or ' to the scores'} in this order."
    ]


def _in_order(label: Profile, count: int) -> tuple[str, ...] | None:
    """The classes in the order that libraries give their scores, if the labels allow one."""
    real, declared = label.classes, label.column.categories.declared
    if len(declared) == count:
        return tuple(sorted(declared, key=declared.__getitem__))
    if count == 2 and (pair := pair_of([name for name in real if name != "0.5"])):
        return pair
    for first in (0, 1):
        if real and set(real) <= set(numbered(count, first)):
            return numbered(count, first)
    fitting = [names for names in (real, label.names) if len(names) == count]
    return in_natural_order(fitting[0]) if fitting else None


def _with_strays(label: Profile, scores: Scores) -> tuple[str, ...]:
    """Where a few rows hold a label too many, the usual classes; those rows are refused later."""
    usual = in_natural_order(label.commonest[: scores.width])
    for classes in (numbered(scores.width), usual):
        within = label.indices(dict.fromkeys(classes, 0)) >= 0
        if len(classes) == scores.width and within.mean() > 0.9:
            return classes
    raise CalibrationError(
        f'The scores in "{scores.title}" are for {scores.width:,} classes, but "{label.name}" '
        f"holds {len(label.names):,}: {listed(in_natural_order(label.names))}. Name the true "
        "labels with --label, or head each score column with its class."
    )


def _shown_by(predicted: Profile, scores: Scores, real: Sequence[str]) -> tuple[str, ...] | None:
    """The class at each position, as the model's own hard predictions give it away."""
    kept = (predicted.codes >= 0) & ~np.isnan(scores.values).any(axis=1)
    values = scores.values[kept]
    clear = (values == values.max(axis=1, keepdims=True)).sum(axis=1) == 1
    pairs = set(zip(values.argmax(axis=1)[clear], predicted.codes[kept][clear], strict=True))
    classes = tuple(predicted.names[code] for _, code in sorted(pairs))
    one_to_one = len(pairs) == len(dict(pairs)) == len(set(classes)) == scores.width
    return classes if one_to_one and set(real) <= set(classes) else None


def order_doubts(scores: Scores, label: Profile, classes: tuple[str, ...]) -> list[str]:
    """Check classes that were matched by position against the labels."""
    count = scores.width
    truth = label.indices({name: index for index, name in enumerate(classes)})
    chosen = np.nan_to_num(scores.values).argmax(axis=1)[truth >= 0]
    if (
        count == 2
        or len(chosen) < 5 * count
        or set(classes) & set(tags_of(scores.keys or ["-"], classes)) - set(numbered(count + 1))
    ):
        return []
    confusion = np.zeros((count, count))
    np.add.at(confusion, (chosen, truth[truth >= 0]), 1 / len(chosen))
    places, better = linear_sum_assignment(confusion, maximize=True)
    now, then = np.trace(confusion), confusion[places, better].sum()
    if then - now < max(0.15, 1.2 * np.sqrt(count / len(chosen))):
        return []
    doubt = (
        f"Accuracy is {now:.0%} with the scores in the order {listed(classes)}, but {then:.0%} in "
        f"the order {listed(classes[index] for index in better)}."
    )
    if all(name.isdecimal() for name in classes) and all(map(_is_numbered, scores.keys)):
        return [f"{doubt} Check that labels and scores number the classes alike."]
    raise CalibrationError(
        f"The file does not say which score belongs to which class. {doubt} Head each score column "
        "with its class, or list the columns in the first order with --scores."
    )


def _is_numbered(key: str) -> bool:
    return any(character.isdecimal() for character in key)


def ordered_pair(names: Sequence[str], positive: str | None) -> Named:
    """Two classes that each have a score, as (negative, positive)."""
    if positive is not None:
        return _with_positive(names, positive), []
    if pair := pair_of(names):
        return pair, []
    first, second = in_natural_order(names)
    return (first, second), [_guessed(second, first)]


def pair_for_one_score(
    scores: Scores,
    label: Profile | None,
    predicted: Profile | None,
    positive: str | None,
    weights: Array | None,
) -> Named:
    """(negative, positive) for a score that is the probability of one of the labels' classes."""
    source = label or predicted
    names = _two_classes(source) if source else ["0", "1"]
    names = list(pair_of(names) or names)
    if positive is not None:
        if label and len(set(label.classes) - {"0.5", label.name}) > 2:
            chosen = _with_positive(label.classes, positive)[-1]
            return (f"not {chosen}", chosen), [f'"{chosen}" was set against all other labels.']
        if source is None or len(names) == 1:
            return _completed(names if source else [], class_name(positive)), []
        return _with_positive(names, positive), []
    header = scores.names[0]
    if named := class_in_header(header, names):
        pair = _completed(names, named)
        expected = pair_of(names) in (None, pair)
        return pair, [] if expected else [f'"{header}" was read as the probability of "{pair[1]}".']
    if len(names) == 1:
        raise CalibrationError(
            f'Every label is "{names[0]}". Say which class "{header}" is the probability of with '
            "--positive."
        )
    usual = pair_of(names) or in_natural_order(names)
    sides = {name: side for side, name in enumerate(usual)}
    if predicted:
        spelled = equivalent_classes(predicted.names, usual)
        high = evidence.cut_side(
            scores.ranking, predicted.indices({n: sides.get(c, -1) for n, c in spelled.items()})
        )
        if high is not None:
            pair = usual if high else usual[::-1]
            note = f'"{header}" is the probability of "{pair[1]}", going by "{predicted.name}".'
            return pair, [] if pair == pair_of(names) else [note]
    if pair_of(names):
        return usual, []
    if label and evidence.lean(scores.ranking, label.indices(sides), weights) < -2:
        usual = usual[::-1]
    return usual, [_guessed(usual[1], usual[0])]


def _two_classes(source: Profile) -> list[str]:
    """A word such as "None" is a class only where a second class is lacking."""
    real = [name for name in real_classes(source.commonest) if name != "0.5"]
    names = real if pair_of(real) else list(dict.fromkeys(real + source.commonest))
    return names[:2] or ["0", "1"]


def _completed(names: Sequence[str], positive: str) -> tuple[str, ...]:
    """The pair with this positive class, even if no row has the other one."""
    others = [name for name in names or pair_of([positive]) or () if name != positive]
    return (others[0] if others else f"not {positive}", positive)


def _with_positive(names: Sequence[str], positive: str) -> tuple[str, ...]:
    wanted = cells.class_text(class_name(positive))
    found = same_classes([wanted], names).get(wanted)
    if found is None:
        raise CalibrationError(
            f'There is no class "{positive}". For --positive, choose from {listed(names)}.'
        )
    return (*(name for name in names if name != found), found)


def _guessed(positive: str, negative: str) -> str:
    return f'"{positive}" was taken as the positive class, not "{negative}".'
