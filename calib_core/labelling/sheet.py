"""The spreadsheet that goes to a labeller, and comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data import Predictions, take
from ..deploy import safe_csv
from ..reading import Table, read_table
from ..util import Array, CalibrationError, counted
from .answers import answers_of, ranking_scores
from .state import PREFIX, State, from_text, to_text

OWN_COLUMNS = ("label", "predicted", "score", "row", "plan")
BYTE_ORDER_MARK = "\ufeff".encode()  # without it, Excel reads UTF-8 as another encoding
DECIMALS = 4
# A spreadsheet saves a number as it shows it, perhaps with two decimals.
ROUNDING = 0.00501


@dataclass(frozen=True, eq=False)
class FilledSheet:
    """One entry per line that has a row number."""

    state: State
    rows: Array  # positions in the pool
    labels: list[str]  # as they were typed
    scores: Array  # NaN where there is none
    places: list[str]  # where each stands in the file, for messages


def write_sheet(pool: Predictions, state: State, rows: Array, labels: Mapping[int, str]) -> bytes:
    """A CSV file of these rows, with the label first and the plan's own columns last."""
    part = take(pool, rows)
    sheet = {"label": [labels.get(row, "") for row in rows.tolist()]}
    for name, column in ({} if part.columns is None else part.columns).items():
        is_taken = str(name).strip().casefold() in OWN_COLUMNS
        sheet[f"{name} (pool)" if is_taken else name] = column.reset_index(drop=True)
    if pool.kind != "binary":
        sheet["predicted"] = [pool.classes[index] for index in answers_of(part, False)]
    own = {"score": _shown_scores(part), "row": rows + 1, "plan": to_text(state)}
    return BYTE_ORDER_MARK + safe_csv(pd.DataFrame(sheet | own))


def read_sheet(source: Any) -> FilledSheet:
    """Read a sheet in any format that the reader knows, in any order of rows and columns."""
    if isinstance(source, FilledSheet):
        return source
    table = source if isinstance(source, Table) else read_table(source)
    label, score, row, plan = map(table.find, ("label", "score", "row", "plan"))
    if label is None or row is None or plan is None:
        raise CalibrationError(
            'This is not a sheet of a plan, which has the columns "label", "row" and "plan". '
            "Give the sheet that was handed out, with its labels filled in."
        )
    numbers = row.numbers()
    is_numbered = (numbers >= 1) & (numbers < 2**31) & (numbers == np.floor(numbers))
    for line in np.flatnonzero(~is_numbered).tolist():
        if label.cell(line).strip():
            raise CalibrationError(
                f'{row.lines.place(line).capitalize()} has a label, but no number under "row". '
                "Restore the number, or delete that line."
            )
    lines = np.flatnonzero(is_numbered).tolist()
    typed = label.categories.per_row(label.categories.names, "", object)
    return FilledSheet(
        _state_among(plan.categories.names),
        numbers[lines].astype(np.intp) - 1,
        typed[lines].tolist(),
        np.full(len(lines), np.nan) if score is None else score.numbers()[lines],
        [row.lines.place(line).capitalize() for line in lines],
    )


def check_scores(sheet: FilledSheet, pool: Predictions) -> list[str]:
    """Notes on edited scores. If most differ, the lines were torn apart, and that is an error."""
    if (sheet.rows >= pool.design.size).any():
        place = sheet.places[int(sheet.rows.argmax())]
        raise CalibrationError(f'{place} has a number under "row" that is beyond the pool.')
    expected = _shown_scores(take(pool, sheet.rows))
    differs = np.abs(sheet.scores - expected) > ROUNDING * np.maximum(np.abs(expected), 1)
    if not differs.any():
        return []
    first = int(differs.argmax())
    example = f"{sheet.places[first]} has {sheet.scores[first]:g} in place of {expected[first]:g}."
    if differs.mean() > 0.5:
        raise CalibrationError(
            f"Most scores in the sheet are not those of their rows. {example} If only some "
            "columns were sorted, undo that, since the labels would go to the wrong rows."
        )
    edited = counted(differs.sum(), "score")
    return [f"{edited} changed in the sheet. {example} The pool's scores and your labels are kept."]


def _state_among(cells: Any) -> State:
    """The latest state: lines pasted in from an earlier sheet carry an earlier one."""
    states = [from_text(cell) for cell in cells if cell.startswith(PREFIX)] or [from_text("")]
    latest = max(states, key=lambda state: state.decisions)
    if not all(map(latest.agrees_with, states)):
        raise CalibrationError("This sheet mixes lines of several plans. Give each its own sheet.")
    return latest


def _shown_scores(part: Predictions) -> Array:
    return ranking_scores(part, either_answer=False).round(DECIMALS)
