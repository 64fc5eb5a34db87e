"""The answer of a check."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, TypeAlias

import pandas as pd

from ...util import Displayed

Status: TypeAlias = Literal["holds", "broken", "unclear"]
Shares: TypeAlias = float | dict[str, float] | None


@dataclass(frozen=True)
class Finding:
    """One promise, or calibration, on the new rows."""

    metric: str
    of_class: str | None
    status: Status
    value: float | None  # for calibration, the observed rate where it is furthest off
    low: float | None
    high: float | None
    target: float | None  # for calibration, the probability stated there
    evidence: str | None
    rows: int
    rows_needed: int | None
    summary: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(Displayed):
    """What `check` returns. A figure that does not apply, or cannot be known, is None.

    Attributes
    ----------
    status : str
        "holds", "broken" or "unclear". Without labels it is never "holds".
    shifted : bool or None
        Whether the scores differ from those of the fit, beyond chance and by enough to matter.
    summary : str
        The answer. `details` has further sentences, and `next_step` says what to do.
    findings : DataFrame
        The status and figures of each promise and of calibration, broken ones first.
    rows_needed : int or None
        If the status is unclear and more labelled rows would help, about how many in all.
    selected, selected_then : float or None
        The share of rows that the policy selects, now and when it was chosen.
    base_rate, base_rate_then, estimated_base_rate : float, dict or None
        In the labels, at the fit, and estimated from the scores alone. By name for classes or tags.
    precision, recall : float or None
        Of the whole policy, on the labelled rows.
    estimated_precision, estimated_recall : float or None
        From the scores alone, if each score still means the same probability.
    adjusted_precision, adjusted_recall : float or None
        From the scores alone, if only the base rate has moved.
    periods : DataFrame or None
        With times: one row per period. `first_broken` and `first_shifted` name a period.
    reliability, distribution : DataFrame or None
        By range of the calibrated score: the observed rate, and the share of rows now and then.
    seen : bool
        Whether these rows include those that the calibrator was fitted on.
    """

    status: Status
    shifted: bool | None
    summary: str = ""
    details: tuple[str, ...] = ()
    next_step: str | None = None
    findings: pd.DataFrame
    rows: int
    labelled_rows: int
    rows_needed: int | None = None
    tolerance: float
    selected: float | None = None
    selected_then: float | None = None
    base_rate: Shares = None
    base_rate_then: Shares = None
    estimated_base_rate: Shares = None
    precision: float | None = None
    recall: float | None = None
    estimated_precision: float | None = None
    estimated_recall: float | None = None
    adjusted_precision: float | None = None
    adjusted_recall: float | None = None
    periods: pd.DataFrame | None = None
    first_broken: str | None = None
    first_shifted: str | None = None
    reliability: pd.DataFrame | None = None
    distribution: pd.DataFrame
    seen: bool = False
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The entries of `calib check --json`; tables are still DataFrames."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __repr__(self) -> str:
        return f"<Check: {self.summary}>"


def findings_table(findings: list[Finding]) -> pd.DataFrame:
    ordered = sorted(
        findings, key=lambda each: (each.status != "broken", each.of_class is not None)
    )
    names = [item.name for item in fields(Finding)]
    table = pd.DataFrame(list(map(asdict, ordered)), columns=names, dtype=object)
    return table.astype(dict.fromkeys(("value", "low", "high", "target"), float))


def about(rows: float) -> int:
    """Rounded up to two digits."""
    unit = 10 ** max(math.floor(math.log10(max(rows, 1))) - 1, 0)
    return math.ceil(rows / unit) * unit
