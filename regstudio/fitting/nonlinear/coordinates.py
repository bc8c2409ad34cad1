"""The coordinates u that an optimizer walks in, for a model that is evaluated over the rows."""

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.fitting.constraints import Constraints


class Coordinates:
    """θ = unscale·u, or the exponential of that for the parameters in `logs`. The row of
    `unscale` for one of those, or for a bounded one, has only its diagonal."""

    def __init__(
        self, constraints: Constraints, unscale: Floats | None = None, logs: Mask | None = None
    ) -> None:
        count = len(constraints.start)
        self.constraints = constraints
        self.logs = np.zeros(count, bool) if logs is None else logs
        self.unscale = np.eye(count) if unscale is None else unscale
        is_bounded = np.isfinite(constraints.lower) | np.isfinite(constraints.upper)
        self.unscale = np.where(is_bounded[:, None], np.diag(np.diag(self.unscale)), self.unscale)
        ends = np.array([constraints.lower, constraints.upper])
        self.lower, self.upper = self._logged(ends) / np.diag(self.unscale)
        self.start = self.point_of(constraints.start)

    def point_of(self, theta: Floats) -> Floats:
        is_diagonal, linear = np.count_nonzero(self.unscale, axis=1) == 1, self._logged(theta)
        solved = np.linalg.solve(self.unscale, linear)
        return np.where(is_diagonal, linear / np.diag(self.unscale), solved)

    def parameters(self, points: Floats) -> Floats:
        """A value that the user gave comes back with every digit."""
        limits, theta = self.constraints, points @ self.unscale.T
        np.exp(theta, out=theta, where=self.logs)
        theta = np.where((points == self.start).all(axis=-1, keepdims=True), limits.start, theta)
        theta = np.where(points <= self.lower, limits.lower, theta)
        return np.asarray(np.where(points >= self.upper, limits.upper, theta))

    def slopes(self, theta: Floats) -> Floats:
        """∂θ/∂u."""
        return self.unscale * np.where(self.logs, theta, 1)[:, None]

    def _logged(self, theta: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(self.logs, np.log(theta), theta)
