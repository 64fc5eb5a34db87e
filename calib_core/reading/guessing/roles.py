"""Which column has which role. Each step of the guessing takes this record and returns another."""

from dataclasses import dataclass, replace

import numpy as np

from ...util import Array
from ..layout import Truth
from ..profiles import Members, Profile, TableProfile
from .score_set import ScoreSet


@dataclass(frozen=True, eq=False)
class TagTruth:
    """Truth with a 0 or 1 per class."""

    truth: Truth
    members: Members
    matrix: Array  # (sampled rows, classes); negative or NaN where a cell holds neither


@dataclass(frozen=True, eq=False)
class Roles:
    table: TableProfile
    scores: ScoreSet
    rivals: tuple[ScoreSet, ...] = ()  # the candidates that the scores were preferred to
    lower_ranks: Members = ()  # such as top2_class and top2_prob, which get no role
    chose_model: bool = False  # the setting `model` picked the scores
    count: Profile | None = None
    predicted: Profile | None = None
    is_confidence: bool = False  # the score is the confidence in `predicted`
    label: Profile | None = None  # for one true class per row
    tags: TagTruth | None = None  # or else for a 0 or 1 per class
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Roles":
        return replace(self, notes=(*self.notes, *notes))

    @property
    def free(self) -> list[Profile]:
        """The table's own columns that have no role yet."""
        taken = {*self.scores.members, *self.lower_ranks, self.count, self.predicted, self.label}
        taken.update(self.tags.members if self.tags else ())
        return [profile for profile in self.table.unnamed if profile not in taken]

    @property
    def label_pool(self) -> list[Profile]:
        """The columns in which the true labels may be."""
        if self.table.hints.label == "":
            return []
        pool = self.table.named["label"] or self.table.in_labels_file or self.free
        return [profile for profile in pool if profile is not self.predicted]

    @property
    def counts(self) -> Array | None:
        """How many rows each sampled row stands for."""
        if self.count is None or self.count.is_vector:
            return None
        return np.nan_to_num(self.count.sample.counts()).clip(0, 1e18)

    def columns_by_role(self) -> dict[str, Members]:
        """The columns of each of ROLES, whether named or found."""
        found = {"count": self.count, "predicted": self.predicted, "label": self.label}
        by_role = {**self.table.named, "scores": self.scores.members}
        by_role |= {role: (profile,) for role, profile in found.items() if profile}
        if self.tags:
            by_role["label"] = self.tags.members
        return by_role
