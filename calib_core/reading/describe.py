"""Say how a table was read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..data import Predictions
from ..util import CalibrationError, counted, listed
from .guessing.fitted import Fitted
from .guessing.infer import Guess
from .hints import NO_HINTS, Hints
from .table import Table

_PLURALS = {
    "probability": "probabilities",
    "logit": "logits",
    "log-probability": "log-probabilities",
    "percent": "percentages",
}
_TEXTS: dict[str | None, str] = {
    "label": "true label",
    "predicted": "predicted class",
    "join": "id for the labels file",
}


def describe_reading(data: Predictions) -> str:
    """Which columns were read, on which scale, and which class is the positive one."""
    origin = data.model_output.origin
    source = f" from {listed(origin.scores, 4)}" if origin.scores else ""
    parts = [f"Read {_PLURALS[data.scale]}{source}"]
    if origin.predicted:
        parts[0] += f' as the confidence in the class in "{origin.predicted}"'
    if data.labels is None:
        parts.append("with no true labels")
    elif origin.label:
        parts.append(f'true labels from "{origin.label}"')
    sampling = {"row counts": "count", "weights": "weight", "groups": "group", "times": "time"}
    names = {what: getattr(origin, role) for what, role in sampling.items()}
    parts += [f'{what} from "{name}"' for what, name in names.items() if name]
    if data.kind == "binary":
        classes = f'The positive class is "{data.classes[1]}", against "{data.classes[0]}".'
    else:
        noun = "tag" if data.kind == "multilabel" else "class"
        classes = f"It has {counted(len(data.classes), noun)}: {listed(data.classes, 5)}."
    return f"{', '.join(parts)}. {classes}"


@dataclass(frozen=True)
class Role:
    setting: str | None  # one of ROLES; None for any other column
    text: str


def column_roles(
    table: Table,
    hints: Hints = NO_HINTS,
    labels: Table | None = None,
    *,
    like: Fitted | None = None,
) -> dict[str, Role]:
    """What each column is read as; where the reader stops to ask, its best guess so far."""
    guess, texts = Guess(table, hints, labels, like), {}
    with suppress(CalibrationError):
        layout = guess.layout(need_labels=False)
        origin, scale = layout.origin, layout.scale
        scored = zip(origin.scores[::-1], layout.classes[::-1], strict=False)
        texts = {name: f'{scale} of "{of}"' for name, of in scored}
        if origin.form != "columns":
            text = "confidence" if origin.predicted else f"{scale} of each class"
            texts = {origin.scores[0]: text}
    found = {profile.column: role for role, profiles in guess.roles.items() for profile in profiles}
    roles = {}
    for name, column in table.columns.items():
        role, other = found.get(column), "not used" if column.holds_vectors else "kept for grouping"
        text = texts.get(name, "score") if role == "scores" else _TEXTS.get(role, role) or other
        roles[name] = Role(role, text)
    return roles


def with_role(hints: Hints, roles: Mapping[str, Role], column: str, setting: str | None) -> Hints:
    """The hints after the user has given one column another role. None takes its role away."""
    before, changes = roles[column].setting, dict[str, Any]()
    if before and before != setting:
        others = [name for name, role in roles.items() if role.setting == before and name != column]
        changes[before] = others or (None if before in ("label", "scores") else "")
    if setting:
        changes[setting] = column
    if setting == "scores":
        # A column joins one score per class, but takes the place of a single guess.
        chosen = [name for name, role in roles.items() if role.setting == "scores"]
        keeps = hints.scores or any('of "' in roles[name].text for name in chosen[1:])
        changes["scores"] = [name for name in roles if name == column or (keeps and name in chosen)]
    return hints.changed(**changes, **({"classes": None} if "scores" in changes else {}))
