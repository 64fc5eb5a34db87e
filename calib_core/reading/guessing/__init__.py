"""Work out a table's layout from a sample of its rows and from its headers."""
