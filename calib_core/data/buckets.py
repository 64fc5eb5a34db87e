"""Tell the summary of a table from rows that each have their own score."""

import numpy as np

from .predictions import Predictions, cached, values_of

MIN_BUCKETS = 1_000


@cached
def is_bucketed(data: Predictions) -> bool:
    """Whether a row stands for a bucket: the rows are counted, and many scores have every digit.

    Counted decimals, or a few fractions such as votes, are blocks of exactly tied rows instead.
    """
    if data.model_output.provenance.calibrator:
        return data.model_output.provenance.bucketed
    if data.counts is None or data.model_output.width > 1:
        return False
    scores = values_of(data)
    return len(np.unique(scores[np.abs(scores - scores.round(10)) > 1e-13])) >= MIN_BUCKETS
