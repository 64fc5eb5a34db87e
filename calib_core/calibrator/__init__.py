"""A fitted calibrator (classes, input scale, map and threshold) and its JSON file."""

from .calibrator import Calibrator, from_json, load

__all__ = ["Calibrator", "from_json", "load"]
