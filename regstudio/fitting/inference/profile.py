"""Profile intervals: the values of a parameter that a test would not reject, the rest refitted."""

from collections.abc import Callable, Iterator

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit

MAX_STRIDES = 40

Profile = Callable[[Floats], Floats]
"""The root of the F or χ² statistic, at some values of one parameter.

For a linear model that is the distance in standard errors.
"""


def profile_of(fit: Fit, index: int) -> Profile:
    """Return the profile of the parameter at that place in θ."""
    loss = fit.loss
    uncertainty = fit.uncertainty
    assert uncertainty
    least = np.array(fit.linearization.value)
    is_sigma = not fit.parameters.in_objective[index]
    least_values_at = None if is_sigma else fit.objective.profile(fit.point, index)

    def statistics(values: Floats) -> Floats:
        if least_values_at is None:
            theta = np.tile(fit.best_theta, (len(values), 1))
            theta[:, index] = values
            return 2 * loss.divisor * (loss.given(least, theta) - loss.given(least))
        reached = least_values_at(values)
        if fit.model.by_likelihood:
            return 2 * loss.divisor * (loss.given(reached) - loss.given(least))
        return np.asarray((reached - least) / uncertainty.variance)

    @np.errstate(all="ignore")
    def heights(values: Floats) -> Floats:
        rises = statistics(values)
        return np.where(np.isfinite(rises), np.sqrt(np.maximum(rises, 0)), np.inf)

    return heights


def strides(
    fit: Fit, index: int, heights: Profile, first: float, goal: float
) -> Iterator[tuple[float, float]]:
    """Yield values and heights, outward from the estimate, until `goal` or a bound is passed.

    The strides grow ever longer. Where the model is undefined, they shorten.
    """
    lower = fit.parameters.lower[index]
    upper = fit.parameters.upper[index]
    value = float(fit.path[-1, index])
    stride = first
    for _ in range(MAX_STRIDES):
        trial = min(max(value + stride, lower), upper)
        if trial == value:
            return
        reached = _at(heights, trial)
        if reached > 3 * goal:
            stride /= 3
            continue
        value = trial
        stride *= 1.4
        yield value, reached
        if reached > goal:
            return


def profile_interval(fit: Fit, index: int, error: float, progress: Progress) -> tuple[float, float]:
    """Return the interval's ends. Where the profile never rises enough, the end is the bound."""
    from scipy.optimize import brentq  # it takes 0.2 s to import

    assert fit.uncertainty
    heights = profile_of(fit, index)
    goal = fit.uncertainty.critical

    def end(side: int, bound: float) -> float:
        inner = float(fit.path[-1, index])
        for value, reached in strides(fit, index, heights, side * error * goal / 3, goal):
            progress.report(f"Profiling {fit.parameters.names[index]}")
            if reached > goal:
                root = brentq(lambda at: _at(heights, at) - goal, inner, value, xtol=error * 1e-9)
                return float(root)
            inner = value
        return float(bound)

    return end(-1, fit.parameters.lower[index]), end(1, fit.parameters.upper[index])


def _at(heights: Profile, value: float) -> float:
    return float(heights(np.array([value]))[0])
