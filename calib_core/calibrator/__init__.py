"""A fitted calibrator (classes, input scale, map and policy) and its JSON file."""

from .calibrator import Calibrator, from_json, load
from .entries import FORMAT
from .reference import Reference, bin_centres, cell_count, reference_of, score_cells, with_reference
