"""Recognise one class under its spellings: in labels, in headers, in another file."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import product

from ..data import known_pair
from . import cells, words


def _without_punctuation(name: str) -> str:
    """R and SQL engines replace the punctuation of a class name in a header."""
    if name.startswith("-"):
        return name
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


# Ways to compare names, from strict to loose.
_KEYS: tuple[Callable[[str], str], ...] = (str, str.casefold)
_HEADER_KEYS = (*_KEYS, _without_punctuation)
_BOUNDARY = re.compile(
    r"(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)|(?<=\d)(?=\D)|(?<=[a-z])(?=[A-Z])|(?<=[^ -~])"
)


def same_classes(
    names: Iterable[str], classes: Sequence[str], in_headers: bool = False
) -> dict[str, str]:
    """The class that each name spells, for the names that spell exactly one."""
    found: dict[str, str] = {}
    unmatched = list(names)
    for key in _HEADER_KEYS if in_headers else _KEYS:
        if not unmatched:
            break
        classes_by_key = defaultdict(list)
        for name in classes:
            classes_by_key[key(name)].append(name)
        for name in unmatched:
            if len(matches := classes_by_key[key(name)]) == 1:
                found[name] = matches[0]
        unmatched = [name for name in unmatched if name not in found]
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
    """(negative, positive), if the one or two names are such as no and yes."""
    return known_pair(names) if 0 < len(names) <= 2 else None


def real_classes(names: Iterable[str]) -> list[str]:
    """The names that cannot be mistaken for a missing value."""
    return [name for name in names if not cells.is_missing(name)]


def label_classes(names: Sequence[str], header: str) -> list[str]:
    """A column's labels without missing values, draws, repeated headers and "no label" codes."""
    others = {"0.5", header, *codes_among(names)}
    return [name for name in real_classes(names) if name not in others]


def codes_among(names: Sequence[str]) -> list[str]:
    """The labels that by convention mean "no label", such as -1, -100, 999 and 255.

    A negative one is a class in the pair -1 and 1, and beside other negative classes. A positive
    one is a code only far above the other classes: 99 is a class of CIFAR-100.
    """
    suspects = [name for name in names if re.fullmatch("-(1|9+|100)|99+|255", name)]
    others = [name for name in real_classes(names) if name not in suspects]
    is_known_pair = pair_of(real_classes(names)) is not None
    has_negative_classes = any(re.match("-[0-9]", name) for name in others)
    if is_known_pair or has_negative_classes:
        return []
    highest_class = max((float(name) for name in others if name.isdecimal()), default=0)
    far_above = 2 * highest_class + 20
    return [name for name in suspects if int(name) < 0 or int(name) > far_above]


def tags_in(cell: str, known: Container[str] = ()) -> list[str]:
    """The tags in a cell such as "a|b", "['a', 'b']" or "[0 3]". `known` is in lower case."""
    if cell.casefold() in known:
        return [cell]
    tags: list[str] = []
    for part in re.split(r"[,;|]|' '", cell.strip("[](){} ")):
        part = part.strip(" '\"")
        # A space is part of a name, unless the known tags show otherwise.
        tags += part.split() if known and part.casefold() not in known else [part]
    tags = [tag for tag in tags if tag.casefold() in known or not cells.is_missing(tag)]
    return [cells.class_text(tag) for tag in tags]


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
    best, most_matched = tuple(headers), -1
    for start, end in _ways_to_trim(headers):
        trimmed = [cells.class_text(header[start : len(header) - end]) for header in headers]
        spelled = same_classes(trimmed, labels, in_headers=True)
        tags = tuple(spelled.get(tag, tag) for tag in trimmed)
        if len(spelled) > most_matched and len(set(tags)) == len(tags) and all(tags):
            best, most_matched = tags, len(spelled)
        if most_matched >= min(len(labels), len(headers)):
            return best
    return _by_mention(headers, labels) or best


def _ways_to_trim(headers: Sequence[str]) -> list[tuple[int, int]]:
    """How many shared letters could go from the start and from the end; the most first."""
    first, shortest = headers[0], min(map(len, headers))
    same_start, same_end = len(shared_start(headers)), len(shared_end(headers))
    cuts = boundaries(first)
    starts = [cut for cut in reversed(cuts) if cut <= same_start][:5]
    ends = [len(first) - cut for cut in cuts if len(first) - cut <= same_end][:4]
    ways = product(dict.fromkeys([*starts, 0, same_start]), dict.fromkeys([*ends, 0]))
    return [(start, end) for start, end in ways if start + end < shortest]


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
        could_be_class = tag[:1].isalnum() or tag in classes
        rest_says_score = not rest or words.is_plain(rest)
        spelled = same_classes([tag], classes, in_headers=True)
        if could_be_class and rest_says_score and spelled:
            return spelled[tag]
    return None


def is_against_rest(classes: Sequence[str]) -> bool:
    """Whether the negative class stands for all labels but the positive one."""
    return len(classes) == 2 and classes[0] == f"not {classes[1]}"
