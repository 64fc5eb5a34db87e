"""A fitted calibrator (inputs, map, adjustments by segment and policy) and its JSON file."""

from .by_segment import segment_names
from .calibrator import Calibrator, from_json, load
from .files import FORMAT
from .preparing import Prepared
from .reference import Reference, bin_centres, cell_count, reference_of, score_cells, with_reference
