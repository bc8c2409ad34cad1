"""The fits of a penalized network at a series of strengths, for cross-validation.

They run outward from the middle strength, each from the weights of its neighbor. Neither end would
do for a start: a strong penalty sets every weight to 0, where the gradient is 0 too, and under a
weak one the weights grow too large to come back in a few steps.
"""

from collections.abc import Callable

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.network_scales import NetworkScales
from regstudio.fitting.solving.training import network_objective
from regstudio.fitting.starts.network import after_steps

STRENGTHS = (0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 3e-4, 1e-4, 3e-5, 1e-5)
"""The strengths that are tried. A lasso's have the units of y, and are multiplied by its SD."""
FOLDS = 5
MAX_ROWS = 2000
"""A network takes fewer folds and rows than terms do, since each of its fits costs more."""
FIRST_STEPS = 80
LATER_STEPS = 30


class NetworkPath:
    """A network's fits. It offers what cross-validation asks of a `PenaltyPath`."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def of_model(self, model: Model) -> "NetworkPath":
        """Return the path of the same model on other rows."""
        return NetworkPath(model)

    def strengths(self) -> Floats:
        """Return the strengths that are worth trying, from the top down, each to three digits."""
        unit = NetworkScales.of(self.model.frame, self.model).unit if self.model.l1_ratio else 1.0
        if self.model.l1_ratio != 1:  # an elastic net must not be too strong in either part
            unit = min(unit, 1.0)
        return np.array([float(f"{strength * unit:.3g}") for strength in STRENGTHS])

    def along(self, strengths: Floats, report: Callable[[], None]) -> Floats:
        """Return θ at each of some falling strengths. Report before each."""
        middle = len(strengths) // 2
        parameters = self.model.parameters
        start = np.where(parameters.in_objective, parameters.start, 1.0)  # σ plays no part
        model = self.model.with_strength(float(strengths[middle]))
        objective = network_objective(model, parameters.starting_at(start))
        thetas = np.empty((len(strengths), len(parameters)))

        def train(place: int, start: Floats, steps: int) -> None:
            report()
            own = objective.of_model(model.with_strength(float(strengths[place])))
            end = after_steps(own.starting_at(start), steps)
            thetas[place] = own.coordinates.theta_at(end.point)

        train(middle, objective.parameters.start, FIRST_STEPS)
        for place in reversed(range(middle)):
            train(place, thetas[place + 1], LATER_STEPS)
        for place in range(middle + 1, len(strengths)):
            train(place, thetas[place - 1], LATER_STEPS)
        return thetas
