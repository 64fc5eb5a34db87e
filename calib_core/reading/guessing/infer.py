"""Settle one role after another: scores, counts, predicted classes, labels, classes."""

from dataclasses import replace

import numpy as np

from ...util import CalibrationError, Setting, listed
from ..hints import Hints, score_names
from ..joining import aligned_labels
from ..layout import Layout
from ..questions import NoLabelsError, several_models
from ..table import Table, is_unnamed
from . import fitted, tags, truth
from .arrange import class_layout, named_classes, tag_layout
from .candidates import ScoreSet, Support, score_set
from .counts import find_count
from .predicted import find_predicted, is_confidence
from .sample import Profile, profiles_of
from .scores import (
    models_among,
    notes_on,
    ranked_scores,
    refuse_long_form,
    refuse_shortened,
    runners_up,
    settled_scale,
)
from .truth import Output, require_best_fit

ROLES = ("label", "scores", "predicted", "count", "weight", "group", "time", "join")


class Guess:
    """Works out a table's layout. If it stops to ask, `roles` holds what it had found."""

    def __init__(
        self, table: Table, hints: Hints, labels: Table | None, like: fitted.Fitted | None
    ) -> None:
        self.table, self.hints, self.labels, self.like = table, hints, labels, like
        self.roles: dict[str, list[Profile]] = {role: [] for role in ROLES}
        self.notes: list[str] = []
        self.outside: list[Profile] = []  # the columns of the labels file
        self.chose_model = False
        self.rivals: list[ScoreSet] = []
        self.own: dict[str, Profile] = {}

    def layout(self, need_labels: bool = True) -> Layout:
        self._start()
        output = self._output(self._scores())
        layout = self._with_tags(output.scores, need_labels)
        if layout is None:
            others = [p for p in self._pool() if p.is_discrete and p is not output.predicted]
            label = self._label(output, others, need_labels)
            self.roles["label"] = [label] if label else []
            if label:
                # The score itself is a rival where it was guessed to be a confidence.
                is_open = output.is_confidence and self.hints.predicted is None
                rivals = [output.scores, *self.rivals] if is_open else self.rivals
                require_best_fit(output, label, rivals, [label, *(() if self.like else others)])
            layout = class_layout(output, label, self.hints, self.like)
        named = {role: self.roles[role][0].name for role in ROLES[3:-1] if self.roles[role]}
        columns = layout.truth.columns if layout.truth else ()
        name = columns[0].name if len(columns) == 1 else None
        origin = replace(layout.origin, label=name, **named)  # type: ignore[arg-type]
        return replace(layout, origin=origin, notes=(*self.notes, *layout.notes))

    def models(self) -> dict[str, tuple[str, ...]]:
        """The score columns of each model."""
        self._start()
        ranked = self._ranked()
        if self.hints.scores:  # each is then a model, however it ranks
            ranked = [replace(scores, support=Support.FULL) for scores in ranked]
        return {name: scores.names for name, scores in models_among(ranked).items()}

    def _start(self) -> None:
        """Sample the columns, and give them the roles that the user or the fit has named."""
        table, hints = self.table, self.hints
        columns, key = list(table.columns.values()), None
        if self.labels is not None and hints.label != "":
            outside, key, self.notes = aligned_labels(table, self.labels, hints)
            columns += outside
        profiles = profiles_of(columns, hints.ignore or ())
        self.own = dict(zip(table.names, profiles, strict=False))
        self.outside = profiles[len(self.own) :]
        self.roles["join"] = [self.own[key]] if key else []
        for role in ROLES[bool(self.outside) : -1]:
            names = filter(None, score_names(getattr(hints, role)) or ())
            names = (n if table.find(n) else n.removeprefix("1/") for n in names)
            self.roles[role] = [self.own[table.require(name, role).name] for name in names]
        if self.outside and (hints.label or len(self.outside) == 1):
            self.roles["label"] = self.outside
        given = [p.name for role in ROLES[bool(self.outside) : 5] for p in self.roles[role]]
        if len(set(given)) < len(given):
            twice = max(given, key=given.count)
            raise CalibrationError(f'Column "{twice}" is named twice. Give it one role.')
        for role in ROLES[3:-1] if self.like else ():
            if getattr(hints, role) is None:
                self.roles[role] = self._stored(role)

    def _stored(self, role: str) -> list[Profile]:
        """The columns that had this role in the fit, if all are here and free."""
        names = score_names(getattr(self.like.origin, role)) if self.like else None
        found = [self.table.find(name) for name in names or ()]
        profiles = [self.own[column.name] for column in found if column]
        is_free = role in ("group", "time") or set(profiles) <= set(self._free())
        return profiles if len(profiles) == len(found) and is_free else []

    def _free(self) -> list[Profile]:
        taken = {profile for profiles in self.roles.values() for profile in profiles}
        return [profile for profile in self.own.values() if profile not in taken]

    def _pool(self) -> list[Profile]:
        """Where the true labels may be."""
        return [] if self.hints.label == "" else self.roles["label"] or self.outside or self._free()

    def _ranked(self) -> list[ScoreSet]:
        free = self.roles["scores"] or self._free()
        lower_ranks = set(runners_up(free))
        self.own = {name: p for name, p in self.own.items() if p not in lower_ranks}
        known = [self.like.classes] if self.like else [self.hints.classes or ()]
        vocabularies = known if known[0] else tags.vocabularies(self._pool() or free)
        free = [profile for profile in free if profile not in lower_ranks]
        return ranked_scores(free, vocabularies, self.hints.scale)

    def _scores(self) -> ScoreSet:
        hints, like = self.hints, self.like
        members = self.roles["scores"]
        if hints.model and len(members) > 1 and self._is_model(hints.model):
            members = []
        names_model = hints.model and any(hints.model in name for name in self.own)
        if like and not members and not (names_model and self._is_model(hints.model)):
            members = self._stored("scores")
            if members and is_unnamed(members[0].name) and not any(p.fractions for p in members):
                members = []  # with no header, places may have shifted
        for profile in members:
            refuse_shortened(profile)
            if profile.is_vector and len(members) > 1:
                raise CalibrationError(f'Column "{profile.name}" holds vectors, so name it alone.')
        scores = score_set(tuple(members)) if members else self._search()
        self.roles["scores"] = list(scores.members)
        if like:
            return replace(scores, scale=fitted.scale_like(scores, like, hints.scale))
        scale, notes = (hints.scale, []) if hints.scale else settled_scale(scores)
        self.notes += notes
        return replace(scores, scale=scale)

    def _is_model(self, name: str | None) -> bool:
        return name in models_among(self._ranked())

    def _search(self) -> ScoreSet:
        hints, like = self.hints, self.like
        try:
            ranked = self._ranked()
            best, models = ranked[0], models_among(ranked)
            if hints.model in models:
                self.chose_model = True
                return models[hints.model]
            tied = tuple(p for s in ranked if s.rank == best.rank for p in s.members)
            flags = sum(p.column.width for p in self.outside if p.is_flag)
            if best.width == 1 and (hints.multilabel or flags == len(tied) > 1):
                return score_set(tied)
            if len(tied) > len(best.members):
                self.roles["scores"] = list(tied)
                if not like and hints.label != "" and all(p.is_id for p in self._pool()):
                    raise truth.no_labels()
                what = "columns" if best.width == 1 else "sets of columns"
                cause = f"{len(models)} {what} could each be the score"
                raise several_models(cause, list(models), Setting("scores"))
            if like and like.origin.scores:
                fitted.require_stand_in(best, like)
        except CalibrationError as error:
            if like and like.origin.scores:
                lacking = listed(name for name in like.origin.scores if not self.table.find(name))
                cause = f"The file lacks {lacking or 'the columns'}, which the fit used. "
                fix = "Add the model's scores, or name their columns with {}."
                raise CalibrationError(cause + error.note.cause, fix, "scores") from None
            raise
        self.rivals = ranked[1:]
        self.notes += [f"The scores were taken from {listed(best.names)}."] if like else []
        self.notes += notes_on(best, ranked, len(self._free()) > len(best.members) + 1)
        return best

    def _output(self, scores: ScoreSet) -> Output:
        hints, roles, like = self.hints, self.roles, self.like
        if hints.count is None and not roles["count"]:
            count, notes = find_count(scores, self._free() + roles["label"][:1], like is None)
            roles["count"] = [count] if count else []
            self.notes += notes
        counts = [np.nan_to_num(p.part.counts()).clip(0, 1e18) for p in roles["count"]]
        discrete = [p for p in self._free() + self.outside if p.is_discrete]
        if not hints.scores:
            refuse_long_form(scores, discrete + roles["label"])
        predicted, is_confident = self._predicted(scores, discrete)
        roles["predicted"] = [predicted] if predicted else []
        sizes = counts[0] if counts and counts[0].ndim == 1 else None
        return Output(scores, predicted, is_confident, sizes)

    def _predicted(self, scores: ScoreSet, discrete: list[Profile]) -> tuple[Profile | None, bool]:
        """The predicted classes, and whether the score is the confidence in them."""
        like, is_open = self.like, self.hints.predicted is None
        given = self.roles["predicted"] or (self._stored("predicted") if is_open else [])
        labels = self.roles["label"] if len(self.roles["label"]) == 1 else self._stored("label")
        label = labels[0] if labels else None
        predicted = given[0] if given else None
        if is_open and not given:
            predicted = find_predicted(scores, [p for p in discrete if p is not label], label)
        if like and scores.width == 1:
            is_same = like.origin.scores == scores.names and is_open
            if is_same and like.origin.predicted and like.kind == "binary" and not predicted:
                raise CalibrationError(
                    f'"{scores.title}" is the confidence in a predicted class, but the file lacks '
                    f'"{like.origin.predicted}".',
                    "Add that column, or name it with {}.",
                    "predicted",
                )
            if is_same or given or like.kind == "top-label":
                is_confident = given or like.origin.predicted or not is_same
                return predicted, bool(predicted and is_confident)
        if predicted is None:
            return None, False
        truths = [label] if label else [p for p in discrete if p.role in ("truth", "label")]
        has_many = bool(truths) and all(len(each.classes) > 2 for each in truths)
        return predicted, is_confidence(scores, predicted, bool(given), has_many)

    def _with_tags(self, scores: ScoreSet, need_labels: bool) -> Layout | None:
        """The layout, if the data is multi-label or the truth has a 0 or 1 per class."""
        hints, like = self.hints, self.like
        is_multilabel = like.kind == "multilabel" if like else hints.multilabel
        if scores.width == 1 and not is_multilabel:
            return None
        names, notes = named_classes(scores, hints, like)
        pool, is_given = self._pool(), bool(self.roles["label"] or self.outside)
        found = tags.find_tags(scores, names, pool, is_given, bool(is_multilabel))
        if found is None and not is_multilabel:
            return None
        named = [p for p in pool if p.is_flag and p.role in ("truth", "label")]
        if found is None and (need_labels or (is_given and pool) or named):
            raise NoLabelsError(
                f"The file has no true labels for every one of the tags {listed(names)}.",
                "Add a 0/1 column per tag or a list of tags per row, name them with {}, or give "
                "a {}.",
                *("label", "labels_file"),
            )
        self.notes += notes
        self.roles["label"] = [p for p in pool if found and p.column in found[0].columns]
        if unused := [p.name for p in named if p in self._free()]:
            self.notes.append(f"No scores were matched to {listed(unused)}.")
        return tag_layout(scores, names, found, is_multilabel, hints, like)

    def _label(self, output: Output, pool: list[Profile], need_labels: bool) -> Profile | None:
        given = self.roles["label"] if self.hints.label != "" else []
        if len(given) > 1:
            cause = f"{listed(p.name for p in given)} are not a 0/1 column for each score."
            raise CalibrationError(cause, "Name one column, or one per class, with {}.", "label")
        if given:
            return given[0]
        is_optional = not need_labels and not self.outside
        if self.like:
            stored = [p for p in pool if p.name == self.like.origin.label]
            label, notes = truth.truth_like(output, pool, stored, is_optional)
        else:
            try:
                label, notes = truth.find_truth(output, pool)
            except NoLabelsError:
                if is_optional:
                    return None
                raise
        self.notes += notes
        return label
