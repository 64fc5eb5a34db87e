"""The one workflow that the app, the command line and Python call."""

from .calls import compare, fit
from .comparison import Comparison, method_notes, table_of
from .fitting import final_fit
from .learning import learning_curve, learning_curve_of
from .mapping import map_points
from .models import ModelComparison, compare_models, model_studies, rank_models
from .result import Result
from .second_file import hints_for_test_file
from .segment_gain import SegmentGain
from .split import SMALL_FILE
from .study import Search, Study
from .subgroups import breakdown_of
from .trial import Recipe, Trial, fit_calibrator
