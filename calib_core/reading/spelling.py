"""Recognise one class under its spellings: in labels, in headers, in another file."""

import re
from collections.abc import Callable, Container, Iterable, Sequence

from ..data import known_pair
from . import cells, words

# From strict to loose. R and SQL engines replace the punctuation of a class name in a header.
_KEYS: tuple[Callable[[str], str], ...] = (
    str,
    str.casefold,
    lambda name: re.sub(r"[\W_]+", " ", name.casefold()).strip() if name[:1] != "-" else name,
)
_BOUNDARY = re.compile(
    r"(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)|(?<=\d)(?=\D)|(?<=[a-z])(?=[A-Z])|(?<=[^ -~])"
)


def same_classes(
    names: Iterable[str], classes: Sequence[str], in_headers: bool = False
) -> dict[str, str]:
    """The class that each name spells, for the names that spell exactly one."""
    found: dict[str, str] = {}
    left = list(names)
    for key in _KEYS if in_headers else _KEYS[:2]:
        if not left:
            break
        spelled: dict[str, list[str]] = {}
        for name in classes:
            spelled.setdefault(key(name), []).append(name)
        found |= {n: match[0] for n in left if len(match := spelled.get(key(n), [])) == 1}
        left = [name for name in left if name not in found]
    return found


def equivalent_classes(names: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """Like `same_classes`, but across conventions too: POSITIVE or LABEL_1 for 1."""
    if found := same_classes(names, classes):
        return found
    ours, theirs = pair_of(names), pair_of(classes)
    if ours and theirs:
        return dict(zip(ours, theirs, strict=True))
    numbers = {name: re.fullmatch(r"(?i)(?:label|class)_?([0-9]+)", name) for name in names}
    if all(name.isdecimal() for name in classes):
        return {name: match[1] for name, match in numbers.items() if match}
    return {}


def pair_of(names: Sequence[str]) -> tuple[str, ...] | None:
    return known_pair(names) if 0 < len(names) <= 2 else None


def real_classes(names: Iterable[str]) -> list[str]:
    """The names that cannot be mistaken for a missing value."""
    return [name for name in names if not cells.is_missing(name)]


def label_classes(names: Sequence[str], header: str) -> list[str]:
    """A column's labels without missing values, draws, repeated headers and "no label" codes."""
    others = {"0.5", header, *codes_among(names)}
    return [name for name in real_classes(names) if name not in others]


def codes_among(names: Sequence[str]) -> list[str]:
    """The labels, such as -100, that by convention mean "no label" beside classes from 0 up."""
    codes = [name for name in names if re.fullmatch("-(1|9+|100)|99+|255", name)]
    others = [name for name in real_classes(names) if name not in codes]
    if pair_of(real_classes(names)) or any(re.match("-[0-9]", name) for name in others):
        return []
    highest = max((float(name) for name in others if name.isdecimal()), default=0)
    return [code for code in codes if not 0 <= int(code) <= 2 * highest + 20]


def tags_in(cell: str, known: Container[str] = ()) -> list[str]:
    """The tags in a cell such as "a|b", "['a', 'b']" or "[0 3]"."""
    if cell in known:
        return [cell]
    parts = [part.strip(" '\"") for part in re.split(r"[,;|]|' '", cell.strip("[](){} "))]
    parts = [
        tag for part in parts for tag in (part.split() if known and part not in known else [part])
    ]
    return [cells.class_text(part) for part in parts if part in known or not cells.is_missing(part)]


def boundaries(name: str) -> list[int]:
    """The places where a header could be cut between a class name and the rest."""
    return sorted({0, len(name), *(match.start() for match in _BOUNDARY.finditer(name[:80]))})


def shared_start(names: Sequence[str]) -> str:
    low, high = min(names), max(names)
    return next((low[:i] for i, letter in enumerate(low) if letter != high[i]), low)


def shared_end(names: Sequence[str]) -> str:
    return shared_start([name[::-1] for name in names])[::-1]


def tags_of(headers: Sequence[str], labels: Sequence[str] = ()) -> tuple[str, ...]:
    """The class names within headers such as "P(cat)", spelled as the labels spell them."""
    first, shortest = headers[0], min(map(len, headers))
    lead, trail = len(shared_start(headers)), len(shared_end(headers))
    starts = [cut for cut in boundaries(first) if cut <= lead][::-1][:5]
    ends = [len(first) - cut for cut in boundaries(first) if len(first) - cut <= trail][:4]
    best, most = tuple(headers), -1
    for start in dict.fromkeys([*starts, 0, lead]):
        for end in dict.fromkeys([*ends, 0]):
            if start + end >= shortest:
                continue
            tags = [cells.class_text(header[start : len(header) - end]) for header in headers]
            spelled = same_classes(tags, labels, in_headers=True)
            named = tuple(spelled.get(tag, tag) for tag in tags)
            if len(spelled) > most and len(set(named)) == len(named) and all(named):
                best, most = named, len(spelled)
            if most >= min(len(labels), len(headers)):
                return best
    return _by_mention(headers, labels) or best


def _by_mention(headers: Sequence[str], labels: Sequence[str]) -> tuple[str, ...]:
    """For uneven headers such as "p_flat" and "p_up_move": the one label that each mentions."""
    if len(labels) != len(headers) or len(labels) > 100:
        return ()
    spaced = {name: f" {' '.join(words.words(name))} " for name in (*headers, *labels)}
    found = [[name for name in labels if spaced[name] in spaced[header]] for header in headers]
    tags = tuple(max(names, key=len, default="") for names in found)
    return tags if set(tags) == set(labels) else ()


def class_in_header(header: str, classes: Sequence[str]) -> str | None:
    """The class that a header such as "prob_cat" names; none in "no_show_prob" or "model_0"."""
    plain = header.rstrip(")]'\" ")
    cuts = boundaries(plain)
    parts = [(plain[cut:], plain[:cut]) for cut in cuts]
    parts += [(plain[:cut], plain[cut:]) for cut in reversed(cuts)]
    for part, rest in parts:
        tag = cells.class_text(part)
        if (tag[:1].isalnum() or tag in classes) and (not rest or words.is_plain(rest)):
            for name in same_classes([tag], classes, in_headers=True).values():
                return name
    return None


def is_against_rest(classes: Sequence[str]) -> bool:
    return len(classes) == 2 and classes[0] == f"not {classes[1]}"
