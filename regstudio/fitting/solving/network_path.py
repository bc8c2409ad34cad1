"""The fits of a penalized network at a series of strengths, for cross-validation.

They run from the weakest penalty up, each from the weights of the one before. The other way round,
a strong penalty would set every weight to 0, where the gradient is 0 too and no weaker one revives
them.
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
FIRST_STEPS = 120
LATER_STEPS = 25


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
        weakest = self.model.with_strength(float(strengths[-1]))
        parameters = self.model.parameters
        start = np.where(parameters.in_objective, parameters.start, 1.0)  # σ plays no part
        objective = network_objective(weakest, parameters.starting_at(start))
        thetas: list[Floats] = []
        for strength in strengths[::-1].tolist():
            report()
            objective = objective.of_model(self.model.with_strength(strength))
            end = after_steps(objective, LATER_STEPS if thetas else FIRST_STEPS)
            thetas.insert(0, objective.coordinates.theta_at(end.point))
            objective = objective.starting_at(thetas[0])
        return np.array(thetas)
