"""A pool as a file, and sheets as a labeller fills them in."""

import io

import numpy as np
import pandas as pd
from scipy.special import expit

_RANDOM = np.random.default_rng(0)
_LOGITS = _RANDOM.normal(0, 3, 8000)
TRUTH = (_RANDOM.random(len(_LOGITS)) < expit(_LOGITS)).astype(int)
FRAME = pd.DataFrame(
    {"text": [f"=message {row}, café" for row in range(len(_LOGITS))], "score": expit(_LOGITS)}
)


def opened(sheet):
    return pd.read_csv(io.BytesIO(sheet), encoding="utf-8-sig")


def filled(sheet, truth=TRUTH):
    frame = opened(sheet)
    return frame.assign(label=truth[frame["row"] - 1])


def as_csv(frame):
    return frame.to_csv(index=False).encode()
