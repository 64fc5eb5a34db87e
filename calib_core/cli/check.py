"""calib check."""

import sys

from ..calibrator import load
from ..deploy import Check, check
from ..display import check_tables
from .flags import Flags
from .inputs import reading_settings
from .printing import print_json, say, say_notes, say_table


def run(flags: Flags) -> None:
    options = {name: flags[name] for name in ("tolerance", "fail_on_shift", "base_rate")}
    calibrator = load(flags["calibrator_file"])
    found = check(calibrator, flags["file"], **options, **reading_settings(flags))
    if flags["as_json"]:
        print_json(found.to_dict())
    else:
        say_check(found)
        for table in (check_tables.findings_table(found), check_tables.periods_table(found)):
            if len(table):
                say("")
                say_table(table)
        say_notes(found.notes)
    if found.status == "broken":
        sys.exit(1)


def say_check(found: Check) -> None:
    for sentence in filter(None, [found.summary, *found.details, found.next_step]):
        say(sentence)
