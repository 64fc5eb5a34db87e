"""Results as figures, tables and a report. No statistics here."""

from . import tables
from .figures import methods, reliability, thresholds
from .figures.breakdown import MOST_SHOWN, worst_groups
from .figures.style import ProbabilityAxis, legend_name
from .report import report
from .tables import HEADINGS, metric_text
