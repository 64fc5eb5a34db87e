"""`compare` and `fit`: the workflow as one Python call each."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..calibrator import Calibrator
from ..data import Predictions, grouped_by, require_labels
from ..decisions import goal_of
from ..util import DEFAULT_BINS, CalibrationError, listed
from .comparison import Comparison
from .fitting import final_fit
from .study import Options, Search, Study, as_names


def compare(
    data: Predictions,
    *,
    methods: Sequence[str] | None = None,
    test: Predictions | None = None,
    test_size: float | None = None,
    folds: int | None = None,
    bins: int = DEFAULT_BINS,
    binning: str = "width",
    seed: int = 0,
    group: str | None = None,
    options: Options | None = None,
    by: str | Sequence[str] | None = None,
) -> Comparison:
    """Fit each method, rank them by held-out log loss, and recommend one.

    Unless told otherwise it holds out half the rows: the later half if you gave times, and
    otherwise a random one. Under 500 rows it cross-validates instead.

    Parameters
    ----------
    data : Predictions
    methods : list of str, optional
        By default, all that suit the data and are not too costly.
    test : Predictions, optional
        Measure on these, and fit on all of `data`.
    test_size : float
        The share of `data` to hold out.
    folds : int, optional
        Cross-validate, and refit on all rows.
    bins, binning
        The bins that measure, as in `evaluate`.
    seed : int
    group : str, optional
        An id column of the file. Rows with one id stay on one side of a split.
    options : dict, optional
        Each method's own options, such as {"histogram": {"bins": 10}}.
    by : column names, optional
        Also calibrate by these columns. `segments` then has the gain over the best single map.
    """
    require_labels(data)
    study = Study(grouped_by(data, group), test=test, test_size=test_size, folds=folds, seed=seed)
    return study.compare(Search(methods, options or {}, bins, binning, by=_columns(by)))


def fit(
    data: Predictions,
    method: str = "auto",
    *,
    precision: float | None = None,
    recall: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    fpr: float | None = None,
    fbeta: float | None = None,
    coverage: float | None = None,
    npv: float | None = None,
    accuracy: float | None = None,
    costs: Any = None,
    budget: float | None = None,
    each_class: bool | Mapping[Any, float] = False,
    of_class: Any = None,
    each_segment: str | None = None,
    confidence: float | None = 0.95,
    chosen_from: int = 1,
    test: Predictions | None = None,
    test_size: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    group: str | None = None,
    by: str | Sequence[str] | None = None,
    **options: Any,
) -> Calibrator:
    """Fit a calibrator, with a policy if a goal is given. It does what `calib fit` does.

    Every row is used to fit, unless a goal, `test` or `test_size` holds some out. If the scores
    drift, only the recent rows are used.

    Parameters
    ----------
    data : Predictions
    method : str
        A method's name, or "auto" for the one that `compare` recommends.
    precision, recall : float, optional
        A target for one threshold, or for one per tag.
    sensitivity : float, optional
        Another name for recall.
    specificity, fpr : float, optional
        The share of negatives that must stay unselected, or the highest share that may be selected.
    fbeta : float, optional
        The cut with the best F-score: 1 for F1.
    coverage : float, optional
        For three or more classes: prediction sets that hold the true class this often.
    npv : float, optional
        The share of cleared rows that must be negative. With `precision`, a review band.
    accuracy : float, optional
        For two classes: accept either answer at this accuracy, and review the rest.
    costs : dict or matrix, optional
        Such as {"fp": 1, "fn": 20, "review": 2}, or the cost of each true and decided class.
    budget : float, optional
        Select at most this share of rows.
    each_class : bool or dict
        One cut per class, for the target or for each named class's or tag's own.
    of_class : class name, optional
        Cut this class's probability, not the positive class's or the top label's.
    each_segment : column name, optional
        Meet the target in each segment of this column.
    confidence : float or None
        Of the guarantee. None takes the plain empirical cut.
    chosen_from : int
        How many models this one was picked from on these rows. The guarantee allows for that.
    test, test_size, folds, seed, group
        As in `compare`.
    by : column names, optional
        Calibrate each segment of these columns, such as a country. Later rows must have them too.
    **options
        The method's own: "histogram" takes `bins` and `binning`.

    Raises
    ------
    CalibrationError
        For bad input, and if the goal is out of reach.

    Examples
    --------
    >>> data = Predictions.from_logits([4, 4, 4, 4], [1, 1, 1, 0])
    >>> round(fit(data, "temperature").parameters["temperature"], 3)
    3.641
    """
    require_labels(data)
    if method == "auto" and options:
        raise CalibrationError(f"auto has no option {listed(sorted(options))}. Name a method.")
    goal = goal_of(
        precision,
        recall,
        confidence,
        sensitivity=sensitivity,
        specificity=specificity,
        fpr=fpr,
        fbeta=fbeta,
        coverage=coverage,
        npv=npv,
        accuracy=accuracy,
        costs=costs,
        budget=budget,
        each_class=each_class,
        of_class=of_class,
        each_segment=each_segment,
        chosen_from=chosen_from,
    )
    study = Study(grouped_by(data, group), test=test, test_size=test_size, folds=folds, seed=seed)
    search = Search(options={method: options} if options else {}, by=_columns(by))
    return final_fit(study, method, goal, search).reached()


def _columns(by: str | Sequence[str] | None) -> tuple[str, ...]:
    return () if by is None else as_names(by, "by")
