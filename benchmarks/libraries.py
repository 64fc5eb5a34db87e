"""Time each job beside another library, from raw arrays, and check that our result is as good."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from netcal.binning import BBQ
from netcal.scaling import LogisticCalibration
from probmetrics.calibrators import get_calibrator
from probmetrics.distributions import CategoricalLogits
from scipy.special import logit, softmax
from sklearn.calibration import _TemperatureScaling, calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

import calib_core as cc
from calib_core.util import Array

from .common import binary, multiclass, print_header, print_row, seconds, tags, timed

Check = Callable[[Any, Any], tuple[bool, str]]
from_probabilities, from_logits = cc.Predictions.from_probabilities, cc.Predictions.from_logits


@dataclass(frozen=True)
class Job:
    name: str
    beside: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    check: Check


def log_loss(q: Array, labels: Array) -> float:
    q = np.asarray(q, np.float64)
    of_truth = np.where(labels, q, 1 - q) if q.ndim == 1 else q[np.arange(len(q)), labels]
    return float(-np.log(np.maximum(of_truth, 1e-15)).mean())


def by_log_loss(scores: Array, labels: Array, predict: Callable[[Any], Array]) -> Check:
    def check(ours: cc.Calibrator, theirs: Any) -> tuple[bool, str]:
        own, other = (log_loss(q, labels) for q in (ours.predict_proba(scores), predict(theirs)))
        return own <= other * (1 + 1e-3), f"log loss {own:.5f} against {other:.5f}"

    return check


def equal(ours: Array, theirs: Array) -> tuple[bool, str]:
    return np.allclose(ours, theirs, rtol=0, atol=1e-9), "equal to 1e-9"


def fit_logits(logits: Array, labels: Array, method: str) -> cc.Calibrator:
    return cc.fit(from_logits(logits, labels), method)


def fit_probmetrics(method: str, logits: Array, labels: Array) -> Any:
    calibrator = get_calibrator(method, sms_print_init_info=False)
    calibrator.fit_torch(CategoricalLogits(torch.as_tensor(logits)), torch.as_tensor(labels))
    return calibrator


def by_probmetrics(logits: Array, labels: Array) -> Check:
    given = CategoricalLogits(torch.as_tensor(logits))
    return by_log_loss(logits, labels, lambda m: m.predict_proba_torch(given).get_probs().detach())


def temperature_jobs(rows: int, classes: int) -> Iterator[Job]:
    z, y = multiclass(rows, classes)
    name, ours = f"temperature, {rows:,} x {classes:,}", partial(fit_logits, z, y, "temperature")
    check = by_log_loss(z, y, lambda model: model.predict(z))
    yield Job(name, "scikit-learn", ours, lambda: _TemperatureScaling().fit(z, y), check)
    theirs = partial(fit_probmetrics, "temp-scaling", z, y)
    yield Job(name, "probmetrics", ours, theirs, by_probmetrics(z, y))


def binary_jobs() -> Iterator[Job]:
    p, y = binary(1_000_000)
    yield Job(
        "Platt, 1M",
        "scikit-learn",
        lambda: cc.fit(from_probabilities(p, y), "platt"),
        lambda: LogisticRegression(C=np.inf).fit(logit(p)[:, None], y),
        by_log_loss(p, y, lambda model: model.predict_proba(logit(p)[:, None])),
    )
    yield Job(
        "isotonic, 1M",
        "scikit-learn",
        lambda: cc.fit(from_probabilities(p, y), "isotonic"),
        lambda: IsotonicRegression(out_of_bounds="clip").fit(p, y),
        lambda ours, theirs: equal(ours.predict_proba(p), theirs.predict(p)),
    )
    yield Job(
        "threshold curve, 1M",
        "scikit-learn",
        lambda: cc.threshold_curve(from_probabilities(p, y)),
        lambda: precision_recall_curve(y, p),
        lambda ours, theirs: equal(ours["precision"], theirs[0][-2::-1]),
    )
    rows = np.histogram(p, 15, (0, 1))[0]
    yield Job(
        "ECE, 1M",
        "scikit-learn",
        lambda: cc.evaluate(from_probabilities(p, y)).ece,
        lambda: calibration_curve(y, p, n_bins=15),
        lambda ours, theirs: equal(ours, np.average(abs(theirs[0] - theirs[1]), weights=rows)),
    )


def tag_jobs() -> Iterator[Job]:
    p, y = tags(100_000, 100)

    def loop() -> list[Any]:
        pairs = zip(logit(p).T, y.T, strict=True)
        return [LogisticRegression(C=np.inf).fit(z[:, None], truth) for z, truth in pairs]

    def check(ours: cc.Calibrator, models: list[Any]) -> tuple[bool, str]:
        pairs = zip(models, logit(p).T, strict=True)
        theirs = np.column_stack([model.predict_proba(z[:, None])[:, 1] for model, z in pairs])
        own, other = (log_loss(q.ravel(), y.ravel()) for q in (ours.predict_proba(p), theirs))
        return own <= other * (1 + 1e-3), f"log loss {own:.5f} against {other:.5f}"

    def ours(method: str) -> cc.Calibrator:
        return cc.fit(cc.Predictions.from_multilabel(p, y), method)

    for method in ("platt", "shrunk-platt"):
        yield Job(
            f"{method}, 100,000 x 100 tags", "scikit-learn", partial(ours, method), loop, check
        )


def slow_jobs() -> Iterator[Job]:
    """Where the two libraries minimise different things, new rows judge the fits."""
    (p, y), (new_p, new_y) = binary(100_000), binary(100_000, seed=1)
    yield Job(
        "BBQ, 100,000",
        "netcal",
        lambda: cc.fit(from_probabilities(p, y), "bbq"),
        lambda: BBQ().fit(p, y),
        by_log_loss(new_p, new_y, lambda model: model.transform(new_p)),
    )
    (z, labels), (new_z, new_labels) = multiclass(5000, 100), multiclass(5000, 100, seed=1)
    favour = np.linspace(-2, 2, 100, dtype=np.float32)  # a fault that temperature cannot fix
    z, new_z = z + favour, new_z + favour
    shares = softmax(z.astype(np.float64), axis=1)  # netcal takes probabilities only
    yield Job(
        "vector, 5,000 x 100",
        "netcal",
        lambda: cc.fit(from_probabilities(shares, labels), "vector"),
        lambda: LogisticCalibration().fit(shares, labels),
        by_log_loss(shares, labels, lambda model: model.transform(shares)),
    )
    yield Job(
        "structured matrix, 5,000 x 100",
        "probmetrics",
        partial(fit_logits, z, labels, "structured-matrix"),
        partial(fit_probmetrics, "sms", z, labels),
        by_probmetrics(new_z, new_labels),
    )


def main(only: str = "") -> None:
    warnings.simplefilter("ignore")
    print_header("Job", "Beside", "Ours", "Theirs", "Ratio", "Our result")
    groups = (
        temperature_jobs(25_000, 1000),
        temperature_jobs(1_000_000, 10),
        binary_jobs(),
        tag_jobs(),
        slow_jobs(),
    )
    for job in (job for group in groups for job in group if only in job.name):
        (own_time, own), (other_time, other) = timed(job.ours), timed(job.theirs)
        ratio, (as_good, detail) = other_time / own_time, job.check(own, other)
        times = seconds(own_time), seconds(other_time), f"{ratio:.1f}x"
        print_row(job.name, job.beside, *times, detail if as_good else f"WORSE: {detail}")


if __name__ == "__main__":
    main(*sys.argv[1:])
