"""Errors, blocks, bins and atomic writes: helpers that know nothing of predictions."""

from .bins import (
    BINNINGS,
    DEFAULT_BINS,
    LOG_ODDS_EDGES,
    check_bins,
    cuts_before,
    log_odds_bin,
    mass_starts,
    width_bin,
    width_edges,
)
from .blocks import (
    BLOCK_CELLS,
    TALL_BLOCK_ROWS,
    Array,
    extremes,
    fill_blocks,
    in_parallel,
    row_blocks,
    stop_if_asked,
    stop_signal,
    sum_blocks,
)
from .decimals import short_cuts, short_decimals
from .displayed import Displayed
from .errors import CalibrationError, Note, Setting, require_choice, require_whole, worded
from .files import replacing, require_writable, write_file
from .pooling import Pooled, pool
from .wording import counted, listed, percent, points
