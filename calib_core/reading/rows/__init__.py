"""Read every row of a table as its layout says. assemble.py gives the order."""
