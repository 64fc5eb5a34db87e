"""calib evaluate."""

import shlex
import sys

import pandas as pd

from ..display import captions, tables
from ..measures import Evaluation, breakdown, evaluate, find_segments
from ..reading import describe_reading
from ..util import CalibrationError, counted
from .flags import Flags
from .inputs import read_data
from .printing import print_json, say, say_notes, say_table

OF_THE_DATA = ("rows", "kind", "classes", "scale")
OF_THE_EVALUATION = ("view", "verdict", "summary", "details", "notes", "bins", "binning")


def run(flags: Flags) -> None:
    data = read_data(flags)
    bins = {"bins": flags["bins"], "binning": flags["binning"]}
    result = evaluate(data, **bins)
    max_ece = flags["max_ece"]
    if max_ece is not None and result.is_plain:
        raise CalibrationError(
            "These scores state no probability, so they have no ECE.", "Leave out {}.", "max_ece"
        )
    groups = None
    if flags["by"] or flags["period"]:
        by = _columns_named(flags["by"], data.columns)
        groups = breakdown(data, by, period=flags["period"], day_first=flags["day_first"], **bins)
    segments = find_segments(data)

    if flags["as_json"]:
        _print_json(result, segments, groups)
    else:
        _print(result, segments, groups)
    if max_ece is not None and not result.ece <= max_ece:
        say(f"ECE {result.ece:.6f} is above --max-ece {max_ece:g}.", to_stderr=True)
        sys.exit(1)


def _columns_named(by: str | None, columns: pd.DataFrame | None) -> list[str] | None:
    """Commas part several names, unless they belong to one column's name."""
    if not by:
        return None
    if columns is not None and by in columns:
        return [by]
    return [name.strip() for name in by.split(",")]


def _print_json(result: Evaluation, segments: pd.DataFrame, groups: pd.DataFrame | None) -> None:
    figures = (*OF_THE_EVALUATION, *tables.ALL_METRICS, "intervals", "tags")
    print_json(
        {
            **{key: getattr(result.data, key) for key in OF_THE_DATA},
            "reading": describe_reading(result.data),
            **{key: getattr(result, key) for key in figures},
            "segments": segments,
            "breakdown": groups,
        }
    )


def _print(result: Evaluation, segments: pd.DataFrame, groups: pd.DataFrame | None) -> None:
    data = result.data
    say(f"{result.summary}\n{result.details}".strip())
    if len(segments):
        say(segments.attrs["headline"])
    if len(segments) and groups is None:
        by = shlex.quote(",".join(segments["columns"].iloc[0]))
        say(f"See each group with --by {by}.")
    say_table(tables.figures_table(result))
    say(f"{counted(data.rows)}, {data.kind}. {describe_reading(data)}")
    say(captions.whole_file(result))
    if result.is_plain:
        say_table(tables.bins_table(result.reliability, data.model_output.origin.levels))
    if result.tags is not None:
        say("Each tag, worst first:")
        say_table(tables.tags_table(result.tags))
    if groups is not None:
        say(f"By {groups.attrs['by']}: {groups.attrs['headline']} {groups.attrs['order']}")
        say_table(tables.breakdown_table(groups))
    say_notes(result.notes)
