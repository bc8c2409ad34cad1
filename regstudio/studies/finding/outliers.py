"""Finds the few rows that lie far from the rest, and says how much of a model's misfit they are.

Least squares takes noise to be Gaussian. One far row is then all but impossible, and any curve that
bends to it wins. So a model may instead set a row aside, at the price of a parameter.
"""

import math
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Indices
from regstudio.compute.quiet import quietly
from regstudio.studies.finding.candidates import Candidate
from regstudio.studies.finding.evidence import score_of

MOST_OUTLIERS = 12
ROWS_AN_OUTLIER = 8
"""At most one row in so many is an outlier."""


class SetAside(NamedTuple):
    """The rows that a candidate does best to set aside, and its score if it does."""

    places: Indices
    score: float


@quietly
def set_aside(candidate: Candidate) -> SetAside:
    """Set aside as many of the farthest rows as lowers a candidate's score, which may be none.

    The candidate is not refitted, but it is moved up or down to the rows that are left.
    """
    problem = candidate.problem
    count = len(problem)
    residuals = problem.y - candidate.values_at(*problem.inputs)
    residuals -= np.median(residuals)
    most = min(max(count // ROWS_AN_OUTLIER, 1), MOST_OUTLIERS)
    nearness = -problem.weights * residuals**2
    farthest = np.argpartition(nearness, most)[:most]
    farthest = farthest[np.argsort(nearness[farthest])]
    weights = problem.weights.copy()
    best = SetAside(farthest[:0], candidate.score)
    for number, place in enumerate(farthest, 1):
        if any(_has_a_run(ranks[farthest[:number]]) for ranks in problem.ranks):
            break
        weights[place] = 0
        rss = float(weights @ (residuals - np.average(residuals, weights=weights)) ** 2)
        # The choice of rows is charged like the choice of a form.
        charge = candidate.charge + math.log(math.comb(count, number))
        score = score_of(problem, rss, candidate.parameters + number, charge)
        if score < best.score:
            best = SetAside(np.sort(farthest[:number]), score)
    return best


def _has_a_run(ranks: Indices) -> bool:
    """Say whether three rows are side by side, which makes them a feature and not outliers."""
    ranks = np.sort(ranks)
    return bool(np.any(ranks[2:] - ranks[:-2] <= 2))
