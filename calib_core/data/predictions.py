"""Rows with one model's scores: what every computation takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..util import Array, CalibrationError, fill_blocks, listed, percent
from . import building, doubts, plain_scores, scales
from .base_rate import weights_for, weights_like
from .design import SamplingDesign, checked_rows, group_codes
from .origin import Origin
from .scales import Scale
from .scores import Kind, Scores

Owner = TypeVar("Owner")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """A model's scores for some rows, with the true labels where they are known.

    Build one with a `from_...` method or with `read_predictions`. Each `from_...` method can be
    told how the rows were sampled, with one value per row:

    counts
        How many observed rows each row stands for.
    weights
        How much of the population each observed row stands for. They add no sample size.
    groups
        An id, such as a patient's. Rows that share one are not independent.
    times
        A date or a year. If the scores drift, calibrators are fitted on the recent rows.
    """

    design: SamplingDesign
    model_output: Scores
    repairs: tuple[str, ...] = ()

    @classmethod
    def from_probabilities(
        cls,
        probabilities: Any,
        labels: Any = None,
        *,
        classes: Any = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> "Predictions":
        """Take the positive class's probability, or one column per class.

        `classes` names the columns in order; for one column, it is (negative, positive). Without
        it, a fit stops and asks if the scores do far worse than chance.
        """
        built = building.class_scores(probabilities, "probability", labels, classes)
        return _with_rows(built, counts=counts, weights=weights, groups=groups, times=times)

    @classmethod
    def from_logits(
        cls,
        logits: Any,
        labels: Any = None,
        *,
        classes: Any = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> "Predictions":
        """Take the positive class's log-odds, or one logit per class."""
        built = building.class_scores(logits, "logit", labels, classes)
        return _with_rows(built, counts=counts, weights=weights, groups=groups, times=times)

    @classmethod
    def from_top_label(
        cls,
        confidence: Any,
        predicted: Any,
        labels: Any = None,
        *,
        classes: Any = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> "Predictions":
        """Take each row's predicted class and its probability. Two classes give binary data.

        `classes` names every class; for two, it is (negative, positive).
        """
        built = building.top_label_scores(confidence, predicted, labels, classes)
        return _with_rows(built, counts=counts, weights=weights, groups=groups, times=times)

    @classmethod
    def from_multilabel(
        cls,
        probabilities: Any,
        labels: Any = None,
        *,
        classes: Any = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> "Predictions":
        """Take one probability per tag, and a 0 or 1 per tag. A row may have any number of tags."""
        built = building.tag_scores(probabilities, "probability", labels, classes)
        return _with_rows(built, counts=counts, weights=weights, groups=groups, times=times)

    @classmethod
    def from_scores(
        cls,
        scores: Any,
        labels: Any = None,
        *,
        levels: Any = None,
        classes: Any = None,
        counts: Any = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
    ) -> "Predictions":
        """Take one rating, distance or word per row. The labels show which way it runs.

        `levels` lists words from lowest to highest, and `classes` is (negative, positive).

        Examples
        --------
        >>> Predictions.from_scores(["low", "high", "medium"], [0, 1, 1]).scores
        array([0., 2., 1.])
        """
        values, order = plain_scores.score_values(scores, levels)
        output, indices, notes = building.class_scores(values, "score", labels, classes)
        built = replace(output, origin=Origin(levels=order)), indices, notes
        data = _with_rows(built, counts=counts, weights=weights, groups=groups, times=times)
        return with_direction(data)

    @property
    def kind(self) -> Kind:
        """One of "binary", "multiclass", "top-label" and "multilabel"."""
        return self.model_output.kind

    @property
    def scale(self) -> Scale:
        """One of "probability", "logit", "log-probability", "percent" and "score"."""
        return self.model_output.scale

    @property
    def classes(self) -> tuple[str, ...]:
        """In the order of the score columns; for binary data, (negative, positive)."""
        return self.model_output.classes

    @property
    def scores(self) -> Array:
        """The scores on `scale`, after repairs: one per row, or one per class or tag."""
        return scales.on_scale(values_of(self), self.scale)

    @property
    def probabilities(self) -> Array:
        """The scores as float64 probabilities."""
        return self.model_output.probabilities()

    @property
    def rows(self) -> int:
        """The number of observed rows: counts are summed, weights are not."""
        return self.design.observed

    @property
    def labels(self) -> Array | None:
        """Each row's true class, as an index into `classes`; for tags, a boolean per tag."""
        return self.design.labels

    @property
    def counts(self) -> Array | None:
        return self.design.counts

    @property
    def weights(self) -> Array | None:
        return self.design.weights

    @property
    def groups(self) -> Array | None:
        """Each row's group, as a number."""
        return self.design.groups

    @property
    def times(self) -> Array | None:
        return self.design.times

    @property
    def columns(self) -> pd.DataFrame | None:
        """The file's other columns."""
        return self.design.columns

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Every repair that was made, and every doubt about the data."""
        labels, found = self.labels, [*self.repairs, *self.design.doubts]
        if labels is None:
            return tuple(found)
        if self.kind == "multilabel":
            return *found, *doubts.about_tags(labels, self.classes, self.counts)
        if self.kind == "binary" or self.scale == "score":
            oriented = self.model_output.direction * self.model_output.values
            return *found, *doubts.about_scores(oriented, _outcome(self), self.counts)
        tested = tested_rows(self)
        found += doubts.about_predicted(
            predicted_classes(tested), require_labels(tested), tested.counts
        )
        return *found, *doubts.about_classes(labels, self.classes, self.counts)

    def at_base_rate(self, base_rate: float | Mapping[Any, float]) -> "Predictions":
        """Weight the rows to a population with this share of positives, or of each named class.

        Examples
        --------
        >>> Predictions.from_probabilities([0.2, 0.9], [0, 1]).at_base_rate(0.1).weights
        array([1.8, 0.2])
        """
        weights = weights_for(base_rate, self.design, self.model_output)
        sample = replace(self.design, weights=weights, fixed_shares=True)
        shares = base_rate if isinstance(base_rate, Mapping) else {self.classes[1]: base_rate}
        stated = ", ".join(f'{percent(share)} "{name}"' for name, share in shares.items())
        note = f"Rows are weighted to a population with {stated}."
        return Predictions(sample, self.model_output, (*self.repairs, note))

    def __repr__(self) -> str:
        return f"<Predictions: {self.rows:,} rows, {self.kind}, classes {listed(self.classes)}>"


def _with_rows(built: building.Built, **sampling: Any) -> Predictions:
    output, labels, notes = built
    sample = checked_rows(len(output.values), labels, **sampling)
    return without_empty_rows(Predictions(sample, output, tuple(notes)))


def with_direction(data: Predictions) -> Predictions:
    """Settle from the labels whether a high or a low plain score means positive."""
    if data.scale != "score" or data.labels is None:
        return data
    values = data.model_output.values
    plain_scores.require_varying(values)
    direction = plain_scores.direction_of(values, _outcome(data), data.design.row_weights)
    return replace(data, model_output=replace(data.model_output, direction=direction))


def _outcome(data: Predictions) -> Array:
    """For one score per row: whether the row is positive, or its answer right."""
    return require_labels(data) == (1 if data.kind == "binary" else data.model_output.predicted)


def at_shares_of(data: Predictions, whole: Predictions) -> Predictions:
    """Weight other rows, or a part of `whole`, to the base rate that `whole` was set to."""
    if not whole.design.fixed_shares:
        return data
    stated = (
        np.bincount(require_labels(whole), whole.design.row_weights, len(whole.classes))
        / whole.rows
    )
    wanted = pd.Series(stated, whole.classes).reindex(data.classes, fill_value=0).to_numpy()
    weights = weights_like(wanted, data.design)
    return replace(data, design=replace(data.design, weights=weights, fixed_shares=True))


def without_empty_rows(data: Predictions) -> Predictions:
    """Leave out rows whose count or weight is 0."""
    mass = data.design.row_weights
    return data if mass is None or mass.all() else take(data, np.flatnonzero(mass))


def take(data: Predictions, rows: Array, counts: Array | None = None) -> Predictions:
    """The rows at these positions, with new counts if given."""
    sample = data.design.take(rows)
    sample = sample if counts is None else replace(sample, counts=counts)
    return Predictions(sample, data.model_output.take(rows), data.repairs)


def grouped_by(data: Predictions, column: str | None) -> Predictions:
    """Take the groups from one of the file's columns. "" says that rows are independent."""
    if not isinstance(column, str | None):
        raise CalibrationError(
            "The group is the name of a column. To give the ids themselves, pass groups= when you "
            "build the Predictions."
        )
    if column is None or (column and column == data.model_output.origin.group):
        return data
    groups = group_codes(column_of(data, column)) if column else None
    sample = replace(data.design, groups=groups)
    output = replace(
        data.model_output, origin=replace(data.model_output.origin, group=column or None)
    )
    return Predictions(sample, output, data.repairs)


def tag_data(data: Predictions, index: int) -> Predictions:
    """One tag of multi-label data, as binary data on the rows where its label is known."""
    output, name = data.model_output.stored(), data.classes[index]
    labels = None if data.labels is None else data.labels[:, index].astype(np.int8)
    values = output.values[:, index].astype(np.float64)
    binary = replace(output, kind="binary", classes=(f"not {name}", name), values=values)
    tag = Predictions(replace(data.design, labels=labels, known_cells=None), binary)
    known = data.design.known_cells
    return tag if known is None else take(tag, np.flatnonzero(known[:, index]))


def values_of(data: Predictions) -> Array:
    """The probabilities or logits that methods fit and maps take."""
    return data.model_output.stored().values


def require_labels(data: Predictions) -> Array:
    if not isinstance(data, Predictions):
        raise CalibrationError(
            f"Expected Predictions, not {type(data).__name__}. Build them with read_predictions "
            "or Predictions.from_probabilities."
        )
    if data.labels is None:
        raise CalibrationError("These predictions have no true labels. Add the labels first.")
    return data.labels


def column_of(data: Predictions, name: str) -> pd.Series:
    if data.columns is None or name not in data.columns:
        others = "none" if data.columns is None else listed(data.columns)
        raise CalibrationError(f'There is no column "{name}". The other columns are: {others}.')
    return data.columns[name]


def cached(compute: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """Keep a function's result for as long as its argument lives, as `cached_property` does."""
    key = f"{compute.__module__}.{compute.__name__}"

    @wraps(compute)
    def once(data: Owner) -> Result:
        if key not in vars(data):
            vars(data)[key] = compute(data)
        return vars(data)[key]

    return once


def tested_rows(data: Predictions) -> Predictions:
    """Enough rows to test the predicted classes on."""
    is_long = data.counts is None and data.design.size > 10 * doubts.TESTED_ROWS
    return _thinned(data) if is_long else data


@cached
def _thinned(data: Predictions) -> Predictions:
    return take(data, np.arange(0, data.design.size, data.design.size // doubts.TESTED_ROWS))


@cached
def predicted_classes(data: Predictions) -> Array:
    """Each row's most probable class; the first one wins a tie. For tags, a 0 or 1 per tag."""
    output = data.model_output
    if data.kind in ("binary", "multilabel"):
        return (values_of(data) > (0 if data.scale == "logit" else 0.5)).view(np.int8)
    if output.predicted is not None:
        return output.predicted
    block = output.values.__getitem__ if type(output) is Scores else output.block
    out = np.empty(data.design.size, np.int32)
    return fill_blocks(out, lambda rows: block(rows).argmax(axis=1), output.width)
