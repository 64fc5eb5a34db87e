"""Helper columns: named intermediate values, sorted into the fewest steps."""

from collections import Counter
from collections.abc import Iterable

from ....util import Array
from .dialects import HELPER, Dialect, Step


class Helpers:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.steps: list[Step] = []
        self.logs: dict[str, str] = {}  # for a probability that came as a log: that log
        self._step_of: dict[str, int] = {}
        self._uses: Counter[str] = Counter()

    def let(self, word: str, value: str) -> str:
        """Name a value, in the first step that follows all that it uses. Returns the name."""
        used = (self._step_of.get(name, -1) for name in HELPER.findall(value))
        return self._add(word, value, 1 + max(used, default=-1))

    def let_input(self, word: str, value: str) -> str:
        """Name a value of the table's own columns, which only the first step can see."""
        return self._add(word, value, 0)

    def let_each(self, word: str, values: Iterable[str]) -> list[str]:
        return [self.let(word, value) for value in values]

    def let_last(self, word: str, values: Iterable[str]) -> list[str]:
        """Name values in one new step."""
        step = len(self.steps)
        return [self._add(word, value, step) for value in values]

    def count_below(self, cuts: Array, value: str, inclusive: bool) -> str:
        return self.let("bin", self.dialect.count_below(cuts, value, inclusive, self.let))

    def _add(self, word: str, value: str, step: int) -> str:
        self._uses[word] += 1
        name = f"_calib_{word}{self._uses[word]}"
        if step == len(self.steps):
            self.steps.append({})
        self.steps[step][name] = value
        self._step_of[name] = step
        return name


def clipped(value: str, low: float, high: float) -> str:
    """Clip to whole-number bounds. NULL and NaN become a bound, so later steps cannot fail."""
    return f"least(greatest({value}, {low:.0f}), {high:.0f})"
