"""Predictions: their rows, scores, classes and scales, and the views that measures take."""

from . import scales
from .labels import KNOWN_PAIRS, class_index, class_name, in_natural_order, known_pair, numbered
from .matching import layout_of, matched
from .origin import Form, Origin
from .predictions import (
    MOST_ROWS,
    Kind,
    Predictions,
    as_binary,
    column_of,
    from_scores,
    labels_of,
    probability_block,
    remembered,
    take,
    values_of,
    width,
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
from .views import (
    COLUMN_CELLS,
    View,
    class_views,
    main_view,
    predicted_of,
    row_summary,
    top_k_views,
    view_for,
    view_name,
    view_of_scores,
)
