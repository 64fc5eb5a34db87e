"""Split the rows, fit each method, score it on rows that it has not seen, and recommend one."""
