"""Everything that a plan has decided, as one cell of text that each row of a sheet carries."""

import base64
import json
import zlib
from dataclasses import astuple, dataclass

import numpy as np

from ..data import Predictions
from ..methods import maps
from ..util import CalibrationError
from .draws import Window
from .proof import CutTest, Proof
from .request import Request

PREFIX = "plan1:"
MAX_TEXT = 1 << 16


@dataclass(frozen=True)
class State:
    """With the pool and the labels, this is the whole plan."""

    request: Request
    pool_digest: int
    direction: int = 1  # -1 once the scouts show that low plain scores mean positive
    temperature: maps.Temperature | None = None  # for multiclass rows, which it reorders
    proofs: tuple[Proof, ...] = ()  # one for each attempt
    survey: tuple[Window, ...] = ()

    @property
    def decisions(self) -> int:
        """How many samples have been placed. It only grows."""
        return len(self.proofs) + bool(self.survey)

    def agrees_with(self, other: "State") -> bool:
        """Whether both are stages of one plan."""
        if (self.request, self.pool_digest) != (other.request, other.pool_digest):
            return False
        if self.survey and other.survey:
            return self.survey == other.survey
        return all(ours == theirs for ours, theirs in zip(self.proofs, other.proofs, strict=False))


def digest_of(pool: Predictions) -> int:
    """Tells one pool from another, by its scores and their order."""
    return zlib.crc32(np.ascontiguousarray(pool.model_output.values).data)


def to_text(state: State) -> str:
    packed = zlib.compress(json.dumps(astuple(state), separators=(",", ":")).encode())
    return PREFIX + base64.urlsafe_b64encode(packed).decode()


def from_text(text: str) -> State:
    """Compression brings a checksum with it, so an edited cell is refused."""
    try:
        packed = base64.urlsafe_b64decode(text.removeprefix(PREFIX))
        request, digest, direction, temperature, proofs, survey = json.loads(
            zlib.decompressobj().decompress(packed, MAX_TEXT)
        )
        windows = tuple(Window(*window) for window in survey)
        return State(
            Request(*request),
            digest,
            direction,
            None if temperature is None else maps.Temperature(*temperature),
            tuple(map(_proof, proofs)),
            windows,
        )
    except (ValueError, TypeError, zlib.error):
        raise CalibrationError(
            'The sheet\'s "plan" column was changed. Copy that column back from the sheet as it '
            "was handed out; the labels can stay."
        ) from None


def _proof(entry: list) -> Proof:
    start, tests, second_look, chance = entry
    second = None if second_look is None else CutTest(*second_look)
    return Proof(start, tuple(CutTest(*test) for test in tests), second, chance)
