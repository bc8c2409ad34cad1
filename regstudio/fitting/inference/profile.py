"""Profile intervals: the values of a parameter that a test would not reject, the rest refitted."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit

MAX_STRIDES = 40


def profile_of(fit: Fit, index: int) -> Callable[[float], float]:
    """Return the root of the F or χ² statistic, as a function of one parameter's value.

    For a linear model that is the distance in standard errors.
    """
    loss = fit.loss
    uncertainty = fit.uncertainty
    assert uncertainty
    least = np.array(fit.linearization.value)
    is_sigma = not fit.parameters.in_objective[index]
    least_value_at = None if is_sigma else fit.objective.profile(fit.point, index)

    def statistic(value: float) -> float:
        if least_value_at is None:
            theta = fit.best_theta
            theta[index] = value
            return 2 * loss.divisor * float(loss.given(least, theta) - loss.given(least))
        reached = np.array(least_value_at(value))
        if fit.model.by_likelihood:
            return 2 * loss.divisor * float(loss.given(reached) - loss.given(least))
        return float((reached - least) / uncertainty.variance)

    def height(value: float) -> float:
        with np.errstate(all="ignore"):
            rise = statistic(value)
        return math.sqrt(max(rise, 0)) if math.isfinite(rise) else math.inf

    return height


def strides(
    fit: Fit, index: int, height: Callable[[float], float], first: float, goal: float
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
        reached = height(trial)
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
    height = profile_of(fit, index)
    goal = fit.uncertainty.critical

    def end(side: int, bound: float) -> float:
        inner = float(fit.path[-1, index])
        for value, reached in strides(fit, index, height, side * error * goal / 3, goal):
            progress.report(f"Profiling {fit.parameters.names[index]}")
            if reached > goal:
                return float(brentq(lambda at: height(at) - goal, inner, value, xtol=error * 1e-9))
            inner = value
        return float(bound)

    return end(-1, fit.parameters.lower[index]), end(1, fit.parameters.upper[index])
