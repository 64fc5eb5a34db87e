"""Put the guesses together into a layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import Kind, Origin, numbered
from ...util import CalibrationError, listed
from .. import words
from ..column import Column
from ..layout import Hints, Layout, scale_named
from ..spelling import equivalent_classes, pair_of, real_classes, tags_of
from ..table import Table
from . import classes, lookalikes, one_hot
from .candidates import UNNAMED, Scores
from .predicted import ENOUGH_ROWS, cuts, find_predicted, is_confidence, mirrors, never_below_half
from .sample import Profile, profiles_of
from .scores import find_scores, given_scores
from .truth import Clues, NoTruthError, find_truth, is_correctness


def infer(table: Table, hints: Hints, labels: Sequence[Column], need_labels: bool) -> Layout:
    """`labels` are the columns of a labels file, aligned with the table; else it is empty."""
    everything = profiles_of([*table.columns.values(), *labels], table.rows)
    profiles, outside = everything[: len(table.columns)], everything[len(table.columns) :]
    by_column = {profile.column: profile for profile in everything}

    def given(name: str | None, flag: str) -> Profile | None:
        return by_column[table.require(name, flag)] if name else None

    label = None if outside else given(str(hints.label or ""), "label")
    label = outside[0] if len(outside) == 1 else label
    predicted, count = given(hints.predicted, "predicted"), given(hints.count, "count")
    members = tuple(by_column[table.require(name, "scores")] for name in hints.scores or ())
    _require_distinct([*members, *filter(None, (label, predicted, count))])

    free = [p for p in profiles if p not in (label, predicted, count)]
    lower_ranks = set(lookalikes.runners_up(free))
    free = [profile for profile in free if profile not in lower_ranks]
    scale = scale_named(hints.scale)
    if members:
        scores = given_scores(members, scale)
    else:
        scores = find_scores(free, _vocabularies([label] if label else outside or free), scale)
    taken = set(scores.members)
    free = [profile for profile in free if profile not in taken]
    notes = list(scores.notes)
    if hints.count is None:
        count, said = find_count(free)
        notes += said
    discrete = [profile for profile in free if profile.is_discrete and profile is not count]
    if not members:
        lookalikes.refuse_a_row_a_class(scores, discrete + ([label] if label else []))
    clues = _clues(scores, discrete + outside, label, predicted, count, hints)
    if not members:
        _require_relation(clues)
    hot: tuple[Profile, ...] = ()
    if label is None:
        try:
            pool = [p for p in outside or discrete if p.is_discrete and p is not clues.predicted]
            scores, label, hot, said = _label(clues, pool)
            notes += said
        except NoTruthError:
            if need_labels or outside:
                raise
    layout = _layout(replace(clues, scores=scores), label, hints.positive)
    origin = replace(
        layout.origin,
        label=label.name if label and not hot else None,
        count=count.name if count else None,
    )
    return replace(
        layout,
        origin=origin,
        label=label.column if label else None,
        one_hot=tuple(profile.name for profile in hot),
        notes=(*notes, *layout.notes),
    )


def _require_relation(clues: Clues) -> None:
    """Beside hard predictions, a column with no telling name is the score only if it gives them."""
    scores, predicted = clues.scores, clues.predicted
    if predicted is None or scores.width > 1 or scores.rank > UNNAMED or cuts(predicted, scores):
        return
    if not clues.is_confidence and len(predicted.classes) > 1:
        raise CalibrationError(
            f'No scores were found: "{scores.title}" does not give the hard predictions in '
            f'"{predicted.name}". Save the model\'s probabilities or logits, or if it is the score '
            "all the same, name it with --scores."
        )


def _require_distinct(chosen: Sequence[Profile]) -> None:
    seen: set[Profile] = set()
    for profile in chosen:
        if profile in seen:
            raise CalibrationError(f'Column "{profile.name}" is named twice. Give it one role.')
        seen.add(profile)


def _vocabularies(profiles: Sequence[Profile]) -> list[tuple[str, ...]]:
    """The classes in the columns that might be labels, those with a telling name if any."""
    discrete = [p for p in profiles if p.is_discrete and p.role != "bookkeeping"]
    named = [profile for profile in discrete if profile.role and words.is_plain(profile.name)]
    unnamed = [profile for profile in discrete if not profile.is_id]
    return list(dict.fromkeys(profile.names for profile in (named or unnamed)[:30]))


def find_count(free: Sequence[Profile]) -> tuple[Profile | None, list[str]]:
    """A column called "count" counts rows in a summary; among features or ids it is one more."""
    named = [p for p in free if words.says_count(p.name) and len(p.known) and not p.is_vector]
    unused = [p for p in free if words.says_weight(p.name)]
    if len(named) == 1:
        count, others = named[0], [p for p in free if p is not named[0]]
        is_index = len(count.known) > 4 and (np.diff(count.known) == 1).all()
        has_features = any(
            p.is_fractional or (p.is_id and p is not free[0]) or words.words(p.name)[-1:] == ("id",)
            for p in others
        )
        if not is_index and not has_features and (count.name.lower() != "n" or len(others) < 4):
            return count, [f'Each row counts as many times as "{count.name}" says.']
        unused += [] if is_index else named
    else:
        unused += named
    if not unused:
        return None, []
    return None, [
        f"{listed(p.name for p in unused)} was not used: every row counts once. If it is a number "
        "of rows, name it with --count."
    ]


def _clues(
    scores: Scores,
    discrete: list[Profile],
    label: Profile | None,
    predicted: Profile | None,
    count: Profile | None,
    hints: Hints,
) -> Clues:
    if hints.predicted is None:
        predicted = find_predicted(scores, discrete, label)
    truths = [label] if label else [p for p in discrete if p.role in ("truth", "label")]
    has_many = bool(truths) and all(len(truth.classes) > 2 for truth in truths)
    confident = bool(
        predicted and is_confidence(scores, predicted, bool(hints.predicted), has_many)
    )
    weights = np.nan_to_num(count.part.counts()).clip(0, 1e18) if count else None
    return Clues(scores, predicted, confident, weights)


def _label(
    clues: Clues, pool: list[Profile]
) -> tuple[Scores, Profile, tuple[Profile, ...], list[str]]:
    scores = clues.scores
    hot = one_hot.find_one_hot(scores, pool)
    is_outranked = any(
        p.role in ("truth", "label") and words.is_plain(p.name) for p in set(pool) - set(hot)
    )
    if not hot or is_outranked:
        label, notes = find_truth(clues, pool)
        return scores, label, (), notes
    tags = tags_of(scores.keys) if scores.keys else numbered(scores.width)
    if len(scores.members) == 2 and not pair_of(tags):
        # Two sides of one game: the first side's score and outcome say it all.
        return Scores(scores.members[:1], scores.scale), hot[0], (), []
    note = f"The true labels were read from the one-hot columns {listed(p.name for p in hot)}."
    return scores, one_hot.as_label(hot, tags), hot, [note]


def _layout(clues: Clues, label: Profile | None, positive: str | None) -> Layout:
    scores, predicted = clues.scores, clues.predicted
    assert scores.scale is not None
    if clues.is_confidence and predicted and not (label and is_correctness(label)):
        return _confidence_layout(scores, predicted, label, positive)
    if scores.width == 1:
        cut = None if clues.is_confidence else predicted
        pair, notes = classes.pair_for_one_score(scores, label, cut, positive, clues.weights)
        is_doubtful = (
            label and not is_correctness(label) and not predicted and never_below_half(scores)
        )
        if is_doubtful and len(scores.values) >= ENOUGH_ROWS:
            notes.append(
                f'"{scores.title}" is never below 0.5. It was read as the probability of '
                f'"{pair[1]}"; if it is the confidence in a predicted class, add that class.'
            )
        return Layout(
            Origin("columns", scores.names), "binary", scores.scale, pair, notes=(*notes,)
        )
    in_file, notes = classes.classes_of(scores, label, predicted)
    ordered = in_file
    if scores.width == 2:
        ordered, said = classes.ordered_pair(in_file, positive)
        notes += said
    elif positive is not None:
        raise _only_for_two(scores.width)
    elif all(name.isdecimal() for name in in_file):
        ordered = tuple(sorted(in_file, key=float))
    if label:
        notes += classes.order_doubts(scores, label, in_file)
    kind: Kind = "binary" if scores.width == 2 else "multiclass"
    return Layout(origin_of(scores, in_file, ordered), kind, scores.scale, ordered, notes=(*notes,))


def origin_of(scores: Scores, in_file: Sequence[str], ordered: Sequence[str]) -> Origin:
    """`in_file` has the class of each score as the file orders them."""
    column = scores.members[0].column
    if len(scores.members) == 1 and not column.is_named:
        return Origin("vector", scores.names, tuple(in_file))
    key_of = dict(zip(in_file, column.keys if column.is_named else scores.names, strict=True))
    keys = tuple(key_of[name] for name in ordered)
    return Origin("named", scores.names, keys) if column.is_named else Origin("columns", keys)


def _confidence_layout(
    scores: Scores, predicted: Profile, label: Profile | None, positive: str | None
) -> Layout:
    assert scores.scale is not None
    origin = Origin("confidence", scores.names, predicted=predicted.name)
    spelled = equivalent_classes(predicted.names, label.names) if label else {}
    names = {spelled.get(name, name) for name in _scored(predicted, scores)}
    names |= set(real_classes(_scored(label, scores)) if label else ())
    pair = pair_of(sorted(names)) or sorted(names)
    if len(pair) == 2 and mirrors(scores, predicted):
        ordered, notes = classes.ordered_pair(pair, positive)
        return Layout(origin, "binary", scores.scale, ordered, notes=tuple(notes))
    if positive is not None:
        raise _only_for_two(len(pair))
    return Layout(origin, "top-label", scores.scale, ())


def _scored(profile: Profile, scores: Scores) -> Sequence[str]:
    """Its names on rows with a score: a row of units or totals must not add a third class."""
    if not 2 < len(profile.names) <= 5:
        return profile.names
    codes = profile.column.categories.codes[~np.isnan(scores.members[0].column.numbers())]
    return [profile.names[code] for code in np.unique(codes[codes >= 0])]


def _only_for_two(count: int) -> CalibrationError:
    return CalibrationError(
        f"A positive class is for binary data, but these predictions have {count:,} classes or "
        "more. Leave out --positive."
    )
