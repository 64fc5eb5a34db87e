"""Turn flags into a study, a search and a goal."""

from collections.abc import Iterator
from contextlib import contextmanager

import click
from tqdm import tqdm

from ..decisions import Goal, goal_of
from ..reading import read_costs
from ..study import Search, Study
from ..util import CalibrationError
from .flags import Flags
from .inputs import read_data, read_test

GOAL_KEYWORDS = (
    *("precision", "recall", "sensitivity", "specificity", "fpr", "fbeta", "coverage"),
    *("npv", "accuracy", "budget", "of_class", "each_segment", "chosen_from"),
)


def study_of(flags: Flags) -> Study:
    data = read_data(flags)
    return Study(data, test=read_test(flags, data), **split_of(flags))


def split_of(flags: Flags) -> Flags:
    return {name: flags[name] for name in ("test_size", "folds", "seed")}


@contextmanager
def searching(flags: Flags) -> Iterator[Search]:
    """A search that shows on a terminal which method is being fitted."""
    own = {name: flags.get(f"histogram_{name}") for name in ("bins", "binning")}
    own = {name: value for name, value in own.items() if value is not None}
    method = flags.get("method", "auto")
    options = {"histogram" if method == "auto" else method: own} if own else {}
    with tqdm(disable=None, leave=False, bar_format="Fitting {desc} [{elapsed}]") as bar:
        bins, by = (flags["bins"], flags["binning"]), tuple(flags.get("by") or ())
        yield Search(flags["methods"], options, *bins, on_start=bar.set_description_str, by=by)


def goal_from(flags: Flags) -> Goal | None:
    if isinstance(flags.get("class_target"), float):
        raise CalibrationError("The target names no class.", "Write {} NAME=P.", "class_target")
    goal = goal_of(
        **{name: flags[name] for name in GOAL_KEYWORDS if name in flags},
        confidence=flags["confidence"] or None,
        each_class=flags.get("class_target") or flags.get("each_class", False),
        costs=_costs(flags),
    )
    source = click.get_current_context().get_parameter_source("confidence")
    if goal is None and source is not click.core.ParameterSource.DEFAULT:
        raise CalibrationError("A confidence needs a target.", "Set one, such as {}.", "precision")
    return goal


def _costs(flags: Flags) -> object:
    given = {name: flags.get(f"cost_{name}") for name in ("fp", "fn", "review")}
    given = {name: cost for name, cost in given.items() if cost is not None}
    if flags.get("costs") is None:
        if given and not {"fp", "fn"} <= set(given):
            raise CalibrationError(
                "A cost is missing.", "Give both {} and {}.", "cost_fp", "cost_fn"
            )
        return given or None
    if set(given) - {"review"}:
        raise CalibrationError(
            "The costs are given twice.", "Leave out {} and {}.", "cost_fp", "cost_fn"
        )
    return read_costs(flags["costs"]).assign(**given)
