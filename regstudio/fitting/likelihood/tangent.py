"""A likelihood near its maximum, from the observed information."""

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.nonlinear.sums import LikelihoodSums
from regstudio.fitting.nonlinear.tangent import RowTangent
from regstudio.models.composed import ComposedExpansion

NO_CURVATURE = 1e-6
FLAT = 1e-100
"""The root of a curvature that is taken for none."""
WHITENINGS = 3
"""The information has the square of the Jacobian's condition, so it is inverted in rounds, each
in the coordinates that the last one gave."""


class LikelihoodTangent(RowTangent):
    is_perfect = False
    is_saddle = False
    sums: LikelihoodSums

    def __init__(
        self, sums: LikelihoodSums, constraints: Constraints, in_a_kink: Mask, resolution: float
    ) -> None:
        self.sums, axes = sums, np.eye(len(sums.theta))
        information = self._information(axes)
        sizes = by_curvature = np.sqrt(np.abs(np.diag(information)))
        if not by_curvature.all():
            sizes = np.where(sizes > 0, sizes, np.linalg.norm(sums.scores(axes), axis=0))
        sizes = np.where(sizes > 2 * FLAT, sizes, 0)
        is_kinked = np.isin(np.arange(len(sizes)), sums.mean.kinked)
        is_straight = is_kinked & (by_curvature == 0) & (sizes > 0)
        super().__init__(sums, constraints, sizes, in_a_kink | is_straight)
        seen = self._seen_directions(information, resolution)
        directions = seen.T / self._scale[:, None]
        for _ in range(WHITENINGS):
            values, axes = np.linalg.eigh(self._information(directions))
            directions = directions @ axes / np.sqrt(np.maximum(np.abs(values), 1e-14))
        self.is_saddle = bool((values < 0.5).any())
        self._span(seen, directions)

    @property
    def total(self) -> float:
        return len(self.sample)

    @property
    def information(self) -> Floats:
        return np.eye(self.rank)

    def scores_at(self, rows: slice) -> Floats:
        """∂l/∂v, as [direction, row]."""
        return self.sums.expansion_at(rows).slopes_in(self.directions)

    def orthonormal_at(self, rows: slice) -> Floats:
        """Under the working weights, so that the rows' squared lengths are their leverages."""
        expansion = self._expansion_at(rows)
        weights = np.maximum(-expansion.outer.bends().get((0, 0), np.zeros(1)), 0)
        own = self.directions[: len(self.sample.parameters)]
        return np.asarray(expansion.inner.slopes_in(own) * np.sqrt(weights))

    def _fitted_at(self, rows: slice) -> Floats:
        return self.sample.link.inverse(self._expansion_at(rows).inner.values)

    def _expansion_at(self, rows: slice) -> ComposedExpansion:
        expansion = self.sums.expansion_at(rows)
        assert isinstance(expansion, ComposedExpansion)
        return expansion

    def _information(self, basis: Floats) -> Floats:
        return np.nan_to_num(self.sums.bending(basis)).clip(-1e200, 1e200)

    def _seen_directions(self, information: Floats, resolution: float) -> Floats:
        """All but those along which no row's likelihood has a slope, and the total no curvature."""
        count, moving = int(self._moving.sum()), np.eye(len(self.theta))[self._moving]
        basis = moving.T / self._scale[:, None]
        if (np.linalg.eigvalsh(np.nan_to_num(basis.T @ information @ basis)) > NO_CURVATURE).all():
            return moving
        padded = np.vstack([np.nan_to_num(self.sums.scores(basis)), np.zeros((count, count))])
        _, values, right = np.linalg.svd(padded, full_matrices=False)
        sloped, right = values > resolution, right @ moving
        level = right[~sloped]
        curvatures, axes = np.linalg.eigh(self._information(level.T / self._scale[:, None]))
        return np.vstack([right[sloped], (axes.T @ level)[np.abs(curvatures) > NO_CURVATURE]])
