"""calib apply."""

from tqdm import tqdm

from ..calibrator import load
from ..deploy import apply_file, check
from ..util import CalibrationError, counted
from .check import say_check
from .flags import Flags
from .inputs import check_outputs, hints_of, reading_settings
from .printing import say, say_notes


def run(flags: Flags) -> None:
    check_outputs(flags, "output")
    calibrator = load(flags["calibrator_file"])
    with tqdm(total=1, disable=None, leave=False, bar_format="{l_bar}{bar}| {remaining}") as bar:
        applied = apply_file(
            calibrator,
            flags["file"],
            flags["output"],
            hints_of(flags),
            progress=lambda share: bar.update(share - bar.n),
        )
    some = "" if applied.calibrated == applied.rows else f" {applied.summary}"
    say(f'Wrote {counted(applied.rows)} to "{flags["output"]}".{some}')
    notes = applied.notes
    if flags["check"] and flags["file"].is_file():  # a pipe can be read only once
        try:
            found = check(calibrator, flags["file"], **reading_settings(flags))
        except CalibrationError as error:  # the output stands without the check
            notes += (error.note.after("The calibrator was not checked on these rows. "),)
        else:
            say_check(found)
            notes += found.notes
    say_notes(notes)
