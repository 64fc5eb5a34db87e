"""Prediction sets: every class whose calibrated probability reaches a cut.

Coverage is the recall of the true class, so it has the same exact test. These are the sets of
Sadinle, Lei and Wasserman (2019), with the cut of a tolerance bound (Vovk 2012).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Predictions, View, require_labels, row_summary
from ..util import Array, fill_blocks
from .chooser import RuleChooser
from .cuts import Confusion, with_figures
from .per_part import rules_against_the_rest
from .rule import ThresholdChoice


def true_class_view(data: Predictions) -> View:
    """The probability that each row gives to its true class. Every row counts as a positive."""
    design = data.design
    return View(
        row_summary(data).of_truth.copy(),
        np.ones(design.size, bool),
        design.counts,
        weights=design.weights,
        groups=design.groups,
    )


def coverage_rule(chooser: RuleChooser, target: float) -> ThresholdChoice:
    """One cut for every class. Its figures count each class of each row as a case of its own."""
    data = chooser.data
    view = true_class_view(data)
    rule = chooser.choose(chooser.search_in(view), target, None)
    if rule.value is None:
        return rule

    def set_sizes(rows: slice) -> Array:
        return np.count_nonzero(data.model_output.block(rows) >= rule.cut, axis=1)

    sizes = fill_blocks(np.empty(data.design.size), set_sizes, len(data.classes))
    is_covered = view.probability >= rule.cut

    def confusion(row_sizes: Array | None) -> Confusion:
        each = 1 if row_sizes is None else row_sizes
        hits, selected = float((is_covered * each).sum()), float((sizes * each).sum())
        return Confusion.from_totals(hits, selected, data.rows, data.rows * len(data.classes))

    return with_figures(rule, confusion(data.counts), confusion(data.design.row_weights))


def coverage_rules_per_class(chooser: RuleChooser) -> list[ThresholdChoice]:
    """A recall for each class. One without rows here takes the cut of all rows, as an estimate."""
    data = chooser.data
    overall = replace(chooser.search_in(true_class_view(data)), risk=None)
    is_present = np.bincount(require_labels(data), minlength=len(data.classes)) > 0

    rules = []
    for rule, has_rows in zip(rules_against_the_rest(chooser), is_present, strict=True):
        position = None if has_rows else overall.find(rule.target)
        if position is None:
            rules.append(rule)
        else:
            value = chooser.value_below(float(overall.cuts.scores[position]), overall.view)
            rules.append(chooser.finished(replace(rule, value=value)))
    return rules


def size_shares(sets: Array, data: Predictions) -> pd.DataFrame:
    """Each `size` of set that occurs, with its weighted `share` of the rows."""
    shares = np.bincount(sets.sum(axis=1), data.design.row_weights) / data.rows
    sizes = np.flatnonzero(shares)
    return pd.DataFrame({"size": sizes, "share": shares[sizes]})


def class_coverage(sets: Array, data: Predictions) -> pd.DataFrame:
    """Each `class` that has `rows`, with the `coverage` of those; the least covered first."""
    labels, weights = require_labels(data), data.design.row_weights
    is_covered = sets[np.arange(len(labels)), labels]
    covered = np.bincount(labels, is_covered if weights is None else is_covered * weights)
    rows = np.bincount(labels, data.counts).astype(np.int64)
    present = np.flatnonzero(rows)
    table = pd.DataFrame(
        {
            "class": [data.classes[index] for index in present],
            "coverage": covered[present] / np.bincount(labels, weights)[present],
            "rows": rows[present],
        }
    )
    return table.sort_values("coverage", kind="stable", ignore_index=True)
