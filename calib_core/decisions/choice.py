"""Goes once no test imports it."""

from .rule import ThresholdChoice

__all__ = ["ThresholdChoice"]
