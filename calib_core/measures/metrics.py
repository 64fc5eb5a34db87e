"""The metrics that need no bins. They stay with the data, so they outlast a change of bins.

Each is None where the data cannot give it. Plain scores give only an AUC, and an accuracy if they
come with a predicted class.
"""

import numpy as np

from ..data import Predictions, View, cached, class_views, main_view, overall_view
from ..methods import merged
from . import scoring

MAX_UNMERGED_ROWS = 500_000


@cached
def nll(data: Predictions) -> float | None:
    if data.scale == "score":
        return None
    return scoring.mean_of(scoring.row_losses(data), data)


@cached
def brier(data: Predictions) -> float | None:
    if data.scale == "score":
        return None
    return scoring.mean_of(scoring.row_briers(data), data)


@cached
def accuracy(data: Predictions) -> float | None:
    if data.scale == "score" and data.kind == "binary":
        return None
    return scoring.mean_of(scoring.row_hits(data), data)


@cached
def auc(data: Predictions) -> float | None:
    if data.kind != "multilabel":
        return scoring.auc(main_view(data))
    known = [value for value in tag_aucs(data) if value is not None]
    return float(np.mean(known)) if known else None


@cached
def tag_aucs(data: Predictions) -> list[float | None]:
    return [scoring.auc(view) for view in class_views(data)]


@cached
def observed_expected(data: Predictions) -> float | None:
    if data.scale == "score":
        return None
    return scoring.observed_expected(overall_view(data))


@cached
def line(data: Predictions) -> scoring.Line | None:
    if data.scale == "score" or data.kind == "multilabel":
        return None
    return scoring.calibration_line(_rows_to_fit(data))


def slope(data: Predictions) -> float | None:
    fitted = line(data)
    return fitted.slope if fitted else None


def intercept(data: Predictions) -> float | None:
    fitted = line(data)
    return fitted.intercept if fitted else None


@cached
def intercept_in_the_large(data: Predictions) -> float | None:
    if data.scale == "score" or data.kind == "multilabel":
        return None
    return scoring.intercept_in_the_large(_rows_to_fit(data))


@cached
def _rows_to_fit(data: Predictions) -> View:
    """Of a long file, rows with nearly one score are merged, which moves a fit by about 1e-5."""
    view = main_view(data)
    return merged(view) if len(view.outcome) > MAX_UNMERGED_ROWS else view
