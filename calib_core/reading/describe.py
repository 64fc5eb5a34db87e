"""Say how a table was read, and change the role of one of its columns."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..data import Predictions
from ..util import CalibrationError, counted, listed
from .guessing.arrange import arrange
from .guessing.counts import with_count
from .guessing.predicted import with_predicted
from .guessing.scores import with_scores
from .guessing.steps import with_truth
from .hints import NO_HINTS, Hints
from .later import Fitted, inputs_of
from .layout import Layout
from .matching.steps import match_model_output, match_truth, matched_layout, profile_later_table
from .profiles import Members, profile_table
from .questions import SeveralModelsError
from .table import Table

_PLURALS = {
    "probability": "probabilities",
    "logit": "logits",
    "log-probability": "log-probabilities",
    "percent": "percentages",
    "score": "plain scores",
}
_TOKENS = {"first": "the first token", "mean": "the mean token", "sum": "all tokens together"}
_ROLE_TEXTS = {
    "scores": "score",
    "label": "true label",
    "predicted": "predicted class",
    "join": "id for the labels file",
}


def describe_reading(data: Predictions) -> str:
    """Which columns were read, on which scale, and which class is the positive one."""
    origin = data.model_output.origin
    parts = [_describe_scores(data)]
    if data.labels is None:
        parts.append("with no true labels")
    elif origin.label:
        parts.append(f'true labels from "{origin.label}"')
    design_columns = {
        "row counts": origin.count,
        "weights": origin.weight,
        "groups": origin.group,
        "times": origin.time,
    }
    parts += [f'{what} from "{name}"' for what, name in design_columns.items() if name]
    if data.kind == "binary":
        classes = f'The positive class is "{data.classes[1]}", against "{data.classes[0]}".'
    else:
        noun = "tag" if data.kind == "multilabel" else "class"
        classes = f"It has {counted(len(data.classes), noun)}: {listed(data.classes, 5)}."
    return f"{', '.join(parts)}. {classes}"


def _describe_scores(data: Predictions) -> str:
    origin = data.model_output.origin
    text = f"Read {_PLURALS[data.scale]}"
    if origin.scores:
        text += f" from {listed(origin.scores, 4)}"
    if origin.levels:
        text += f" (from lowest to highest: {listed(origin.levels)})"
    if origin.tokens:
        text += f" (of {_TOKENS[origin.tokens]})"
    if origin.normalize:
        text += " (scaled to sum to 1)"
    if origin.predicted:
        text += f' as the confidence in the class in "{origin.predicted}"'
    return text


@dataclass(frozen=True)
class Role:
    setting: str | None  # one of ROLES; None for any other column
    text: str


def column_roles(
    table: Table,
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    fitted: Fitted | None = None,
) -> dict[str, Role]:
    """What each column is read as; where the reader stops to ask, its best guess so far."""
    if fitted is None:
        by_role, layout = _roles_in_first_file(table, hints, labels)
    else:
        by_role, layout = _roles_in_later_file(table, hints, labels, fitted)
    role_of = {each.column: role for role, members in by_role.items() for each in members}
    score_texts = _score_texts(layout) if layout else {}
    roles = {}
    for name, column in table.columns.items():
        if role := role_of.get(column):
            roles[name] = Role(role, score_texts.get(name) or _ROLE_TEXTS.get(role, role))
        else:
            roles[name] = Role(None, "not used" if column.holds_vectors else "kept for grouping")
    return roles


def _roles_in_first_file(
    table: Table, hints: Hints, labels: Table | None
) -> tuple[dict[str, Members], Layout | None]:
    """The reader's steps, as far as they get before a question."""
    by_role: dict[str, Members] = {}
    with suppress(CalibrationError):
        profile = profile_table(table, hints, labels)
        by_role = dict(profile.named)
        try:
            roles = with_scores(profile)
        except SeveralModelsError as error:
            return by_role | {"scores": tuple(profile.own[name] for name in error.columns)}, None
        by_role = roles.columns_by_role()
        roles = with_predicted(with_count(roles))
        by_role = roles.columns_by_role()
        roles = with_truth(roles, need_labels=False)
        by_role = roles.columns_by_role()
        return by_role, arrange(roles)
    return by_role, None


def _roles_in_later_file(
    table: Table, hints: Hints, labels: Table | None, fitted: Fitted
) -> tuple[dict[str, Members], Layout | None]:
    by_role: dict[str, Members] = {}
    inputs = inputs_of(fitted)
    with suppress(CalibrationError):
        profile = profile_later_table(table, inputs, hints, labels)
        by_role = profile.named
        roles = match_model_output(table, profile, inputs)
        by_role = roles.columns_by_role()
        roles = match_truth(table, roles, inputs, need_labels=False)
        by_role = roles.columns_by_role()
        return by_role, matched_layout(roles, inputs)
    return by_role, None


def _score_texts(layout: Layout) -> dict[str, str]:
    origin, scale = layout.origin, layout.scale
    if origin.predicted:
        return {origin.scores[0]: "confidence"}
    if scale == "score":
        return {origin.scores[0]: "plain score"}
    if origin.form != "columns":
        return {origin.scores[0]: f"{scale} of each class"}
    classes = layout.classes[-len(origin.scores) :]  # one score is for the positive class
    return {name: f'{scale} of "{of}"' for name, of in zip(origin.scores, classes, strict=False)}


def with_role(hints: Hints, roles: Mapping[str, Role], column: str, setting: str | None) -> Hints:
    """The hints after the user has given one column another role. None takes its role away."""

    def others_with(role: str) -> list[str]:
        return [name for name in roles if roles[name].setting == role and name != column]

    changes: dict[str, Any] = {}
    before = roles[column].setting
    if before and before != setting:
        when_none_is_left = None if before in ("label", "scores") else ""
        changes[before] = others_with(before) or when_none_is_left
    if setting:
        changes[setting] = column
    if setting == "scores":
        # A column joins the scores of several classes or models, but replaces a single one.
        kept = others_with("scores")
        if len(kept) > 1:
            changes["scores"] = [name for name in roles if name == column or name in kept]
        else:
            changes |= {"scale": None, "levels": None, "tokens": None, "normalize": None}
    if "scores" in changes:
        changes["classes"] = None
    return hints.changed(**changes)
