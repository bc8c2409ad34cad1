"""Recognizes a new equation that swings up and down where no row can see it.

A wave can be tuned to pass through a few outlying rows, and gains much by that. Between them it
does as it likes.
"""

import numpy as np

from regstudio.compute.quiet import quietly
from regstudio.studies.finding.candidates import SEARCH, Candidate

WIDEST_GAPS = 3
POINTS_A_GAP = 100
LARGE = 0.1
"""A swing counts if it is this share of the range of the response."""


@quietly
def swings_unseen(candidate: Candidate) -> bool:
    """Say whether a new equation of one predictor both rises and falls far, in a gap between rows.

    It has to turn twice there, so a peak that falls between two rows does not count.
    """
    rows = candidate.problem.thinned
    if candidate.source != SEARCH or len(rows.inputs) > 1:
        return False
    x = np.unique(rows.inputs[0])
    gaps = np.argsort(np.diff(x))[-WIDEST_GAPS:]
    steps = np.diff(candidate.values_at(np.linspace(x[gaps], x[gaps + 1], POINTS_A_GAP)), axis=0)
    turns = (np.sign(steps[1:]) * np.sign(steps[:-1]) < 0).sum(axis=0)
    retraced = (np.abs(steps).sum(axis=0) - np.abs(steps.sum(axis=0))) / 2
    return bool(np.any((turns >= 2) & (retraced > LARGE * np.ptp(rows.y))))
