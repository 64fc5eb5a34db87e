"""A review band: flag the rows above one cut, and clear those below another."""

from dataclasses import replace

import numpy as np

from ..util import Array
from .chooser import RuleChooser
from .rule import ThresholdChoice
from .search import CutSearch


def clearing_search(chooser: RuleChooser) -> CutSearch:
    """A negative predictive value is the precision of the negative class."""
    return chooser.search(chooser.data.classes[0], "npv")


def band_rules(
    chooser: RuleChooser, precision: float, npv: float
) -> tuple[ThresholdChoice, ThresholdChoice]:
    """The rules that flag and that clear, leaving the fewest rows between them.

    Each side's test vouches for all the cuts that it passes at once, so any pair may be taken.
    Where the two sides would overlap, one cut meets both targets, and nothing is left to review.
    """
    flagging, clearing = chooser.search(None), clearing_search(chooser)
    flag_cuts = np.flatnonzero(flagging.reaching(precision))
    clear_cuts = np.flatnonzero(clearing.reaching(npv))
    pair = _closest_pair(flagging, flag_cuts, clearing, clear_cuts)
    if pair is None:
        return chooser.choose(flagging, precision, None), chooser.choose(clearing, npv, None)

    flag_at, clear_at = pair
    flag = chooser.rule_at(flagging, flag_at, precision, None)
    clear = chooser.rule_at(clearing, clear_at, npv, None)
    if flagging.rows_selected[flag_at] + clearing.rows_selected[clear_at] == chooser.data.rows:
        clear = replace(clear, value=flag.value, at_most=True)
    return chooser.finished(flag), chooser.finished(clear)


def _closest_pair(
    flagging: CutSearch, flag_cuts: Array, clearing: CutSearch, clear_cuts: Array
) -> tuple[int, int] | None:
    """Of the pairs that leave the fewest rows, the one whose flagging cut is nearest to a half."""
    not_flagged = flagging.view.rows - flagging.rows_selected[flag_cuts]
    cleared = clearing.rows_selected[clear_cuts]
    # For each flagging cut, the clearing cut that takes the most rows, and none that is flagged.
    partner = cleared.searchsorted(not_flagged, side="right") - 1
    possible = np.flatnonzero(partner >= 0)
    if not len(possible):
        return None
    reviewed = not_flagged[possible] - cleared[partner[possible]]
    closest = possible[reviewed == reviewed.min()]
    best = closest[np.abs(flagging.cuts.scores[flag_cuts[closest]] - 0.5).argmin()]
    return int(flag_cuts[best]), int(clear_cuts[partner[best]])
