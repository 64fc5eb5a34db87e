"""Work out each column's role from a sample of rows.

Values say which roles a column can have, and names rank the candidates. Where two readings stay
plausible, or a guess would change what the rows mean, the reader asks.
"""
