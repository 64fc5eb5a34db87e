"""From a source or a parsed table to predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..data import Predictions, class_name
from .assemble import assemble
from .guessing.infer import infer
from .labels_file import aligned_labels
from .layout import NO_HINTS, Hints, score_names
from .sources import read_table
from .table import Table


def read_predictions(
    source: Any,
    *,
    label: str | None = None,
    scores: str | Sequence[str] | None = None,
    predicted: str | None = None,
    scale: str | None = None,
    positive: Any = None,
    count: str | None = None,
    labels_file: Any = None,
) -> Predictions:
    """Read a model's predictions from a file. Whatever is not given is inferred.

    Parameters
    ----------
    source : path, bytes, binary file or DataFrame
        Delimited text, Parquet, JSON, JSON Lines, xlsx, ARFF, .npz or .npy; it may be gzipped.
    label : str, optional
        The column of true labels; in `labels_file` if there is one.
    scores : str or sequence of str, optional
        One column of scores or of vectors, or one column a class.
    predicted : str, optional
        The column of predicted classes, where the score is the confidence in them; "" for none.
    scale : {"probability", "logit", "log-probability", "percent"}, optional
    positive : optional
        The class that a single score is the probability of; of two scores, the one to use.
    count : str, optional
        The column that says how many rows each row stands for; "" for none.
    labels_file : path, bytes, binary file or DataFrame, optional
        True labels for the same rows, in the same order or with a shared id column.

    Returns
    -------
    Predictions
        Its `notes` list every guess, repair and row left out.

    Raises
    ------
    CalibrationError
        If the file is unreadable, has no true labels, or could be read in two ways.

    Examples
    --------
    >>> read_predictions(b"outcome,risk\\nno,0.2\\nyes,0.7\\nno,0.9\\n")
    <Predictions: 3 rows, binary, classes "no", "yes">
    """
    hints = Hints(
        label=_text(label),
        scores=score_names(scores),
        predicted=_text(predicted),
        scale=scale,
        positive=_text(positive),
        count=_text(count),
    )
    labels = None if labels_file is None else read_table(labels_file)
    return interpret(read_table(source), hints, labels)


def _text(value: Any) -> str | None:
    return None if value is None else class_name(value)


def interpret(
    table: Table, hints: Hints = NO_HINTS, labels: Table | None = None, *, need_labels: bool = True
) -> Predictions:
    """Make predictions of a parsed table. It can be called again with other hints."""
    outside, notes = ([], []) if labels is None else aligned_labels(table, labels, hints.label)
    layout = infer(table, hints, outside, need_labels)
    return assemble(table, replace(layout, notes=(*notes, *layout.notes)))
