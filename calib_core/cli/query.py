"""calib query."""

from ..data import SCALES
from ..deploy import sample_query, summary_query
from ..util import require_choice
from .flags import Flags
from .printing import write


def run(flags: Flags) -> None:
    require_choice("scale", flags["scale"], SCALES)
    rows = flags.pop("sample")
    if rows is None:
        query = summary_query(**flags)
    else:  # whole rows, which hold every segment column anyway
        query = sample_query(dialect=flags["dialect"], table=flags["table"], rows=rows)
    write(query.encode())
