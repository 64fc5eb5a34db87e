"""Helper columns: named intermediate values, sorted into the fewest steps."""

import re
from collections import Counter
from collections.abc import Iterable

INPUT = "_calib_input"  # the alias of the user's table
HELPER = re.compile(r"_calib_[a-z_]+\d+")

Step = dict[str, str]  # column name to expression


class Helpers:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._step_of: dict[str, int] = {}
        self._uses: Counter[str] = Counter()

    def let(self, word: str, value: str) -> str:
        """Name a value, in the first step that follows all that it uses. Returns the name."""
        used = (self._step_of.get(name, -1) for name in HELPER.findall(value))
        return self._add(word, value, 1 + max(used, default=-1))

    def let_input(self, word: str, value: str) -> str:
        """Name a value of the table's own columns, which only the first step can see."""
        return self._add(word, value, 0)

    def let_last(self, word: str, values: Iterable[str]) -> list[str]:
        """Name values in one new step."""
        step = len(self.steps)
        return [self._add(word, value, step) for value in values]

    def _add(self, word: str, value: str, step: int) -> str:
        self._uses[word] += 1
        name = f"_calib_{word}{self._uses[word]}"
        if step == len(self.steps):
            self.steps.append({})
        self.steps[step][name] = value
        self._step_of[name] = step
        return name
