"""Profile intervals: the values of a parameter that a test would not reject, the rest refitted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.objective.stack import ModelStack, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of

MAX_STRIDES = 40
PROFILE_TOLERANCE = 1e-6
"""How near its minimum each refit of a profile has to get, in standard errors."""

Profile = Callable[[Floats], Floats]
"""The root of the F or χ² statistic, at some values of one parameter.

For a linear model that is the distance in standard errors.
"""


def profile_of(fit: Fit, index: int) -> Profile:
    """Return the profile of the parameter at that place in θ."""
    if fit.parameters.in_objective[index]:
        least_values_at = (
            _parabola(fit, index) if fit.closed_form else _Refits(fit, index).least_values
        )
        return quietly(lambda values: heights_given(fit, least_values_at(values)))

    @quietly
    def of_sigma(values: Floats) -> Floats:
        loss = fit.loss
        least = np.array(fit.linearization.value)
        theta = np.tile(fit.best_theta, (len(values), 1))
        theta[:, index] = values
        return _roots(2 * loss.divisor * (loss.given(least, theta) - loss.given(least)))

    return of_sigma


def _parabola(fit: Fit, index: int) -> Callable[[Floats], Floats]:
    """Return the least RSS as a function of one coefficient of a linear model."""
    linearization = fit.linearization
    best = linearization.theta[index]
    reach = np.hypot.reduce(linearization.directions[index], initial=0.0)
    return lambda values: linearization.value + ((values - best) / reach) ** 2


class _Refits:
    """Refits with one parameter held. Each starts from the nearest one so far."""

    def __init__(self, fit: Fit, index: int) -> None:
        linearization = fit.objective.linearization(fit.point)
        self._objective = fit.objective
        self._index = index
        self._is_held = np.arange(len(fit.parameters)) == index
        self._covariances = linearization.directions @ linearization.directions[index]
        self._found = [linearization.theta]

    def least_values(self, values: Floats) -> Floats:
        """Return the objective's least value with the parameter held at each of these.

        Several values are refitted as a stack, so they should lie among those already asked for.
        """
        least = self._stacked(values)
        for place in np.flatnonzero(np.isnan(least)).tolist():
            least[place] = self._alone(values[place])
        return least

    def _stacked(self, values: Floats) -> Floats:
        """Return the least values that a stack finds, and NaN for the others."""
        model = self._objective.bounded_model
        count = len(model.frame)
        if not (len(values) > 1 and can_stack(model, count) and model.parameters.free.sum() > 1):
            return np.full(len(values), np.nan)
        stack = replace(ModelStack.of(model, [np.arange(count)] * len(values)), held=self._is_held)
        starts = np.array([self._start_for(value) for value in values])
        minimum = minimum_of(stack, starts, PROFILE_TOLERANCE)
        return np.where(minimum.is_minimum, minimum.values, np.nan)

    def _alone(self, value: float) -> float:
        objective = self._objective
        theta = self._start_for(value)
        if np.isfinite(objective.terms.values(theta)):
            held = objective.under(objective.parameters.fixing(self._is_held, theta))
            theta = held.minimize(PROFILE_TOLERANCE)
            self._found.append(theta)
        return float(objective.terms.values(theta))

    def _start_for(self, value: float) -> Floats:
        """Return the nearest refit, with the rest moved along the linearization if that helps."""
        index = self._index
        near = min(self._found, key=lambda theta: abs(theta[index] - value))
        move = self._covariances / self._covariances[index] * (value - near[index])
        shifted = self._objective.parameters.clip(near + move)
        starts = np.where(self._is_held, value, [near, shifted])
        return np.asarray(starts[self._objective.terms.values(starts).argmin()])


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
