"""Bytes to a table: one module a format."""
