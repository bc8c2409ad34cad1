"""A result's trace. Where groups ran apart, one that has ended stays where it ended."""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult, names_in_result


def steps_of(result: FitResult) -> Indices:
    """Return the recorded step numbers of the longest run in a result."""
    return max(result.fits, key=lambda fit: fit.steps).trace.steps


def parameters_by_step(result: FitResult) -> dict[str, Floats]:
    """Return each parameter's value at each recorded step, by name."""
    steps = steps_of(result)
    paths = dict[str, Floats]()
    for fit in result.fits:
        paths |= dict(zip(names_in_result(fit), fit.path[_places(fit, steps)].T, strict=True))
    return {one.name: paths[one.name] for one in result.parameters if one.name in paths}


def losses_by_step(result: FitResult) -> Floats:
    """Return the loss at each recorded step.

    The groups' losses are pooled as one loss over all the rows would be.
    """
    steps = steps_of(result)
    fits = result.fits
    shares = np.array([fit.loss.divisor for fit in fits], np.float64)
    if not result.spec.summed:
        shares /= shares.sum()
    losses = np.array([fit.trace.losses[_places(fit, steps)] for fit in fits])
    return np.asarray((shares[:, None] * losses).sum(axis=0))


def _places(fit: Fit, steps: Indices) -> Indices:
    """Return the index of a fit's last recorded step at or before each of `steps`."""
    return np.searchsorted(fit.trace.steps, steps, side="right") - 1
