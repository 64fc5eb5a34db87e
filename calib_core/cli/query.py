"""calib query."""

from ..data import SCALES
from ..deploy import sample_query, summary_query
from ..util import require_choice
from .flags import Flags
from .printing import write


def run(flags: Flags) -> None:
    require_choice("scale", flags["scale"], SCALES)
    flags.pop("by")
    if (rows := flags.pop("sample")) is None:
        write(summary_query(**flags).encode())
    else:
        write(sample_query(dialect=flags["dialect"], table=flags["table"], rows=rows).encode())
