"""calib check."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from ..calibrator import load
from ..deploy import Check, check_options, check_source
from ..display import check_tables
from ..reading import read_table
from .flags import Flags
from .inputs import hints_of
from .printing import print_json, say, say_notes, say_table

MAX_LINES = 12  # of a table that nobody asked for; --json has all of them


def run(flags: Flags) -> None:
    calibrator = load(flags["calibrator_file"])
    options = check_options(
        flags["tolerance"], flags["fail_on"], flags["by"], flags["period"], flags["fail_on_shift"]
    )
    labels = flags["labels_file"] and read_table(flags["labels_file"])
    with progress_bar() as progress:
        found = check_source(
            calibrator,
            flags["file"],
            options,
            hints_of(flags),
            labels,
            flags["base_rate"],
            progress,
        )
    if flags["as_json"]:
        print_json(found.to_dict())
    else:
        say_check(found)
        _say_tables(found, asks_for_periods=bool(flags["period"] or flags["time"]))
        say_notes(found.notes)
    if found.status == "broken":
        sys.exit(1)


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share that is done. It shows only in a terminal."""
    layout = "{l_bar}{bar}| {remaining}"
    with tqdm(total=1, disable=None, leave=False, delay=1, bar_format=layout) as bar:
        yield lambda share: bar.update(share - bar.n)


def say_check(found: Check) -> None:
    say(found.summary)
    if found.next_step:
        say(found.next_step)
    if found.details:
        say("")
    for sentence in found.details:
        say(sentence)


def _say_tables(found: Check, asks_for_periods: bool) -> None:
    tables = [check_tables.findings_table(found, is_brief=True), check_tables.segments_table(found)]
    for table in filter(len, tables):
        say_table(table.head(MAX_LINES))
        if len(table) > MAX_LINES:
            say(f"The other {len(table) - MAX_LINES:,} are in the output of --json.")
    periods = check_tables.periods_table(found)
    if len(periods) and (asks_for_periods or found.first_broken):
        say_table(periods)
