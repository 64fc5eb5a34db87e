"""Results in, Plotly figures out. No statistics here."""

from . import breakdown, checks, methods, models, reliability, thresholds
from .style import ADJUSTED, ProbabilityAxis, config
