"""The objective of a neural network, whose weights the data do not determine."""

import numpy as np

from regstudio.compute.arrays import Floats, length_of
from regstudio.compute.passes import count_of, lazy
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.linearization import Linearization
from regstudio.fitting.objective.objective import Objective

SIZING_ROWS = 200
POWER_STEPS = 12
PROBE = 1e-5
"""The length of the move over which a curvature is measured, as a share of the start's."""


class NetworkObjective(Objective):
    """An objective that needs no more than its gradient, unless the optimizer does."""

    def modest_rate(self, point: Floats) -> float:
        """Return the rate that suits the start. Backtracking shortens it where it must."""
        return self._rate

    def linearization(self, point: Floats) -> Linearization:
        evaluation = self.evaluation(point)
        theta = evaluation.theta
        sizes = np.ones(len(theta))
        sizes[self.parameters.is_coefficient] = self._effects(self.model.coefficients_in(theta))
        return Undetermined(self.parameters, theta, evaluation.value, sizes, self.count)

    def _variant(self, model: Model, coordinates: Coordinates) -> Objective:
        return NetworkObjective(model, coordinates)

    @quietly
    def _effects(self, coefficients: Floats) -> Floats:
        """Return about how long each column of the Jacobian is, judged by some of the rows."""
        model = self.model
        rows = np.arange(0, self.count, self.count // SIZING_ROWS + 1)
        function = model.mean if model.by_squares else model.frame.predictors[0]
        jacobian = function.take(rows).derivatives(coefficients).jacobian
        squares = (jacobian**2 @ model.frame.weights[rows]).reshape(-1, len(coefficients))
        return np.asarray(np.nan_to_num(np.sqrt(squares.sum(axis=0) * self.count / len(rows))))

    @lazy
    def _rate(self) -> float:
        """One over the greatest curvature at the start, which power iteration finds."""
        start = self.start
        gradient = self._at(start).full_gradient
        width = PROBE * (length_of(start) or 1)
        change = np.where(self.parameters.free, 1.0, 0.0)
        for _ in range(POWER_STEPS):
            move = width * change / (length_of(change) or 1)
            change = (self._at(start + move).full_gradient - gradient) * self.parameters.free
        steepest = length_of(change) / width
        return 1 / steepest if 0 < steepest < np.inf else 1.0


class Undetermined(Linearization):
    """Stands for the linearization where no parameter is estimable, so it has no directions."""

    is_saddle = False
    is_perfect = False
    max_leverage = 0.0
    width = 1

    def __init__(
        self, parameters: ParameterSet, theta: Floats, value: float, sizes: Floats, rows: int
    ) -> None:
        super().__init__(parameters, theta, value, sizes)
        self._rows = rows
        self.information = np.empty((0, 0))
        self._set_directions(np.empty((0, len(theta))), np.empty((len(theta), 0)))

    def orthonormal_at(self, rows: slice) -> Floats:
        return np.empty((0, count_of(rows, self._rows)))

    def scores_at(self, rows: slice) -> Floats:
        return self.orthonormal_at(rows)
