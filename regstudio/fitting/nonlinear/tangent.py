"""The tangent of a curve at its best point, from the singular values of its Jacobian."""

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


class CurveTangent:
    def __init__(self, sample: Sample, mean: Mean, theta: Floats, constraints: Constraints):
        self.sample, self.theta, self._mean = sample, theta, mean
        self.fixed = constraints.fixed
        self.at_bound = ~self.fixed & ((theta <= constraints.lower) | (theta >= constraints.upper))
        with np.errstate(all="ignore"):
            self.residuals = sample.y - mean.values(theta)
            jacobian = mean.jacobian(theta) * np.sqrt(sample.weights[:, None])
            self.sizes = np.asarray(np.hypot.reduce(jacobian, axis=0, initial=0.0))
            self.rss = float(sample.weights @ self.residuals**2)
        free = ~self.fixed & ~self.at_bound
        self.flat: Mask = free & (self.sizes < 1e-140)
        self._moving = free & ~self.flat
        self._scale = np.where(self._moving, self.sizes, np.inf)
        left, values, right = np.linalg.svd(jacobian / self._scale, full_matrices=False)
        self.rank = int(np.sum(values > LEAST_SINGULAR_VALUE))
        self._basis, self._seen = left[:, : self.rank], right[: self.rank]
        self.directions = self._seen.T / values[: self.rank] / self._scale[:, None]
        unseen = np.eye(len(theta)) - self._seen.T @ self._seen
        self.entangled: Mask = self._moving & (np.linalg.norm(unseen, axis=0) > INVOLVED)
        self.kept: Indices = np.flatnonzero(self._moving & ~self.entangled)
        self.estimates, self.root = theta[self.kept], self.directions[self.kept]

    @property
    def is_perfect(self) -> bool:
        """The curve's own arithmetic rounds a few times more than y was."""
        return len(self.sample) == self.rank or self.rss <= (16 * EPSILON) ** 2 * self.sample.size

    @cached_property
    def information(self) -> Floats:
        return np.asarray(np.eye(self.rank) - self.directions.T @ self._curvature @ self.directions)

    @property
    def is_saddle(self) -> bool:
        """Whether the RSS bends downward in some direction, seen by the data or not."""
        spanned = np.linalg.pinv(self.directions * np.where(self._moving, self.sizes, 0)[:, None])
        hessian = spanned.T @ spanned - self._curvature / self._scale / self._scale[:, None]
        return bool(np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian)[0] < -1e-6)

    def direction_of(self, slopes: Floats) -> Floats | None:
        scaled = slopes / self._scale
        unseen = scaled - self._seen.T @ (self._seen @ scaled)
        is_hidden = np.linalg.norm(unseen) > INVOLVED * np.linalg.norm(scaled)
        return (
            None
            if is_hidden or slopes[self.at_bound | self.flat].any()
            else slopes @ self.directions
        )

    def orthonormal_blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        yield slice(None), self._basis

    @cached_property
    def _curvature(self) -> Floats:
        with np.errstate(all="ignore"):
            return self._mean.curvature(self.theta, self.sample.weights * self.residuals)
