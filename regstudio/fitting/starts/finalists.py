"""Refines the last few candidates for a start, and picks the winner and its rivals."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.objective import Objective

if TYPE_CHECKING:
    from regstudio.fitting.starts.candidates import Candidates


def best_of(
    objective: Objective, candidates: "Candidates", progress: Progress
) -> tuple[Floats, list[Floats]]:
    """Return the best minimum that the candidates reach, and those that no test would reject."""
    if candidates.is_final:
        return candidates.thetas[0], []
    ends = []
    for theta in candidates.thetas:
        progress.report("Searching for a start")
        ends.append(objective.starting_at(theta).minimize(1e-5, 100))
    values = objective.terms.values(np.array(ends))
    if not np.isfinite(values).any():
        return ends[0], []

    @cache
    def is_eligible(index: int) -> bool:
        # A likelihood is highest where a component collapses onto one value, which is no maximum.
        return objective.model.is_plain_least_squares or _is_minimum(objective, ends[index], 1e-2)

    order = np.argsort(values, kind="stable").tolist()
    leader = next(filter(is_eligible, order), order[0])
    least = float(values[leader])
    data = objective.terms.data
    tolerance = data.negligible_rise(least)
    ceiling = least + data.significant_rise(least, int(objective.parameters.free.sum()))

    conventions = candidates.conventions
    equals = [
        conventions.improved(theta, tolerance)
        for index, theta in enumerate(ends)
        if index == leader or (abs(values[index] - least) <= tolerance and is_eligible(index))
    ]
    rivals = [
        conventions.improved(ends[index], tolerance)
        for index in order
        if least + 100 * tolerance < values[index] < ceiling and _is_rival(objective, ends[index])
    ]
    return min(equals, key=conventions.rank), rivals


def _is_minimum(objective: Objective, theta: Floats, tolerance: float) -> bool:
    """Say whether θ is a true minimum: not a slope, a plateau, a saddle or a collapse."""
    parameters = objective.parameters
    point = objective.coordinates.point_of(theta)
    has_collapsed = (parameters.positive & parameters.free & (theta <= parameters.lower)).any()
    if has_collapsed or not objective.distance(point) < tolerance:
        return False
    linearization = objective.linearization(point)
    return not (linearization.flat.any() or linearization.is_saddle)


def _is_rival(objective: Objective, theta: Floats) -> bool:
    """Say whether θ is a true minimum at which the data determine every parameter."""
    if not _is_minimum(objective, theta, 1e-4):
        return False
    linearization = objective.linearization(objective.coordinates.point_of(theta))
    return len(linearization.estimable) == int(objective.parameters.free.sum())
