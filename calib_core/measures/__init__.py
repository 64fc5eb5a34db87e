"""Metrics, reliability curves, the noise floor and the verdict."""
