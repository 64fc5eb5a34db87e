"""Results in, Plotly figures out. No statistics here."""
