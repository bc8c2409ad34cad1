"""The minimum that an unfinished run is heading for, by which its plots are framed."""

from weakref import WeakKeyDictionary

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.solving.pilot import piloted

TOLERANCE = 1e-4
"""How near the minimum a point has to be, in standard errors. No plot could show less."""
MAX_STEPS = 100

_found = WeakKeyDictionary[Loss, Floats | None]()
"""The answer for each loss, which all the runs on it share, whatever their rate or their end."""


def minimum_ahead(loss: Loss) -> Floats | None:
    """Return the minimum that Levenberg-Marquardt reaches from the start, if it reaches one."""
    if loss not in _found:
        _found[loss] = _search(loss)
    return _found[loss]


@quietly
def _search(loss: Loss) -> Floats | None:
    objective = loss.objective
    if objective.checks.separation:
        return None
    near = piloted(objective)
    start = objective.parameters.start if near is None else near
    theta = objective.starting_at(start).minimize(TOLERANCE, MAX_STEPS)
    point = loss.completed(loss.confined(loss.point_of(theta)))
    is_found = np.isfinite(loss.value(point)) and loss.distance(point) <= 2 * TOLERANCE
    return point if is_found and not objective.linearization(point).flat.any() else None
