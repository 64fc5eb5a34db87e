"""Keep a smooth map from running on into a range of scores that has no labels.

A slope that was fitted on the top scores alone can be anything, and carried on to the middle it
gives probabilities such as 3e-10. Where there are no labels, the best guess is the model's own
probability, so the map returns to that.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..data import LabelGap, View
from ..util import Array
from .map_inputs import Logits, MapInput, input_of
from .maps import LogitCurve, Map, SmoothMap

POINTS = 65  # on the labelled range
REACH = 50  # how far the curve goes on past its last bend, in logits


def within_labels(mapping: Map, view: View, gaps: Sequence[LabelGap]) -> Map:
    """The map on the range of these rows, and the model's own probabilities in gaps beyond it.

    The straight piece that joins the two has a slope between a half and two, in logits. A gap
    between labelled ranges needs nothing, and neither does a map with steps, which ends flat.
    """
    below = any(gap.low == -np.inf for gap in gaps)
    above = any(gap.high == np.inf for gap in gaps)
    if not (below or above) or not isinstance(mapping, SmoothMap):
        return mapping
    scores = input_of(view)
    z = scores.logits(mapping.epsilon)
    # Rounded outwards, so that the ends are not two of the user's rows.
    low, high = np.floor(10 * z.min()) / 10, np.floor(10 * z.max() + 1) / 10
    x = np.linspace(low, high, POINTS)
    if not below:
        x = np.append(low - REACH, x)
    if not above:
        x = np.append(x, high + REACH)
    x, y = _on_logits(mapping, scores, x)
    if below:
        join = min(x[0], y[0]) - max(abs(y[0] - x[0]), 1)
        x, y = (np.append([join - REACH, join], points) for points in (x, y))
    if above:
        join = max(x[-1], y[-1]) + max(abs(y[-1] - x[-1]), 1)
        x, y = (np.append(points, [join, join + REACH]) for points in (x, y))
    return LogitCurve(x, y, mapping.epsilon)


def _on_logits(mapping: SmoothMap, reference: MapInput, z: Array) -> tuple[Array, Array]:
    """Points of the map at these logits, or as near as scores like `reference` can come."""
    if isinstance(reference, Logits):
        return z, mapping.logits(Logits(z))
    epsilon = mapping.epsilon
    probabilities = (expit(z) * (1 + 2 * epsilon) - epsilon).clip(0, 1)
    scores = replace(reference, values=probabilities)
    reached, first = np.unique(scores.logits(epsilon), return_index=True)
    return reached, mapping.logits(scores)[first]
