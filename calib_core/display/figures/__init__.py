"""Results in, Plotly figures out. No statistics here."""

from . import breakdown, methods, reliability, thresholds
from .style import ProbabilityAxis, config, legend_name
