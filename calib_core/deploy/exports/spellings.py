"""The ways that a class or a segment's value reads, once an engine has made its cell text."""

import re
from collections.abc import Sequence


def segment_spellings(values: Sequence[str]) -> dict[str, int]:
    """Each spelling, with its value's index. A value's own spelling wins over another's variant."""
    own = {value: index for index, value in enumerate(values)}
    variants = {variant: index for value, index in own.items() for variant in _variants(value)}
    return own | {variant: index for variant, index in variants.items() if variant not in own}


def class_spellings(classes: Sequence[str]) -> dict[str, int]:
    found = segment_spellings(classes)
    if len(classes) == 2:
        for index, name in enumerate(classes):
            for numbered in (f"1:{name}", f"2:{name}"):  # as Weka writes them
                found.setdefault(numbered, index)
    return found


def _variants(value: str) -> list[str]:
    if re.fullmatch(r"-?\d+", value):
        return [f"{value}.0"]
    if value.lower() in ("true", "false"):
        return [value.lower(), value.title(), value.upper()]
    return []
