"""Profile intervals: the values of a parameter that a test would not reject, the rest refitted."""

import math
from collections.abc import Callable, Iterator
from functools import partial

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
    if fit.parameters.in_objective[index]:
        least_values_at = fit.objective.profile(fit.point, index)
        return np.errstate(all="ignore")(lambda values: heights_given(fit, least_values_at(values)))

    @np.errstate(all="ignore")
    def of_sigma(values: Floats) -> Floats:
        loss = fit.loss
        least = np.array(fit.linearization.value)
        theta = np.tile(fit.best_theta, (len(values), 1))
        theta[:, index] = values
        return _roots(2 * loss.divisor * (loss.given(least, theta) - loss.given(least)))

    return of_sigma


def heights_given(fit: Fit, reached: Floats) -> Floats:
    """Return the heights of a profile whose refits have reached these values of the objective."""
    assert fit.uncertainty
    loss = fit.loss
    least = np.array(fit.linearization.value)
    if fit.model.by_likelihood:
        return _roots(2 * loss.divisor * (loss.given(reached) - loss.given(least)))
    return _roots((reached - least) / fit.uncertainty.variance)


def strides(
    height_at: Callable[[float], float],
    estimate: float,
    first: float,
    goal: float,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Iterator[tuple[float, float]]:
    """Yield values and heights, outward from the estimate, until `goal` or a bound is passed.

    The strides grow ever longer. Where the model is undefined, they shorten.
    """
    value = estimate
    stride = first
    for _ in range(MAX_STRIDES):
        trial = min(max(value + stride, bounds[0]), bounds[1])
        if trial == value:
            return
        reached = height_at(trial)
        if reached > 3 * goal:
            stride /= 3
            continue
        value = trial
        stride *= 1.4
        yield value, reached
        if reached > goal:
            return


def parameter_strides(
    fit: Fit, index: int, heights: Profile, first: float, goal: float
) -> Iterator[tuple[float, float]]:
    """Yield the `strides` along the profile of the parameter at that place in θ."""
    bounds = (fit.parameters.lower[index], fit.parameters.upper[index])
    return strides(partial(height_at, heights), float(fit.path[-1, index]), first, goal, bounds)


def root_between(
    height_at: Callable[[float], float], goal: float, inner: float, outer: float, error: float
) -> float:
    """Return where a profile reaches its goal, to a tiny share of the standard error."""
    from scipy.optimize import brentq  # it takes 0.2 s to import

    return float(brentq(lambda at: height_at(at) - goal, inner, outer, xtol=error * 1e-9))


def profile_interval(fit: Fit, index: int, error: float, progress: Progress) -> tuple[float, float]:
    """Return the interval's ends. Where the profile never rises enough, the end is the bound."""
    assert fit.uncertainty
    heights = profile_of(fit, index)
    goal = fit.uncertainty.critical

    def end(side: int, bound: float) -> float:
        inner = float(fit.path[-1, index])
        for value, reached in parameter_strides(fit, index, heights, side * error * goal / 3, goal):
            progress.report(f"Profiling {fit.parameters.names[index]}")
            if reached > goal:
                return root_between(partial(height_at, heights), goal, inner, value, error)
            inner = value
        return float(bound)

    return end(-1, fit.parameters.lower[index]), end(1, fit.parameters.upper[index])


def height_at(heights: Profile, value: float) -> float:
    """Return the height of a profile at one value."""
    return float(heights(np.array([value]))[0])


def _roots(statistics: Floats) -> Floats:
    return np.where(np.isfinite(statistics), np.sqrt(np.maximum(statistics, 0)), np.inf)
