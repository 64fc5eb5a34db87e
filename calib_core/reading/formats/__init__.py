"""Bytes to a table: one module per format."""
