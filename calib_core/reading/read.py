"""The public readers: from a source to predictions."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..data import Predictions
from .hints import Hints
from .interpret import interpret
from .models import interpret_models
from .sources import read_table
from .table import Table


def read_predictions(
    source: Any,
    *,
    label: str | Sequence[str] | None = None,
    scores: str | Sequence[str] | None = None,
    predicted: str | None = None,
    scale: str | None = None,
    positive: Any = None,
    count: str | None = None,
    labels_file: Any = None,
    weight: str | None = None,
    group: str | None = None,
    time: str | None = None,
    day_first: bool | None = None,
    multilabel: bool | None = None,
    classes: Sequence[Any] | None = None,
    clip: bool | None = None,
    ignore: Any = None,
    join: str | None = None,
    model: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    levels: Sequence[Any] | None = None,
    normalize: bool | None = None,
    tokens: str | None = None,
) -> Predictions:
    """Read a model's predictions from a file. Whatever is not given is inferred, or asked for.

    Parameters
    ----------
    source : path, bytes, binary file or DataFrame
        Delimited text, Parquet, JSON, JSON Lines, xlsx, ARFF, .npz or .npy; it may be compressed.
    label : str or sequence of str, optional
        The column of true labels, or one 0/1 column per class or tag; in `labels_file` if given.
        "" reads every row with a score, and no labels.
    scores : str or sequence of str, optional
        One column of scores or of vectors, or one column per class.
    predicted : str, optional
        The column of predicted classes, where the score is the confidence in them; "" for none.
    scale : {"probability", "logit", "log-probability", "percent", "score"}, optional
        A "score", such as a rating or a distance, puts rows in order but states no probability.
    positive : optional
        The class that a single score is the probability of; of two scores, the one to use.
    count : str, optional
        The column that says how many observed rows each row stands for; "" for none.
    labels_file : path, bytes, binary file or DataFrame, optional
        True labels for the same rows, in the same order or with a shared id column.
    weight, group, time : str, optional
        The columns of sampling weights, of ids whose rows are not independent, and of dates or
        years; "" for none. The weight "1/rate" is the inverse of the column "rate".
    day_first : bool, optional
        Whether 03/04/2024 is the 3rd of April.
    multilabel : bool, optional
        Whether a row can have any number of tags.
    classes : sequence, optional
        The class of each score, in the order of `scores` or else of the file.
    clip : bool, optional
        Clip probabilities outside 0 to 1, however far out they are.
    ignore : value or sequence of values, optional
        Labels or scores that mean "leave this row out", such as -100.
    join : str, optional
        The id column that `labels_file` shares with `source`; "" to match rows by position.
    model : str, optional
        The model to read, where the file holds several.
    encoding, sheet : str, optional
        The encoding of a text file; the sheet of a workbook.
    levels : sequence, optional
        For scores that are words: all of them, from lowest to highest.
    normalize : bool, optional
        Divide each row's probabilities by their sum, as for a language model's options.
    tokens : {"first", "mean", "sum"}, optional
        For a list of tokens per row: how their log-probabilities become one score.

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
    hints = Hints().changed(
        label=label,
        scores=scores,
        predicted=predicted,
        scale=scale,
        positive=positive,
        count=count,
        weight=weight,
        group=group,
        time=time,
        day_first=day_first,
        multilabel=multilabel,
        classes=classes,
        clip=clip,
        ignore=ignore,
        join=join,
        model=model,
        encoding=encoding,
        sheet=sheet,
        levels=levels,
        normalize=normalize,
        tokens=tokens,
    )
    data = interpret(_table(source, hints), hints, _labels(labels_file))
    # Arrow would keep the parsed table's memory for itself, while all that follows uses NumPy's.
    pa.default_memory_pool().release_unused()
    return data


def read_models(source: Any, *, labels_file: Any = None, **settings: Any) -> dict[str, Predictions]:
    """Read several models' predictions for the same rows.

    Parameters
    ----------
    source : a source, a list of sources, or a mapping from model names to sources
        One file may hold a score column per model, or stacked rows with a model column. Files are
        joined by a shared id, or by position if their labels agree. A file without labels takes
        them from the first.
    labels_file, **settings
        As for `read_predictions`. `scores` may name one column per model.

    Returns
    -------
    dict of str to Predictions
        Each model's predictions for the rows that all of them cover, in one order.

    Examples
    --------
    >>> list(read_models(b"label,old,new\\n0,0.2,0.1\\n1,0.7,0.8\\n0,0.8,0.9\\n"))
    ['old', 'new']
    """
    hints = Hints().changed(**settings)
    if not isinstance(source, Mapping):
        sources = source if isinstance(source, list | tuple) else [source]
        source = dict(zip(_model_names(sources), sources, strict=True))
    tables = {str(name): _table(each, hints) for name, each in source.items()}
    return interpret_models(tables, hints, _labels(labels_file))


def _model_names(sources: Sequence[Any]) -> list[str]:
    """File names, as short as still tells them apart; else numbers."""
    if all(isinstance(source, str | PathLike) for source in sources):
        paths = [Path(source) for source in sources]
        for names in ([p.name.partition(".")[0] for p in paths], list(map(str, paths))):
            if len(set(names)) == len(names):
                return names
    return [f"model {place}" for place in range(1, len(sources) + 1)]


def _table(source: Any, hints: Hints) -> Table:
    return read_table(source, encoding=hints.encoding, sheet=hints.sheet)


def _labels(source: Any) -> Table | None:
    return None if source is None else read_table(source)
