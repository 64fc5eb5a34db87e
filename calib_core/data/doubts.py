"""Signs that labels and scores do not belong together, as notes."""

from collections.abc import Sequence

import numpy as np

from ..util import Array, counted, listed, row_blocks
from .plain_scores import mid_ranks

CLEAR_SIGN = 2.33  # standard errors: one time in a hundred by chance
ENOUGH_ROWS = 20
FEW_ROWS = 10
TESTED_ROWS = 10_000

AT_CHANCE = (
    "The model does as it would at chance: its scores say next to nothing about the labels. Check "
    "that both come from the same rows, in the same order, with the classes in the same order."
)
FLIPPED = (
    "The labels may be flipped: higher scores go with the negative class, which is worse than "
    "chance. Check which class is the positive one."
)


def about_scores(scores: Array, is_positive: Array, counts: Array | None) -> list[str]:
    """Test the correlation of the labels with the ranks of scores that rise with them."""
    rows = len(scores) if counts is None else counts.sum()
    if rows < ENOUGH_ROWS:
        return []
    if counts is None and rows > TESTED_ROWS:
        kept = some_of_each_outcome(is_positive)
        scores, is_positive, rows = scores[kept], is_positive[kept], len(kept)
    covariance = np.cov(mid_ranks(scores), is_positive, aweights=counts, bias=True)
    variances = covariance[0, 0] * covariance[1, 1]
    if variances < 1e-20:
        return []
    standard_errors = covariance[0, 1] * np.sqrt(rows / variances)
    if standard_errors < -CLEAR_SIGN:
        return [FLIPPED]
    return [AT_CHANCE] if standard_errors < CLEAR_SIGN else []


def some_of_each_outcome(is_positive: Array) -> Array:
    """The positions of enough rows to test. Each outcome is thinned apart, as one may be rare."""
    kept = []
    for side in (is_positive != 0, is_positive == 0):
        stride = np.count_nonzero(side) // TESTED_ROWS + 1
        kept += [
            rows.start + np.flatnonzero(side[rows])[::stride] for rows in row_blocks(len(side))
        ]
    return np.concatenate(kept)


def accuracy_by_chance(predicted: Array, labels: Array, row_weights: Array | None) -> float:
    """The accuracy of the same predictions in random order."""
    size = int(max(predicted.max(), labels.max())) + 1
    as_predicted = np.bincount(predicted, row_weights, size)
    as_labelled = np.bincount(labels, row_weights, size)
    return float((as_predicted / as_predicted.sum()) @ (as_labelled / as_labelled.sum()))


def about_predicted(predicted: Array, labels: Array, counts: Array | None) -> list[str]:
    """Test accuracy against that of the same predictions in random order."""
    rows = len(labels) if counts is None else counts.sum()
    chance = accuracy_by_chance(predicted, labels, counts)
    if rows < ENOUGH_ROWS or chance >= 1:
        return []
    gain = np.average(predicted == labels, weights=counts) - chance
    return [AT_CHANCE] if gain <= CLEAR_SIGN * np.sqrt(chance * (1 - chance) / rows) else []


def about_classes(labels: Array, classes: Sequence[str], counts: Array | None) -> list[str]:
    sizes = np.bincount(labels, counts, len(classes))
    notes = []
    for chosen, state in (
        (sizes == 0, "no rows"),
        ((sizes > 0) & (sizes < FEW_ROWS), f"fewer than {FEW_ROWS} rows"),
    ):
        if names := [classes[index] for index in np.flatnonzero(chosen).tolist()]:
            notes.append(
                f"{counted(len(names), 'class')} with {state}: {listed(names)}. "
                "Results for such a class are unreliable."
            )
    return notes


def about_tags(labels: Array, tags: Sequence[str], counts: Array | None) -> list[str]:
    positives = labels.sum(axis=0) if counts is None else counts @ labels
    rare = [tags[index] for index in np.flatnonzero(positives < FEW_ROWS).tolist()]
    note = (
        f"{counted(len(rare), 'tag')} with fewer than {FEW_ROWS} positive rows: {listed(rare)}. "
        "Results for such a tag are unreliable."
    )
    return [note] if rare else []
