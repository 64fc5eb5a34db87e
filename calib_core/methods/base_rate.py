"""The base rate for every row: the baseline for plain scores, which have no probability to keep."""

from scipy.special import logit

from ..data import View
from .fitted import Fitted
from .maps import Sigmoid


def fit(view: View) -> Fitted:
    return Fitted(Sigmoid(a=0.0, b=float(logit(view.rate)), epsilon=0.0))
