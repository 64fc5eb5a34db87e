"""calib evaluate."""

import sys

from ..display import tables
from ..measures import Evaluation, breakdown, evaluate
from ..reading import describe_reading
from ..util import counted
from .flags import Flags
from .inputs import read_data
from .printing import print_json, say, say_notes, say_table

METRICS = (
    *("nll", "ece", "noise_floor", "mce", "classwise_ece", "brier", "accuracy", "auc"),
    *("slope", "intercept", "intercept_in_the_large", "observed_expected"),
)


def run(flags: Flags) -> None:
    data, bins = read_data(flags), {name: flags[name] for name in ("bins", "binning")}
    result, groups = evaluate(data, **bins), None
    if flags["by"] is not None:
        groups = breakdown(data, flags["by"], day_first=flags["day_first"], **bins)
    if flags["as_json"]:
        about = {key: getattr(data, key) for key in ("rows", "kind", "classes", "scale")}
        keys = ("view", "verdict", "summary", "notes", *bins, *METRICS, "intervals", "tags")
        figures = {key: getattr(result, key) for key in keys}
        print_json({**about, "reading": describe_reading(data), **figures, "breakdown": groups})
    else:
        _print(result)
        if groups is not None:
            say(f"\n{groups.attrs['headline']} {groups.attrs['order']}")
            say_table(tables.breakdown_table(groups))
        say_notes(result.notes)
    if flags["max_ece"] is not None and not result.ece <= flags["max_ece"]:
        say(f"ECE {result.ece:.6f} is above --max-ece {flags['max_ece']:g}.", to_stderr=True)
        sys.exit(1)


def _print(result: Evaluation) -> None:
    data = result.data
    say(f"{result.summary}\n\n{counted(data.rows)}, {data.kind}. {describe_reading(data)}")
    say(f"Measures look at {result.view}, in {result.bins} bins of equal {result.binning}.\n")
    for key in METRICS:
        line = f"{tables.HEADINGS[key]:24}{tables.metric_text(key, getattr(result, key)):10}"
        if interval := result.intervals.get(key):
            line += "95% interval " + " to ".join(tables.metric_text(key, end) for end in interval)
        say(line.rstrip())
    if result.tags is not None:
        say("\nEach tag, worst first:")
        say_table(tables.tags_table(result.tags))
