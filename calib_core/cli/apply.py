"""calib apply."""

from ..calibrator import load
from ..deploy import apply_file, check_options
from ..reading import read_table
from ..util import counted
from .check import progress_bar, say_check
from .flags import Flags
from .inputs import check_outputs, hints_of
from .printing import say, say_notes


def run(flags: Flags) -> None:
    check_outputs(flags, "output")
    calibrator = load(flags["calibrator_file"])
    options = check_options(by=flags["by"], period=flags["period"]) if flags["check"] else None
    labels = flags["labels_file"] and read_table(flags["labels_file"])
    with progress_bar() as progress:
        applied = apply_file(
            calibrator,
            flags["file"],
            flags["output"],
            hints_of(flags),
            check=options,
            labels=labels,
            progress=progress,
        )
    written = f'Wrote {counted(applied.rows)} to "{flags["output"]}".'
    say(written if applied.calibrated == applied.rows else f"{written} {applied.summary}")
    notes = applied.notes
    if applied.check is not None:
        say_check(applied.check)
        notes += applied.check.notes
    say_notes(notes)
