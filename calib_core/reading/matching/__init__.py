"""Match a later file against the inputs of a fit, whose scale and classes are not guessed again."""
