"""Precision and recall curves, and choosing a threshold."""
