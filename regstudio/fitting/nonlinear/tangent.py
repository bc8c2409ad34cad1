"""The tangent of a curve at its best point, from the singular values of its Jacobian."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats, Indices, Mask
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.linear.least_squares import EPSILON
from regstudio.fitting.sample import Sample
from regstudio.models.mean import Mean

LEAST_SINGULAR_VALUE = 1e-10
"""Of the Jacobian with unit columns. Below it, a direction is one that the data cannot see."""
INVOLVED = 1e-6


class RowTangent(ABC):
    """Sorts the parameters into those that the data determine and those that they do not."""

    sample: Sample
    residuals: Floats
    rss: float

    def __init__(self, theta: Floats, constraints: Constraints, sizes: Floats, stuck: Mask) -> None:
        self.theta, self.sizes, self.fixed = theta, sizes, constraints.fixed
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
    def orthonormal_blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]: ...


class CurveTangent(RowTangent):
    def __init__(
        self, sample: Sample, mean: Mean, theta: Floats, constraints: Constraints, resolution: float
    ):
        self.sample, self._mean = sample, mean
        self.residuals = sample.y - mean.values(theta)
        self.rss = float(sample.weights @ self.residuals**2)
        jacobian = mean.jacobian(theta) * np.sqrt(sample.weights[:, None])
        sizes = np.asarray(np.hypot.reduce(jacobian, axis=0, initial=0.0))
        super().__init__(theta, constraints, sizes, np.zeros(len(theta), bool))
        left, values, right = np.linalg.svd(jacobian / self._scale, full_matrices=False)
        seen = values > resolution
        self._basis = left[:, seen]
        self._span(right[seen], right[seen].T / values[seen] / self._scale[:, None])

    @property
    def total(self) -> float:
        return self.sample.total

    @property
    def is_perfect(self) -> bool:
        """The curve's own arithmetic rounds a few times more than y was."""
        return len(self.sample) == self.rank or self.rss <= (16 * EPSILON) ** 2 * self.sample.size

    @cached_property
    def information(self) -> Floats:
        return np.asarray(np.eye(self.rank) - self.directions.T @ self._curvature @ self.directions)

    @property
    def is_saddle(self) -> bool:
        spanned = np.linalg.pinv(self.directions * np.where(self._moving, self.sizes, 0)[:, None])
        hessian = spanned.T @ spanned - self._curvature / self._scale / self._scale[:, None]
        return bool(np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian)[0] < -1e-6)

    def orthonormal_blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        yield slice(None), self._basis

    @cached_property
    def _curvature(self) -> Floats:
        with np.errstate(all="ignore"):
            pulls = self.sample.weights * self.residuals
            return self._mean.curvature(self.theta, pulls, np.eye(len(self.theta)))
