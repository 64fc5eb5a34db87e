"""A fitted calibrator (classes, input scale, map and policy) and its JSON file."""

from .calibrator import Calibrator, from_json, load
