"""Split the rows, fit each method, score it on rows that it has not seen, and recommend one."""

from . import fitting
from .comparing import (
    Comparison,
    assemble,
    calibrator_of,
    compare,
    method_notes,
    run_trials,
    suited_methods,
    table_of,
)
from .decision import DEFAULT_GOAL, Curves, Decision, curves_of, decide_on
from .fitting import fit
from .folds import likely_id_column
from .mapping import map_points
from .split import Plan, make_plan
from .trial import Trial, run_trial
