"""Choose the rows of a pool to label, and turn their labels into a calibrator."""

from .plan import LabelPlan
from .pool import Pool, pool_in
from .request import DEFAULT_LABELS, MAX_LABELS, MIN_LABELS, as_asked
from .wording import Finding, finding_of
