"""calib apply."""

from tqdm import tqdm

from ..calibrator import load
from ..deploy import apply_file
from ..util import counted
from .flags import Flags
from .inputs import check_outputs, hints_of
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
    say(f'Wrote {counted(applied.rows)} to "{flags["output"]}". {applied.summary}')
    say_notes(applied.notes)
