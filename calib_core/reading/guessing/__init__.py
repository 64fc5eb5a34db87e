"""Work out each column's role from a sample of rows. steps.py gives the order.

Values say which roles a column can have, and headers rank the candidates. Where two readings stay
plausible, or a guess would change what the rows mean, the reader asks.
"""
