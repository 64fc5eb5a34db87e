"""Results as tables, figures, a report, and in a notebook. No statistics here.

Tables need no Plotly, so that commands start quickly. The subpackage `figures` and the function
`report` load it when they are imported.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .tables import HEADINGS, metric_text

if TYPE_CHECKING:
    from .html_report import report


def __getattr__(name: str) -> Any:
    if name == "report":
        return import_module(".html_report", __name__).report
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
