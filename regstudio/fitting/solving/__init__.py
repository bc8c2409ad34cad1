"""From a model to the trace of its run.

`prepare` checks the terms, chooses a start and the coordinates to walk in, and gives the loss.
`run` hands that to an optimizer, and then verifies where it ended: only a true minimum counts as
converged, and a loss that falls forever is told from one that has levelled off.
"""
