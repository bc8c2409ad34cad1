"""The rows that a search for a start makes do with."""

import numpy as np

from regstudio.fitting.objective.objective import Objective

SEARCH_ROWS = 300
"""The rows on which thousands of candidates are tried."""
FINAL_ROWS = 4000
"""The rows on which the best few are refined."""


def thinned(objective: Objective, count: int, random: np.random.Generator) -> Objective:
    """Return the objective of about `count` rows.

    They are random, since evenly spaced ones would alias a wave. Each input's extremes are among
    them, since that is where the model is likeliest to be undefined.
    """
    frame = objective.model.frame
    keeps_every_group = frame.joint is not None and not frame.has_terms
    if len(frame) <= count or keeps_every_group:
        return objective
    inputs = frame.equation.inputs if frame.equation else ()
    extremes = [pick(x) for x in (*inputs, frame.y) for pick in (np.argmin, np.argmax)]
    return objective.take(np.union1d(random.choice(len(frame), count, replace=False), extremes))
