"""Apply a policy to calibrated Predictions, a block at a time."""

from collections.abc import Callable

import numpy as np

from ..data import Predictions, column_of
from ..util import Array, fill_blocks
from .policy import Policy


def decisions_for(policy: Policy, data: Predictions) -> Array:
    """`policy.decide` on each row."""
    return _by_block(policy.decide, bool if policy.all_matches else np.int32, policy, data)


def selections_for(policy: Policy, data: Predictions) -> Array:
    """`policy.selects` on each row."""
    return _by_block(policy.selects, bool, policy, data)


def _by_block(step: Callable[..., Array], dtype: type, policy: Policy, data: Predictions) -> Array:
    output, column = data.model_output, policy.segment_column
    codes = None if column is None else column.codes(column_of(data, column.name))

    def block(rows: slice) -> Array:
        predicted = None if output.predicted is None else output.predicted[rows]
        return step(output.block(rows), predicted, None if codes is None else codes[rows])

    shape = output.values.shape if policy.all_matches else data.design.size
    return fill_blocks(np.empty(shape, dtype), block, output.width)
