"""Account for the rows without a usable score: leave out the missing, and refuse the rest."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ...data import order_of_words, scales
from ...util import Array, CalibrationError, Setting, listed
from .. import cells, words
from ..column import Column, as_text
from ..layout import Layout
from ..questions import MAX_CHOICES
from ..table import Table
from .left_out import IGNORED, UNREPORTED, LeftOut, also_ignoring, bad_cell
from .scores import ScoredRows, score_columns

NO_SCORE = "no score"
UNKNOWN_WORD = "an unknown word for a score"
MAX_WILD_SHARE = 1e-4  # so few scores far off their scale are slips, and change no figure


def account_for_scores(
    table: Table, layout: Layout, scored: ScoredRows, ignore: Sequence[str], left_out: LeftOut
) -> None:
    """Add every row whose score is ignored or missing to `left_out`. Raise for any other fault."""
    if scored.ignored is not None:
        left_out.add(IGNORED, scored.ignored)
    if scored.on_scale.all():
        return
    columns = score_columns(table, layout)
    if scored.unknown_words:
        left_out.add(UNKNOWN_WORD, columns[0].categories.holding(scored.unknown_words))
    faulty = ~scored.on_scale & left_out.kept
    rows = np.flatnonzero(faulty)
    if not len(rows):
        return
    values = scored.given[rows].reshape(len(rows), -1)

    is_unread = np.asarray(np.isnan(values).reshape(len(rows), len(columns), -1).any(axis=2))
    for column, unread in zip(columns, is_unread.T, strict=True):
        _refuse_text(column, rows[unread], layout, ignore)
    is_off = ~np.isnan(values).any(axis=1)
    if layout.origin.normalize:  # a row of zeros cannot be normalised, and says nothing
        is_off &= (values < 0).any(axis=1) & (layout.scale != "log-probability")
    if is_off.any():
        are_slips = is_off.sum() <= MAX_WILD_SHARE * table.rows and _are_wild(
            values[is_off], layout
        )
        if not are_slips:
            raise _off_scale(columns, rows[is_off], values[is_off], layout, ignore)
        left_out.add(f"a score far off the {layout.scale} scale", _mask(rows[is_off], table))
    left_out.add(UNREPORTED, _mask(_blank_among(rows, table), table))
    left_out.add(NO_SCORE, faulty)


def _mask(rows: Array, table: Table) -> Array:
    mask = np.zeros(table.rows, bool)
    mask[rows] = True
    return mask


def _blank_among(rows: Array, table: Table) -> Array:
    """Those of these rows that hold nothing at all, which spreadsheets leave behind."""
    columns = table.columns.values()
    if len(columns) == 1 or not all(column.is_text for column in columns):
        return rows[:0]
    for column in columns:
        trimmed = pc.utf8_trim_whitespace(column.data.take(rows)).fill_null("")
        rows = rows[np.asarray(pc.equal(trimmed, ""), bool)]
    return rows


def _refuse_text(column: Column, rows: Array, layout: Layout, ignore: Sequence[str]) -> None:
    """Raise for the first of these cells that holds something, but no score."""
    if not len(rows) or isinstance(column.data, np.ndarray):
        return
    text = as_text(column.data.take(rows))
    for cell in text.unique().drop_null().to_pylist():
        entries = cell.replace(",", " ").strip("[]() ").split() if column.holds_vectors else [cell]
        if not entries or any(map(column.means_nothing, entries)) or cell.strip() in ignore:
            continue
        row = rows[pc.index(text, cell).as_py()]
        answer = also_ignoring(ignore, [cell.strip()])
        if order_of_words([cell]) and not column.holds_vectors:
            fix = (
                "Replace the words, list all values from lowest to highest with {}, or leave such "
                "rows out with {}."
            )
            raise bad_cell(column, row, "so it mixes words and numbers", fix, "levels", answer)
        fix = "Correct it, or leave such rows out with {}."
        raise bad_cell(column, row, _what_is_wrong(cell, column, layout), fix, answer)


def _what_is_wrong(cell: str, column: Column, layout: Layout) -> str:
    if cells.is_ambiguous(cell):
        return "whose comma could mark thousands or decimals (write 1869 or 1.869)"
    if layout.origin.tokens:
        return "which is not a list of numbers"
    if column.holds_vectors:
        return f"which is not {len(layout.classes):,} numbers"
    return "which is not a number"


def _distance_from_middle(values: Array, layout: Layout) -> Array:
    """As a share of the range: 0.5 at either end of it."""
    return np.asarray(np.abs(values / (100 if layout.scale == "percent" else 1) - 0.5))


def _are_wild(values: Array, layout: Layout) -> bool:
    """Whether each row has a score that no overshoot explains."""
    is_bounded = layout.scale in ("probability", "percent")
    return is_bounded and bool((_distance_from_middle(values, layout).max(axis=1) >= 1).all())


def _off_scale(
    columns: list[Column], rows: Array, values: Array, layout: Layout, ignore: Sequence[str]
) -> CalibrationError:
    """The question that suits these rows' scores, which have the shape (rows, scores per row)."""
    scale, row = layout.scale, int(rows[0])
    is_outside = ~scales.usable_rows(values.ravel(), scale).reshape(values.shape)
    if not is_outside[0].any():
        return _wrong_sum(columns, row, values[0], layout)
    column = columns[int(is_outside[0].argmax())] if len(columns) > 1 else columns[0]
    problem = f"which is not on the {scale} scale"
    outside = np.unique(values[is_outside])
    are_near = _distance_from_middle(outside, layout).max() < 1

    is_one_code = len(outside) == 1 and len(rows) > 1
    if is_one_code or (len(rows) <= MAX_CHOICES and not are_near):
        first_of_each_row = values[np.arange(len(values)), is_outside.argmax(axis=1)]
        codes = np.unique(first_of_each_row[is_outside.any(axis=1)])
        texts = [np.format_float_positional(code, trim="-") for code in codes]
        fix = 'Correct it, or if it means "no score", leave such rows out with {}.'
        return bad_cell(column, row, problem, fix, also_ignoring(ignore, texts))

    may_be_plain = values.shape[1] == 1 and words.score_word(column.name) != "probability"
    if are_near and scale != "log-probability":
        fix = "If the scores only overshoot their range, set {}; or else set their {}."
        return bad_cell(column, row, problem, fix, Setting("clip", True), "scale")
    other_scale = Setting("scale", "score" if may_be_plain else None)
    fix = "Correct it, set {}, or leave such rows out with {}."
    return bad_cell(column, row, problem, fix, other_scale, "ignore")


def _wrong_sum(columns: list[Column], row: int, scores: Array, layout: Layout) -> CalibrationError:
    total = (np.exp(scores) if layout.scale == "log-probability" else scores).sum()
    return CalibrationError(
        f"On {columns[0].lines.place(row)}, the probabilities in "
        f"{listed(column.name for column in columns)} sum to {total:.4g}, not "
        f"{100 if layout.scale == 'percent' else 1}.",
        "For options of which one is right, set {}; for independent tags, {}; for logits, set the "
        "{}; for one column per model, use {}.",
        Setting("normalize", True),
        Setting("multilabel", True),
        "scale",
        "models",
    )
