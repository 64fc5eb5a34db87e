"""How many rows does each method need? After Niculescu-Mizil and Caruana 2005."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..data import Predictions, take
from ..measures import evaluate
from ..methods import baseline_of, default_methods
from ..util import CalibrationError, counted, stop_if_asked
from .study import Search, Study, as_names
from .trial import Recipe, fit_calibrator

MIN_ROWS = 25
MAX_SIZES = 9
MAX_DRAWS = 5
SMALL_GAIN = 0.005  # of the loss


def learning_curve(
    data: Predictions,
    *,
    methods: Sequence[str] | None = None,
    test: Predictions | None = None,
    test_size: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each method's held-out log loss, when fitted on ever more rows.

    Returns
    -------
    DataFrame
        method, rows (of the fit) and nll, the mean over up to five random draws of those rows.
        `attrs["summary"]` says whether more labels would help.
    """
    return learning_curve_of(Study(data, test=test, test_size=test_size, seed=seed), methods)


def learning_curve_of(study: Study, methods: Sequence[str] | None = None) -> pd.DataFrame:
    study = study.without_folds
    asked = as_names(methods or default_methods(study.data), "methods")
    names = list(dict.fromkeys([baseline_of(study.data), *asked]))
    whole = study.compare(Search(names))
    rows = [(name, study.train.rows, each.nll) for name, each in whole.evaluations.items()]
    for size, sample in _samples(study.train, study.seed):
        for name in whole.trials:
            stop_if_asked()
            try:
                calibrator = fit_calibrator(sample, Recipe(name))
            except CalibrationError:  # these few rows hold one outcome
                continue
            rows.append((name, size, evaluate(calibrator.calibrate(study.test)).nll))
    draws = pd.DataFrame(rows, columns=["method", "rows", "nll"])
    curve = draws.groupby(["method", "rows"], as_index=False)["nll"].mean()
    curve.attrs["summary"] = _summary(curve)
    return curve


def _samples(train: Predictions, seed: int) -> Iterator[tuple[int, Predictions]]:
    """Halves, quarters and so on of the fit rows. Small ones vary most, and are drawn most."""
    random = np.random.default_rng(seed)
    for halvings in range(1, MAX_SIZES):
        if (size := train.rows >> halvings) < MIN_ROWS:
            return
        for _ in range(MAX_DRAWS if size < 2000 else 1):
            if train.counts is None:
                yield size, take(train, random.choice(train.rows, size, replace=False))
            else:
                counts = random.binomial(train.counts, size / train.rows)
                yield size, take(train, np.flatnonzero(counts), counts[counts > 0])


def _summary(curve: pd.DataFrame) -> str:
    best = curve.groupby("rows")["nll"].min()
    if len(best) < 2:
        return "Too few rows to tell whether more labels would help."
    (fewer, most), (before, after) = best.index[-2:], best.iloc[-2:]
    step = (
        f"going from {fewer:,} to {counted(most, 'fit row')} took the best log loss from "
        f"{before:.4f} to {after:.4f}"
    )
    if before - after > SMALL_GAIN * after:
        return f"More labels would probably help: {step}."
    return f"More labels would hardly help the fit: {step}."
