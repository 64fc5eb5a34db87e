"""The metrics that need no bins. They stay with the data, so they outlast a change of bins."""

import numpy as np

from ..data import Predictions, cached, class_views, main_view, overall_view
from . import scoring


@cached
def nll(data: Predictions) -> float:
    return scoring.mean_of(scoring.row_losses(data), data)


@cached
def brier(data: Predictions) -> float:
    return scoring.mean_of(scoring.row_briers(data), data)


@cached
def accuracy(data: Predictions) -> float:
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
    return scoring.observed_expected(overall_view(data))


@cached
def line(data: Predictions) -> tuple[float, float] | None:
    return None if data.kind == "multilabel" else scoring.slope_and_intercept(main_view(data))


@cached
def intercept_in_the_large(data: Predictions) -> float | None:
    return None if data.kind == "multilabel" else scoring.intercept_in_the_large(main_view(data))
