"""Let a result draw itself and show itself in a notebook.

This is the one call that runs up the layers: results sit below `display`, which knows how they
look. It is loaded on first use, so computing never imports Plotly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_NOTEBOOK = "calib_core.display.notebook"


class Displayed:
    """A base class for the results that `display/notebook.py` has a case for."""

    def plot(self) -> "Figure":
        """The result's main picture, as a Plotly figure."""
        return import_module(_NOTEBOOK).figure_of(self)

    def _repr_html_(self) -> str:
        return import_module(_NOTEBOOK).html_of(self)
