"""What a plan ranks rows by, and what a labeller's answers mean."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data import KNOWN_PAIRS, Predictions, SamplingDesign, class_name, code_type, take
from ..util import Array, CalibrationError, fill_blocks, listed

UNSURE = "?"  # the labeller cannot tell


def ranking_scores(data: Predictions, either_answer: bool) -> Array:
    """The number per row that a threshold cuts. A plain score may still be upside down."""
    output = data.model_output
    if data.kind == "multiclass":
        top = np.empty(data.design.size)
        return fill_blocks(top, lambda rows: output.block(rows).max(axis=1), output.width)
    values = output.values.astype(np.float64, copy=False)
    return np.maximum(values, output.other_side) if either_answer else values


def even_odds_of(data: Predictions) -> float | None:
    """The ranking score that means 50%. A plain score has none."""
    if data.scale == "score":
        return None
    return 0 if data.scale == "logit" and data.kind != "multiclass" else 0.5


def answers_of(data: Predictions, either_answer: bool) -> Array:
    """For each row, the class that it gets if it is selected, as an index."""
    output = data.model_output
    if data.kind == "multiclass":
        return output.values.argmax(axis=1)
    if data.kind == "top-label":
        assert output.predicted is not None
        return output.predicted
    if either_answer:
        return (output.values > output.other_side).astype(np.intp)
    return np.ones(data.design.size, np.intp)


def is_right(data: Predictions, either_answer: bool) -> Array:
    """Whether each labelled row would be selected rightly: it is positive, or its answer true."""
    return answers_of(data, either_answer) == data.labels


def are_right(pool: Predictions, rows: Array, labels: list[str], either_answer: bool) -> Array:
    """`is_right` for some rows of the pool. A row that nobody can tell counts as a mistake."""
    scores_alone = Predictions(SamplingDesign(len(rows)), pool.model_output.take(rows))
    answers = np.array(pool.classes, object)[answers_of(scores_alone, either_answer)]
    return answers == np.array(labels, object)


def labelled_rows(pool: Predictions, rows: Array, labels: list[str]) -> Predictions:
    """These rows with their labels. Top labels may name classes that the model never chose."""
    part = take(pool, rows)
    classes = tuple(dict.fromkeys([*pool.classes, *labels]))
    codes = pd.Index(classes).get_indexer(labels).astype(code_type(len(classes)))
    output = replace(part.model_output, classes=classes)
    return Predictions(replace(part.design, labels=codes), output)


class Spellings:
    """Reads a label as labellers and their spreadsheets write it."""

    def __init__(self, pool: Predictions) -> None:
        self.classes, self.kind = pool.classes, pool.kind
        self.exact = {UNSURE, *pool.classes}
        self.loose: dict[str, str] = {}
        if pool.kind == "binary":
            for pair in KNOWN_PAIRS:
                self.loose |= dict(zip(pair, pool.classes, strict=True))
            if any(_loosely(name) in self.loose for name in pool.classes):
                self.loose = _agreeing(self.loose, pool.classes)
        self.loose |= {_loosely(name): name for name in pool.classes}

    def read(self, value: Any, place: str) -> str | None:
        """The class that a cell names, UNSURE, or None if it is blank."""
        text = "" if pd.isna(value) else class_name(value).strip()
        if not text:
            return None
        if text in self.exact:
            return text
        if _loosely(text) in self.loose:
            return self.loose[_loosely(text)]
        if self.kind == "top-label":
            return text
        raise CalibrationError(
            f'{place} has the label "{text[:60]}". Write one of {listed(self.classes)}, or '
            f'"{UNSURE}" if you cannot tell.'
        )


def _agreeing(meanings: dict[str, str], classes: tuple[str, ...]) -> dict[str, str]:
    """No synonyms if the classes go against them, as when "0" is the positive class."""
    agrees = all(meanings.get(_loosely(name), name) == name for name in classes)
    return meanings if agrees else {}


def _loosely(text: str) -> str:
    """Spreadsheets change case, drop leading zeros and add decimals."""
    text = text.strip().removeprefix("'").casefold()
    try:
        return class_name(float(text))
    except ValueError:
        return text
