"""Say how a table was read."""

from ..data import Predictions
from ..util import listed
from .table import Table

_PLURALS = {
    "probability": "probabilities",
    "logit": "logits",
    "log-probability": "log-probabilities",
    "percent": "percentages",
}


def describe_reading(data: Predictions) -> str:
    """Which columns were read, on which scale, and which class is the positive one."""
    origin = data.output.origin
    source = f" from {listed(origin.scores, 4)}" if origin.scores else ""
    parts = [f"Read {_PLURALS[data.scale]}{source}"]
    if origin.predicted:
        parts[0] += f' as the confidence in the class in "{origin.predicted}"'
    if data.labels is None:
        parts.append("with no true labels")
    elif origin.label:
        parts.append(f'true labels from "{origin.label}"')
    if origin.count:
        parts.append(f'row counts from "{origin.count}"')
    if data.kind == "binary":
        classes = f'The positive class is "{data.classes[1]}", against "{data.classes[0]}".'
    else:
        classes = f"There are {len(data.classes):,} classes: {listed(data.classes, 5)}."
    return f"{', '.join(parts)}. {classes}"


def roles(table: Table, data: Predictions) -> dict[str, str]:
    """What each column of the table was used as."""
    origin = data.output.origin
    kept = set(() if data.columns is None else data.columns.columns)
    found = {
        # Any plain column that is neither kept nor named in the origin is part of a one-hot truth.
        name: "kept for grouping" if name in kept else "not used"
        if column.holds_vectors or origin.label or data.labels is None else "true label (one-hot)"
        for name, column in table.columns.items()
    }  # fmt: skip
    if origin.form == "columns":
        scored = zip(origin.scores[::-1], data.classes[::-1], strict=False)
        found |= {name: f'{data.scale} of "{of}"' for name, of in scored}
    else:
        text = "confidence" if origin.form == "confidence" else f"{data.scale} of each class"
        found |= dict.fromkeys(origin.scores, text)
    named = {origin.predicted: "predicted class", origin.count: "count", origin.label: "true label"}
    for name, role in named.items():
        if name in found and (role != "true label" or found[name] == "not used"):
            found[name] = role
    return {name: found[name] for name in table.names}
