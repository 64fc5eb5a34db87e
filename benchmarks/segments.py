"""Calibrate by segment beside MCGrad: the time to fit, and the held-out log loss.

MCGrad needs neither PyTorch nor Ax for this: pip install --no-deps mcgrad==0.1.5 lightgbm psutil
The public files are compared too if CALIB_REAL_DATA names their folder.
"""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from mcgrad.methods import MCGrad
from scipy.special import expit
from sklearn.metrics import log_loss

import calib_core as cc

from .common import print_header, print_row, seconds, timed

VALUES = {"device": 3, "plan": 5, "channel": 8, "language": 20, "country": 50}


class Case(NamedTuple):
    """Rows with a "score", a "label", and the columns to calibrate by."""

    name: str
    fit_rows: pd.DataFrame
    test_rows: pd.DataFrame


def simulated(rows: int, seed: int) -> pd.DataFrame:
    """An over-confident model that is also off by device, by country, and by plan and channel."""
    effects, random = np.random.default_rng(0), np.random.default_rng(seed)
    codes = {name: random.integers(count, size=rows) for name, count in VALUES.items()}
    z = random.normal(0, 2, rows)
    true = z * (1 + effects.normal(0, 0.2, VALUES["device"])[codes["device"]])
    true += effects.normal(0, 0.5, VALUES["country"])[codes["country"]]
    by_pair = effects.normal(0, 0.3, (VALUES["plan"], VALUES["channel"]))
    true += by_pair[codes["plan"], codes["channel"]]
    frame = pd.DataFrame({name: pd.Series(values).astype(str) for name, values in codes.items()})
    frame = frame.radd("v")
    return frame.assign(score=expit(1.5 * z), label=(random.random(rows) < expit(true)).astype(int))


def halves(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    shuffled = frame.iloc[np.random.default_rng(0).permutation(len(frame))]
    return shuffled[: len(frame) // 2], shuffled[len(frame) // 2 :]


def cases() -> Iterator[Case]:
    yield Case("Simulated, 1M rows, five columns", simulated(1_000_000, 1), simulated(200_000, 2))
    if not (folder := os.environ.get("CALIB_REAL_DATA")):
        return
    employment = pd.read_parquet(Path(folder, "employment_segments.parquet"))
    first, second = halves(employment.rename(columns={"probability": "score", "employed": "label"}))
    yield Case("Employment, five columns", first, second)
    yield Case("The same, fitted on 1,000 rows", first[:1000], second)

    answers = pd.read_csv(Path(folder, "mmlu_pro_llama4.csv.gz"))
    is_correct = answers["extracted_answer"] == answers["correct_answer"]
    score = answers["verbal_numerical_confidence"]
    answers = answers[["category"]].assign(score=score, label=is_correct.astype(int))
    yield Case("An LLM on MMLU-Pro, by subject", *halves(answers.dropna()))


def compare(case: Case) -> None:
    by = [name for name in case.fit_rows if name not in ("score", "label")]

    def fit_ours(by: list[str] | None) -> cc.Calibrator:
        return cc.fit(cc.read_predictions(case.fit_rows, scores="score", label="label"), by=by)

    def for_mcgrad(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(score=rows["score"].clip(0.005, 0.995))  # it has no use for 0 and 1

    def fit_theirs() -> MCGrad:
        rows = for_mcgrad(case.fit_rows)
        return MCGrad().fit(rows, "score", "label", categorical_feature_column_names=by)

    our_time, ours = timed(lambda: fit_ours(by))
    their_time, theirs = timed(fit_theirs)
    outputs = (
        fit_ours(None).predict_proba(case.test_rows),
        ours.predict_proba(case.test_rows),
        theirs.predict(for_mcgrad(case.test_rows), "score", categorical_feature_column_names=by),
    )
    losses = (f"{log_loss(case.test_rows['label'], q):.4f}" for q in outputs)
    speedup = f"{their_time / our_time:.0f}"
    print_row(case.name, *losses, seconds(our_time), seconds(their_time), speedup)


if __name__ == "__main__":
    logging.getLogger("mcgrad").setLevel(logging.ERROR)
    print_header("Rows", "One map", "By segment", "MCGrad", "Ours", "MCGrad", "Times faster")
    for each in cases():
        compare(each)
