"""Find the columns that belong together, as one column per class."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data import Scale, scales
from ...util import Array
from ..profiles import Members, Profile
from ..spelling import boundaries, same_classes, shared_end, shared_start
from ..table import is_unnamed
from .scale import NEARLY_ALL, SUMMING_SCALES, as_shares, distance_from_one, share_on_scale

MAX_RUNS = 12
MAX_CHANCE_DISTANCE = 0.03
MAX_REGRESSED_COLUMNS = 200

Vocabularies = Sequence[Sequence[str]]  # the classes that each possible truth holds


class Distribution(NamedTuple):
    """Columns whose rows sum to 1."""

    members: Members
    scale: Scale
    distance: float  # from a sum of exactly 1


def stacked(members: Sequence[Profile]) -> Array:
    return np.column_stack([profile.values for profile in members])


def shared_header(members: Members) -> str:
    """What the headers of a set have in common."""
    names = [profile.name for profile in members]
    return names[0] if len(names) == 1 else f"{shared_start(names)} {shared_end(names)}"


def families(profiles: Sequence[Profile], vocabularies: Vocabularies) -> list[Members]:
    """Sets of columns whose headers start or end alike, or are the names of classes."""
    by_trait: dict[tuple[str, str], list[Profile]] = defaultdict(list)
    for profile in profiles:
        for trait in _traits(profile.name):
            by_trait[trait].append(profile)
    groups = [tuple(members) for members in by_trait.values()]

    headers = [profile.name for profile in profiles]
    for classes in vocabularies:
        class_headers = same_classes(headers, classes, in_headers=True)
        groups.append(tuple(profile for profile in profiles if profile.name in class_headers))

    # prob1_outcome starts like prob1, so each family is also tried without its whole numbers.
    groups += [tuple(profile for profile in group if profile.fractions) for group in groups]
    return [group for group in dict.fromkeys(groups) if len(group) > 1]


def _traits(header: str) -> list[tuple[str, str]]:
    if is_unnamed(header):
        return []
    traits = [("numbered", "")] if header.isdecimal() else []
    for cut in boundaries(header)[1:-1]:
        traits += [("starts with", header[:cut]), ("ends with", header[cut:])]
        if header[cut:].isdecimal():
            traits.append(("numbered", header[:cut]))
    return traits


def distributions(profiles: Sequence[Profile], families: Sequence[Members]) -> list[Distribution]:
    """The sets of columns that sum to 1, with no column in two of them."""
    found = [each for scale in SUMMING_SCALES for each in _summing(profiles, families, scale)]
    chosen: list[Distribution] = []
    taken: set[Profile] = set()
    for closest in sorted(found, key=lambda each: each.distance):
        if not taken.isdisjoint(closest.members):
            continue
        # A class that is never likely adds nothing to the sum, but belongs all the same.
        supersets = [
            other.members
            for other in found
            if other.distance <= 2 * closest.distance + 1e-3
            and taken.isdisjoint(other.members)
            and set(other.members) >= set(closest.members)
        ]
        members = max(supersets, key=len)
        chosen.append(closest._replace(members=members))
        taken.update(members)
    return chosen


def _summing(
    profiles: Sequence[Profile], families: Sequence[Members], scale: Scale
) -> list[Distribution]:
    """Every set that sums to 1 on this scale, among families, neighbours and scattered columns."""
    on_scale = {each for each in profiles if share_on_scale(each.values, scale) > NEARLY_ALL}
    groups = [family for family in families if on_scale.issuperset(family)]
    fractional = [each for each in profiles if each in on_scale and each.fractions]
    if len(fractional) > 1:
        shares = as_shares(stacked(fractional), scale)
        mostly_filled = np.isnan(shares).mean(axis=1) < 0.5
        shares = np.nan_to_num(shares[mostly_filled]).clip(-1, 2)
        groups += _neighbours(fractional, shares) + _scattered(fractional, shares)

    found = []
    for group in dict.fromkeys(groups):
        values = stacked(group)
        distance = distance_from_one(values, scale)
        if distance is None or (scale == "percent" and not (values > 1).any()):
            continue
        # Among the scores of many tags, some run of neighbours comes near 1 by chance.
        is_part_of_family = any(set(group) < set(family) for family in families)
        if distance < MAX_CHANCE_DISTANCE or group in families or not is_part_of_family:
            found.append(Distribution(group, scale, distance))
    return found


def _neighbours(profiles: Sequence[Profile], shares: Array) -> list[Members]:
    """Runs of neighbouring columns whose means add up to 1. `shares` is (rows, columns)."""
    if not len(shares):
        return []
    running_total = np.concatenate([[0], shares.mean(axis=0).cumsum()])
    runs = []
    for start in range(len(profiles) - 1):
        first_end = start + 2
        distances = np.abs(running_total[first_end:] - running_total[start] - 1)
        closest = distances.min()
        end = first_end + int(np.flatnonzero(distances <= closest + 1e-4)[-1])
        if closest < scales.sum_slack(end - start):
            runs.append((closest, start, end))
    return [tuple(profiles[start:end]) for _, start, end in sorted(runs)[:MAX_RUNS]]


def _scattered(profiles: Sequence[Profile], shares: Array) -> list[Members]:
    """The columns that take a coefficient of 1 when the constant 1 is regressed on all."""
    if not 2 < len(profiles) <= MAX_REGRESSED_COLUMNS or len(shares) <= 2 * len(profiles):
        return []
    coefficients = np.linalg.lstsq(shares, np.ones(len(shares)))[0]
    members = tuple(profiles[index] for index in np.flatnonzero(coefficients > 0.9).tolist())
    return [members] if len(members) > 1 else []
