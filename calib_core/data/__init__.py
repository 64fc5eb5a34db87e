"""Predictions: their rows, scores, classes and scales, and the views that measures take."""

from . import scales
from .buckets import in_fine_buckets, is_bucketed
from .building import cleaned_values
from .chance import auc_far_below_chance, require_scores_as_meant, why_far_below_chance
from .columns import as_numbers_or_none, holds_dates, is_id, name_words, named_like_id
from .coverage import LabelCoverage, LabelGap
from .design import MAX_ROWS, Drift, SamplingDesign, checked_rows, group_codes
from .inputs import Inputs, level_positions, normalized, summarise_tokens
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
from .multiclass import class_gaps, row_summary
from .origin import Form, Origin, Tokens
from .overlap import RowSample, rows_digest, rows_with_same_scores, sample_rows, shares_rows
from .plain_scores import checked_levels, mid_ranks, order_of_words, score_values
from .predictions import (
    Predictions,
    at_shares_of,
    cached,
    column_of,
    grouped_by,
    predicted_classes,
    require_labels,
    tag_data,
    take,
    values_of,
    with_direction,
    without_empty_rows,
)
from .sampling import (
    Stated,
    drift_of,
    effective_size,
    independent_units,
    kish_of_sums,
    kish_size,
    margin,
    mean_and_error,
    recent_rows,
    repeating_ids,
    settled,
    t_quantile,
    with_design_columns,
    with_drift_settled,
    with_label_coverage,
)
from .scales import (
    LOGIT_LIMIT,
    SCALES,
    TINY,
    Scale,
    log_softmax,
    softmax,
    to_logits,
    to_probabilities,
)
from .scores import Kind, Provenance, Scores, calibrated_scores
from .segments import UNSEEN, SegmentColumn, segment_column
from .times import DateError, as_times, times_or_missing
from .views import (
    COLUMN_CELLS,
    View,
    class_views,
    main_view,
    overall_rows,
    overall_view,
    predicted_of,
    top_k_views,
    view_for,
    view_name,
    view_of_scores,
)
