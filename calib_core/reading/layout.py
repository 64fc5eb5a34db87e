"""What the user says about a table, and the full account of how to read it."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..data import SCALES, Kind, Origin, Scale
from ..util import require_choice
from .column import Column

_SCALE_NAMES = {
    "probabilities": "probability",
    "prob": "probability",
    "probs": "probability",
    "logits": "logit",
    "log-odds": "logit",
    "log-probabilities": "log-probability",
    "logprob": "log-probability",
    "logprobs": "log-probability",
    "percents": "percent",
    "percentage": "percent",
    "percentages": "percent",
}


@dataclass(frozen=True)
class Hints:
    """None leaves a choice to inference; "" for `predicted` or `count` says there is none."""

    label: str | None = None
    scores: tuple[str, ...] | None = None
    predicted: str | None = None
    scale: str | None = None
    positive: str | None = None
    count: str | None = None


NO_HINTS = Hints()


@dataclass(frozen=True)
class Layout:
    """Everything needed to turn a table into predictions, with nothing left to guess."""

    origin: Origin
    kind: Kind
    scale: Scale
    classes: tuple[str, ...]  # empty for top-label rows, which may hold any
    label: Column | None = None  # may come from another file, or stand for one-hot columns
    one_hot: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def score_names(scores: str | Iterable[str] | None) -> tuple[str, ...] | None:
    names = [scores] if isinstance(scores, str | int) else () if scores is None else scores
    return tuple(map(str, names)) or None


def scale_named(name: str | None) -> Scale | None:
    if name is None:
        return None
    plain = str(name).strip().lower().replace("_", "-").replace(" ", "-")
    plain = _SCALE_NAMES.get(plain, plain)
    require_choice("scale", plain, SCALES)
    return SCALES[SCALES.index(plain)]
