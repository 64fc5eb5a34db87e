"""Read a cost matrix: a row per true class, named in its first cell, and a column per decision."""

from typing import Any

import numpy as np
import pandas as pd

from ..util import CalibrationError
from .sources import read_table

MAX_CLASSES = 2000


def read_costs(source: Any) -> pd.DataFrame:
    table = read_table(source)
    names, *decisions = table.columns.values()
    if not 2 <= table.rows <= min(len(decisions), MAX_CLASSES):
        raise CalibrationError(
            "This is not a cost matrix. Give a header that names each decided class, and a row per "
            "true class that starts with its name."
        )
    costs = {column.name: column.numbers() for column in decisions}
    for column in decisions:
        if np.isnan(numbers := costs[column.name]).any() or numbers.ndim > 1:
            row = int(np.isnan(numbers).argmax()) if numbers.ndim == 1 else 0
            raise CalibrationError(
                f'The costs have "{column.cell(row)}" on {column.lines.place(row)}, column '
                f'"{column.name}". Give each cost as a number.'
            )
    return pd.DataFrame(costs, index=[names.cell(row).strip() for row in range(table.rows)])
