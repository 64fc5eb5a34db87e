"""A study's breakdown: which rows it takes, and whether it counts a policy's precision."""

import numpy as np
import pandas as pd

from ..calibrator import Calibrator
from ..decisions import RuleTable
from ..measures import Way, breakdown
from ..util import DEFAULT_BINS, counted
from .study import Study
from .trial import Trial


def breakdown_of(
    study: Study,
    trial: Trial,
    way: Way,
    deployed: Calibrator | None = None,
    *,
    period: str | None = None,
    day_first: bool | None = None,
    bins: int = DEFAULT_BINS,
    binning: str = "width",
) -> pd.DataFrame:
    """The held-out rows before and after a trial's method; all rows, if periods would be lost.

    The policy of `deployed` adds each group's precision. `attrs["rows"]` says which rows were
    taken, and `attrs["fitted"]` gives the first and last time of the fit if they include its rows.
    """
    changes_nothing = trial.calibrator.method == "none" and trial.calibrator.segments is None
    data, after = study.test, trial.calibrated
    attrs: dict[str, object] = {"rows": study.description}
    is_cut_by_time = study.split.kind == "by time" or study.drift is not None
    times = study.train.times
    if way.is_dated and is_cut_by_time and study.split.kind != "test file" and times is not None:
        data, after = study.data, trial.calibrator.calibrate(study.data)
        attrs["rows"] = f"Measured on all {counted(data.rows)}."
        if not changes_nothing:
            attrs["rows"] = (
                f"{attrs['rows']} The fit saw rows of the shaded time, which flatters it."
            )
            attrs["fitted"] = np.nanmin(times), np.nanmax(times)
        if study.drift is not None:
            advice = "Calibration follows the recent rows, so it is not meant to suit earlier ones."
            attrs |= {"headline": study.drift.sentence, "details": advice, "state": "bad"}

    selected = None
    if deployed is not None and (way.columns or way.is_dated) and _selects_main_outcome(deployed):
        selected = np.asarray(deployed.predict(data))
        attrs["rule"] = "Precision is that of your policy."
    table = breakdown(
        data,
        way,
        period=period,
        day_first=day_first,
        calibrated=None if changes_nothing else after,
        selected=selected,
        bins=bins,
        binning=binning,
    )
    table.attrs.update(attrs)
    return table


def _selects_main_outcome(calibrator: Calibrator) -> bool:
    """Whether the policy selects for the outcome that a breakdown counts, not for another class."""
    policy = calibrator.policy
    if not isinstance(policy, RuleTable) or policy.form == "sets":
        return False
    if calibrator.kind == "multilabel":
        return True
    if calibrator.kind == "binary":
        return not policy.on_top and policy.rule_classes[0] == 1
    return policy.on_top
