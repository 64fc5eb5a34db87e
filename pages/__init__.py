"""The dashboard: one script a page."""
