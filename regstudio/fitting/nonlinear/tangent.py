"""The tangent of a curve at its best point, from the singular values of its Jacobian."""

from abc import ABC, abstractmethod

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import filled, lazy, summed
from regstudio.compute.products import combined, cross, root_weighted
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.linear.basis import EPSILON, whitening
from regstudio.fitting.nonlinear.sums import Sums
from regstudio.models.expansion import width_of

LEAST_SINGULAR_VALUE = 1e-10
"""Of the Jacobian with unit columns. Below it, a direction is one that the data cannot see."""
INVOLVED = 1e-6
POLISHED_BELOW = 1e-3
"""The singular value under which J·M is too far from orthonormal to give the leverages."""


class RowTangent(ABC):
    """Sorts the parameters into those that the data determine and those that they do not."""

    most_leverage = 1.0

    def __init__(self, sums: Sums, constraints: Constraints, sizes: Floats, stuck: Mask) -> None:
        self.sums, self.sample, self.rss, theta = sums, sums.sample, sums.rss, sums.theta
        self.theta, self.sizes, self.fixed = theta, sizes, constraints.fixed
        self.width = width_of(sums.mean)
        self.at_bound = ~self.fixed & ((theta <= constraints.lower) | (theta >= constraints.upper))
        self.stuck = stuck & ~self.fixed & ~self.at_bound
        """At a corner of the loss, which has no curvature to give a standard error."""
        free = ~self.fixed & ~self.at_bound & ~self.stuck
        self.flat: Mask = free & (sizes < 1e-140)
        self._moving = free & ~self.flat
        self._scale = np.where(self._moving, sizes, np.inf)

    def _span(self, seen: Floats, directions: Floats) -> None:
        """`seen` has orthonormal rows, over the scaled parameters, and `directions` is ∂θ/∂v."""
        self._seen, self.directions, self.rank = seen, directions, len(seen)
        unseen = np.eye(len(self.theta)) - seen.T @ seen
        self.entangled: Mask = self._moving & (np.linalg.norm(unseen, axis=0) > INVOLVED)
        self.kept: Indices = np.flatnonzero(self._moving & ~self.entangled)
        self.estimates, self.root = self.theta[self.kept], directions[self.kept]

    def direction_of(self, slopes: Floats) -> Floats | None:
        scaled = slopes / self._scale
        unseen = scaled - self._seen.T @ (self._seen @ scaled)
        is_hidden = np.linalg.norm(unseen) > INVOLVED * np.linalg.norm(scaled)
        if is_hidden or slopes[~self._moving & ~self.fixed].any():
            return None
        return slopes @ self.directions

    @lazy
    def residuals(self) -> Floats:
        def at(rows: slice) -> Floats:
            return self.sample.y[rows] - self._fitted_at(rows)

        with np.errstate(all="ignore"):
            return filled(at, len(self.sample), self.width)

    @abstractmethod
    def _fitted_at(self, rows: slice) -> Floats: ...

    @property
    @abstractmethod
    def total(self) -> float: ...

    @property
    @abstractmethod
    def is_perfect(self) -> bool: ...

    @property
    @abstractmethod
    def information(self) -> Floats: ...

    @property
    @abstractmethod
    def is_saddle(self) -> bool:
        """Whether the RSS bends downward in some direction, seen by the data or not."""

    @abstractmethod
    def orthonormal_at(self, rows: slice) -> Floats: ...


class CurveTangent(RowTangent):
    def __init__(self, sums: Sums, constraints: Constraints, resolution: float) -> None:
        matrix = sums.linearized(np.eye(len(sums.theta)))[:, :-1]
        sizes = np.asarray(np.hypot.reduce(matrix, axis=0, initial=0.0))
        super().__init__(sums, constraints, sizes, np.zeros(len(sizes), bool))
        _, values, right = np.linalg.svd(matrix / self._scale, full_matrices=False)
        seen = values > resolution
        self._is_rough = bool((values[seen] < POLISHED_BELOW).any())
        self._span(right[seen], right[seen].T / values[seen] / self._scale[:, None])

    @property
    def total(self) -> float:
        return self.sample.total

    @property
    def is_perfect(self) -> bool:
        """The curve's own arithmetic rounds a few times more than y was."""
        return len(self.sample) == self.rank or self.rss <= (16 * EPSILON) ** 2 * self.sample.size

    @lazy
    def information(self) -> Floats:
        return np.asarray(np.eye(self.rank) - self.directions.T @ self._curvature @ self.directions)

    @property
    def is_saddle(self) -> bool:
        spanned = np.linalg.pinv(self.directions * np.where(self._moving, self.sizes, 0)[:, None])
        hessian = spanned.T @ spanned - self._curvature / self._scale / self._scale[:, None]
        return bool(np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian)[0] < -1e-6)

    def orthonormal_at(self, rows: slice) -> Floats:
        rough = self._rough_at(rows)
        return combined(self._polish.T, rough) if self._is_rough else rough

    def _fitted_at(self, rows: slice) -> Floats:
        return self.sums.expansion_at(rows).values

    def _rough_at(self, rows: slice) -> Floats:
        slopes = self.sums.expansion_at(rows).slopes_in(self.directions)
        return root_weighted(slopes, self.sample.weights[rows])

    @lazy
    def _polish(self) -> Floats:
        def products(rows: slice) -> Floats:
            return cross(rough := self._rough_at(rows), rough)

        return whitening(summed(products, len(self.sample), self.width))

    @lazy
    def _curvature(self) -> Floats:
        return -self.sums.bending(np.eye(len(self.theta)))
