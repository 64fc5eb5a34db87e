"""Results in, Plotly figures out. No statistics here."""

from . import breakdown, checks, labelling, methods, models, reliability, thresholds
from .style import ADJUSTED, ProbabilityAxis, config
