"""The profile interval of a derived quantity, g(θ).

No one parameter can be held to hold g. So a penalty pulls g toward a target, and all are refitted.
Wherever g then comes to rest, that θ is the best of all with the same g: a point of its profile.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.derived import Derived
from regstudio.fitting.inference.profile import (
    PROFILE_TOLERANCE,
    heights_given,
    root_between,
    strides,
)

SLACK = 0.3
"""The miss of the target that costs as much as a move of one standard error, in those errors."""
NEGLIGIBLE = 1e-6
"""A quantity that levels off at this share of its estimate is taken to level off at 0."""
FAR = 100
LEVEL = 1e-3
"""A profile has leveled off if, `FAR` errors out, a stride gains this share of what it lacks."""


@dataclass(frozen=True)
class _TargetPenalty:
    """The penalty stiffness·(g(θ) − target)², with the curvature of Gauss-Newton."""

    quantity: Derived
    target: float
    stiffness: float

    def value(self, theta: Floats) -> Floats:
        return np.asarray(self.stiffness * (self.quantity.value(theta) - self.target) ** 2)

    def gradient(self, theta: Floats) -> Floats:
        miss = self.quantity.value(theta) - self.target
        return np.asarray(2 * self.stiffness * miss[..., None] * self.quantity.gradient(theta))

    def hessian(self, theta: Floats) -> Floats:
        gradient = self.quantity.gradient(theta)
        return np.asarray(2 * self.stiffness * gradient[..., :, None] * gradient[..., None, :])


class _PenalizedRefits:
    """The refits of one quantity, each of which starts from the nearest one so far."""

    def __init__(self, fit: Fit, quantity: Derived, error: float) -> None:
        assert fit.uncertainty
        self._fit = fit
        self._quantity = quantity
        variance = fit.uncertainty.variance if fit.model.by_squares else 1.0
        self._stiffness = variance / (SLACK * error) ** 2 / fit.objective.terms.penalty_weight
        self.estimate = float(quantity.value(fit.best_theta))
        self._found = {self.estimate: fit.best_theta}

    def height(self, target: float) -> float:
        """Return the height of the profile where a pull toward that target comes to rest."""
        return float(heights_given(self._fit, self._fit.objective.terms.values(self._at(target))))

    def reached(self, target: float) -> float:
        """Return the value of the quantity there."""
        return float(self._quantity.value(self._at(target)))

    def _at(self, target: float) -> Floats:
        if target not in self._found:
            model = self._fit.model
            penalty = _TargetPenalty(self._quantity, target, self._stiffness)
            penalized = self._fit.objective.of_model(
                replace(model, penalties=(*model.penalties, penalty))
            )
            inward = (one for one in self._found if (target - one) * (target - self.estimate) > 0)
            near = self._found[min(inward, key=lambda one: abs(one - target))]
            self._found[target] = penalized.starting_at(near).minimize(PROFILE_TOLERANCE)
        return self._found[target]


@quietly
def derived_interval(
    fit: Fit, quantity: Derived, error: float, progress: Progress
) -> tuple[float, float]:
    """Return the interval's ends. Where the profile never rises enough, the end is g's limit."""
    assert fit.uncertainty
    goal = fit.uncertainty.critical
    fits = _PenalizedRefits(fit, quantity, error)

    def end(side: int) -> float:
        inner = fits.estimate
        before = 0.0
        for target, height in strides(fits.height, inner, side * error * goal / 3, goal):
            progress.report(f"Profiling {quantity.name}")
            if height > goal:
                return fits.reached(root_between(fits.height, goal, inner, target, error))
            inner = target
            # Further out the refits are slow, and one that fails would pass for a rise.
            is_far = abs(fits.reached(target) - fits.estimate) > FAR * error
            if is_far and abs(height - before) < LEVEL * (goal - height):
                break
            before = height
        last = fits.reached(inner)
        if abs(last - fits.estimate) > abs(inner - fits.estimate) / 2:  # it follows any target
            return side * math.inf
        return 0.0 if abs(last) < NEGLIGIBLE * abs(fits.estimate) else last

    return end(-1), end(1)
