"""Predictions: their rows, scores, classes and scales, and the views that measures take."""

from . import scales
from .buckets import is_bucketed
from .building import cleaned_values
from .design import MAX_ROWS, SamplingDesign, checked_rows, group_codes
from .labels import (
    KNOWN_PAIRS,
    class_index,
    class_name,
    code_type,
    in_natural_order,
    index_labels,
    known_pair,
    numbered,
)
from .matching import matched
from .origin import Form, Origin
from .overlap import RowSample, rows_digest, sample_rows, shares_rows
from .predictions import (
    Predictions,
    at_shares_of,
    cached,
    column_of,
    grouped_by,
    require_labels,
    tag_data,
    take,
    values_of,
    without_empty_rows,
)
from .scales import (
    LOGIT_LIMIT,
    SCALES,
    TINY,
    Scale,
    against_rest,
    log_sides,
    log_softmax,
    softmax,
    to_logits,
    to_probabilities,
)
from .scores import Kind, Provenance, Scores, calibrated_scores
from .times import DateError, as_times, times_or_missing
from .views import (
    COLUMN_CELLS,
    View,
    class_views,
    main_view,
    overall_view,
    predicted_of,
    row_summary,
    top_k_views,
    view_for,
    view_name,
    view_of_scores,
)
