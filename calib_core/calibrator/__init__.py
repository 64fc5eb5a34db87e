"""A fitted calibrator (classes, input scale, map and threshold) and its JSON file."""

from .calibrator import Calibrator, decide, from_json, load
