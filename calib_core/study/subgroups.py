"""A study's breakdown: which rows it takes, and at which rule it counts precision."""

from typing import Any

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..decisions import policies
from ..measures import Way, breakdown
from ..util import counted
from .comparison import Comparison
from .study import Study

PLAIN_CUT = 0.5


def breakdown_of(
    study: Study, comparison: Comparison, way: Way, calibrator: Calibrator
) -> pd.DataFrame:
    """The test rows before and after a calibrator's method; all rows, if periods would be lost.

    `attrs["rows"]` says which rows were taken, and `attrs["rule"]` how precision was counted.
    """
    method, attrs = calibrator.method, {"rows": study.description}
    data, after = study.test, comparison.trials[method].calibrated
    if way.by == "time" and not way.is_column and study.split.kind == "by time":
        first_test = study.split.settings["test_from"]
        data, after = study.data, calibrator.calibrate(study.data)
        attrs["rows"] = f"Measured on all {counted(data.rows)}."
        if method != "none":
            attrs["rows"] += f" Those before {first_test} fitted {method}, which flatters it there."
            attrs["fitted_until"] = first_test
    rule: dict[str, Any] = {}
    if _splits_rows(way) and _counts_main_view(calibrator):
        rule = {"selected": np.asarray(calibrator.predict(data))}
        attrs["rule"] = "Precision is that of your policy."
    elif _splits_rows(way):
        rule = {"threshold": PLAIN_CUT}
        scores = "raw" if method == "none" else "calibrated"
        attrs["rule"] = f"Precision is that of a cut at a {scores} probability of {PLAIN_CUT}."
    bins: dict[str, Any] = {"bins": comparison.bins, "binning": comparison.binning}
    table = breakdown(data, way, calibrated=None if method == "none" else after, **rule, **bins)
    table.attrs.update(attrs)
    return table


def _splits_rows(way: Way) -> bool:
    return way.is_column or way.by == "time"


def _counts_main_view(calibrator: Calibrator) -> bool:
    """Whether the policy selects for the outcome that a breakdown counts, not for another class."""
    match calibrator.policy:
        case None | policies.LeastCost():
            return False
        case policies.Threshold(index=index):
            return index is None or (calibrator.kind == "binary" and index == 1)
    return True
