"""Notes on how a fit ended, and on whether to believe it."""
