"""A Python module that needs NumPy alone."""
