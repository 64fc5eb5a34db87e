"""Signs that labels and scores do not belong together, as notes."""

from collections.abc import Sequence

import numpy as np

from ..util import Array, counted, listed, sum_blocks

CLEAR_SIGN = 2.33  # standard errors: one time in a hundred by chance
ENOUGH_ROWS = 20
FEW_ROWS = 10

AT_CHANCE = (
    "Accuracy is at chance: the scores say next to nothing about the labels. Check that both "
    "come from the same rows, in the same order, with the classes in the same order."
)
FLIPPED = (
    "The labels may be flipped: higher scores go with the negative class, which is worse than "
    "chance. Check which class is the positive one."
)


def about_scores(probability: Array, positive: Array, counts: Array | None) -> list[str]:
    """Test the correlation of binary scores with their labels."""
    rows = len(positive) if counts is None else counts.sum()
    if rows < ENOUGH_ROWS:
        return []

    def block(part: slice) -> Array:
        p, truth = probability[part] - probability[0], positive[part]  # equal scores give 0
        terms = p, p * p, truth, p * truth
        return np.array([(term if counts is None else term * counts[part]).sum() for term in terms])

    mean, square, rate, product = sum_blocks(block, len(positive)) / rows
    spread = (square - mean**2) * rate * (1 - rate)
    if spread < 1e-30:
        return []
    sign = (product - mean * rate) * np.sqrt(rows / spread)
    return [FLIPPED] if sign < -CLEAR_SIGN else [AT_CHANCE] if sign < CLEAR_SIGN else []


def about_predicted(predicted: Array, labels: Array, counts: Array | None) -> list[str]:
    """Test accuracy against that of the same predictions in random order."""
    rows = len(labels) if counts is None else counts.sum()
    size = int(max(predicted.max(), labels.max())) + 1
    chance = (np.bincount(predicted, counts, size) / rows) @ (
        np.bincount(labels, counts, size) / rows
    )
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
