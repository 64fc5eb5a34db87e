"""Dates and years, as instants."""

from typing import Any

import pandas as pd

from ..util import Array, CalibrationError


def as_times(values: Any) -> Array:
    times = pd.to_datetime(pd.Series(values).astype(str), format="ISO8601", errors="coerce")
    if times.isna().any():
        raise CalibrationError(
            f"Row {times.isna().argmax() + 1:,} has no date. Write it as 2024-12-31."
        )
    return times.to_numpy("datetime64[us]")
