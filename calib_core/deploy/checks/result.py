"""The answer of a check."""

import math
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias

import pandas as pd

from ...util import Displayed
from .options import Topic

Status: TypeAlias = Literal["holds", "broken", "unclear"]
ClassShares: TypeAlias = float | dict[str, float] | None  # of the positive class, or by name


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One promise, or calibration, or the share of missing scores, on the new rows."""

    metric: str
    of_class: str | None = None
    segment: str | None = None  # where the policy has a rule for each
    status: Status
    value: float | None = None  # for calibration, the observed rate where it is furthest off
    low: float | None = None
    high: float | None = None
    target: float | None = None  # for calibration, the probability stated there
    evidence: str | None = None
    rows: int = 0
    rows_needed: int | None = None
    summary: str

    @property
    def topic(self) -> Topic:
        topics: dict[str, Topic] = {"calibration": "calibration", "missing": "shift"}
        return topics.get(self.metric, "promise")

    @property
    def is_overall(self) -> bool:
        return self.of_class is None and self.segment is None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Check(Displayed):
    """What `check` returns. A figure that does not apply, or cannot be known, is None.

    Attributes
    ----------
    status : str
        "holds", "broken" or "unclear". Without labels it is never "holds".
    shifted : bool or None
        Whether the scores, the base rate or the share of missing scores differ from those of the
        fit, beyond chance and by enough to matter.
    summary : str
        The answer. `details` has further sentences, and `next_step` says what to do.
    findings : DataFrame
        The status and figures of each promise and of calibration, broken ones first.
    rows_needed : int or None
        If the status is unclear and more labelled rows would help, about how many in all.
    selected, selected_then : float or None
        The share of rows that the policy selects, now and when it was chosen.
    set_size : float or None
        For prediction sets, the mean number of classes in a set.
    cost, cost_then : float or None
        For a least-cost policy, the cost per 1,000 rows, now and when it was chosen.
    missing, missing_then : float or None
        The share of rows without a usable score, now and at the fit.
    base_rate, base_rate_then, estimated_base_rate : float, dict or None
        In the labels, at the fit, and estimated from the scores alone. By name for classes or tags.
    precision, recall : float or None
        Of the whole policy, on the labelled rows.
    estimated_precision, estimated_recall : float or None
        From the scores alone, if each score still means the same probability.
    adjusted_precision, adjusted_recall : float or None
        From the scores alone, if only the base rate has moved.
    periods : DataFrame or None
        With dates: one row per period. `first_broken` and `first_shifted` name a period.
    segments : DataFrame or None
        One row per segment, worst first. `worst_segment` is that one's (column, value).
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
    fail_on: tuple[str, ...]
    selected: float | None = None
    selected_then: float | None = None
    set_size: float | None = None
    cost: float | None = None
    cost_then: float | None = None
    missing: float = 0.0
    missing_then: float | None = None
    base_rate: ClassShares = None
    base_rate_then: ClassShares = None
    estimated_base_rate: ClassShares = None
    precision: float | None = None
    recall: float | None = None
    estimated_precision: float | None = None
    estimated_recall: float | None = None
    adjusted_precision: float | None = None
    adjusted_recall: float | None = None
    periods: pd.DataFrame | None = None
    first_broken: str | None = None
    first_shifted: str | None = None
    segments: pd.DataFrame | None = None
    worst_segment: tuple[str, str] | None = None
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
    ordered = sorted(findings, key=lambda each: (each.status != "broken", not each.is_overall))
    names = [item.name for item in fields(Finding)]
    table = pd.DataFrame(list(map(vars, ordered)), columns=names, dtype=object)
    return table.astype(dict.fromkeys(("value", "low", "high", "target"), float))


def rounded_up(rows: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(math.floor(math.log10(max(rows, 1))) - 1, 0)
    return math.ceil(rows / unit) * unit
