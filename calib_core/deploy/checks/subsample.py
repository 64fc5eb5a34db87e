"""A bounded sample of a stream of rows, for the estimates that need whole rows."""

import numpy as np

from ...util import Array


class Subsample:
    """At most `size` rows, weighted to stand for all (priority sampling: Duffield et al. 2007).

    A row's priority is its count times its interest, over a uniform random number. The rows with
    the highest priorities are kept, and `bar` is the highest priority that was dropped.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.bar = 0.0
        self._random = np.random.default_rng(0)
        self._parts: list[dict[str, Array]] = []

    def add(self, counts: Array, interest: Array, **columns: Array) -> None:
        priority = counts * interest / (1 - self._random.random(len(counts)))
        kept = np.flatnonzero(priority > self.bar)
        part = {"priority": priority, "counts": counts, "interest": interest, **columns}
        self._parts.append({name: values[kept] for name, values in part.items()})
        if sum(len(part["priority"]) for part in self._parts) > 2 * self.size:
            self._thin()

    def rows(self) -> tuple[Array, dict[str, Array]]:
        """How many rows each kept row stands for, and their columns."""
        kept = self._thin()
        return np.maximum(kept["counts"], self.bar / kept["interest"]), kept

    def _thin(self) -> dict[str, Array]:
        joined = {
            name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]
        }
        priority = joined["priority"]
        if len(priority) > self.size:
            self.bar = float(np.partition(priority, -self.size - 1)[-self.size - 1])
            joined = {name: values[priority > self.bar] for name, values in joined.items()}
        self._parts = [joined]
        return joined
