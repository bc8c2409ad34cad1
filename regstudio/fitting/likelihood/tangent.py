"""A likelihood near its maximum, from the observed information."""

from collections.abc import Iterator

import numpy as np

from regstudio.data.table import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.nonlinear.spot import Spot
from regstudio.fitting.nonlinear.tangent import RowTangent
from regstudio.fitting.sample import Sample
from regstudio.models.composed import Composed

NO_CURVATURE = 1e-6
FLAT = 1e-100
"""The root of a curvature that is taken for none."""
WHITENINGS = 3
"""The information has the square of the Jacobian's condition, so it is inverted in rounds, each
in the coordinates that the last one gave."""


class LikelihoodTangent(RowTangent):
    is_perfect = False
    is_saddle = False

    def __init__(
        self,
        sample: Sample,
        mean: Composed,
        spot: Spot,
        constraints: Constraints,
        residuals: Floats,
        resolution: float,
    ) -> None:
        self.sample, self._mean, self.rss, self.residuals = sample, mean, spot.rss, residuals
        self.theta, jacobian = spot.theta, mean.jacobian(spot.theta)
        by_curvature = np.sqrt(np.abs(np.diag(self._information(np.eye(len(spot.theta))))))
        sizes = np.where(by_curvature > 0, by_curvature, np.linalg.norm(jacobian, axis=0))
        sizes = np.where(sizes > 2 * FLAT, sizes, 0)
        is_straight = (
            np.isin(np.arange(len(sizes)), mean.kinked) & (by_curvature == 0) & (sizes > 0)
        )
        super().__init__(spot.theta, constraints, sizes, spot.in_a_kink | is_straight)
        seen = self._seen_directions(jacobian / self._scale, resolution)
        directions = seen.T / self._scale[:, None]
        for _ in range(WHITENINGS):
            values, axes = np.linalg.eigh(self._information(directions))
            directions = directions @ axes / np.sqrt(np.maximum(np.abs(values), 1e-14))
        self.is_saddle = bool((values < 0.5).any())
        self._span(seen, directions)
        self.scores = jacobian @ directions
        """∂l/∂v, for each row."""

    @property
    def total(self) -> float:
        return len(self.sample)

    @property
    def information(self) -> Floats:
        return np.eye(self.rank)

    def orthonormal_blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        """Under the working weights, so that the rows' squared lengths are their leverages."""
        predictor, own = self._mean.predictor, slice(len(self._mean.predictor.names))
        weights = np.maximum(-self._mean.bends(self.theta), 0)
        z = predictor.jacobian(self.theta[own]) @ self.directions[own]
        yield slice(None), z * np.sqrt(weights[:, None])

    def _information(self, basis: Floats) -> Floats:
        matrix = self._mean.curvature(self.theta, np.full(len(self.sample), -1.0), basis)
        return np.nan_to_num(matrix).clip(-1e200, 1e200)

    def _seen_directions(self, scores: Floats, resolution: float) -> Floats:
        """All but those along which no row's likelihood has a slope, and the total no curvature."""
        count, moving = int(self._moving.sum()), np.eye(len(self.theta))[self._moving]
        padded = np.vstack([np.nan_to_num(scores[:, self._moving]), np.zeros((count, count))])
        _, values, right = np.linalg.svd(padded, full_matrices=False)
        sloped, right = values > resolution, right @ moving
        level = right[~sloped]
        curvatures, axes = np.linalg.eigh(self._information(level.T / self._scale[:, None]))
        return np.vstack([right[sloped], (axes.T @ level)[np.abs(curvatures) > NO_CURVATURE]])
