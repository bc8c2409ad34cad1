"""Solves min Σ w (y − Xθ)² to the accuracy that float64 input allows.

X is centered to C, and a triangular T is found for which Z = CT is orthonormal under the
weights. Then θ is refined by θ += T TᵀCᵀW(y − Cθ), and (CᵀWC)⁻¹ = T Tᵀ. A large,
well-conditioned problem takes the quick path to T, and any other the precise one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import blocks, cancel_scope, lazy, mapped
from regstudio.compute.products import are_ones, root_weighted
from regstudio.compute.twofloat import TwoFloat
from regstudio.feedback.progress import Progress
from regstudio.fitting.linear.basis import EPSILON, Basis, Solution
from regstudio.fitting.linear.centering import centering_of
from regstudio.fitting.linear.precise import precise_basis
from regstudio.fitting.linear.quick import quick_basis
from regstudio.fitting.sample import MANY_ROWS, Sample


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The minimum, for the columns of X that are kept."""

    sample: Sample
    basis: Basis
    redundant: dict[int, Floats]

    @lazy
    def solution(self) -> Solution:
        return self.basis.solution(self.sample)

    @property
    def coefficients(self) -> TwoFloat:
        return self.solution.coefficients

    @property
    def residuals(self) -> Floats:
        return self.solution.residuals

    @property
    def width(self) -> int:
        return self.basis.width

    @property
    def kept(self) -> Indices:
        return self.basis.kept

    @cached_property
    def uncentering(self) -> Floats:
        return self.basis.centering.uncentering(self.kept)

    @cached_property
    def estimates(self) -> Floats:
        return (TwoFloat.of(self.uncentering) @ self.coefficients).high[:, 0]

    @cached_property
    def centered_root(self) -> Floats:
        """T, with T Tᵀ = (CᵀWC)⁻¹."""
        return self.basis.rough @ self.basis.polish

    @cached_property
    def root(self) -> Floats:
        """M, with M Mᵀ = (XᵀWX)⁻¹."""
        rough = TwoFloat.of(self.uncentering) @ TwoFloat.of(self.basis.rough)
        return rough.high @ self.basis.polish

    @cached_property
    def triangle(self) -> Floats:
        """R = T⁻¹, with RᵀR = CᵀWC."""
        return np.asarray(np.linalg.inv(self.centered_root))

    @cached_property
    def rss(self) -> float:
        rss = self.solution.rss
        return rss if rss > EPSILON**3 * self.sample.size else 0.0

    @cached_property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than the rounding of y."""
        no_freedom = len(self.sample) == len(self.kept)
        return no_freedom or self.rss <= EPSILON**2 * self.sample.size

    @property
    def total(self) -> float:
        return self.sample.total

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def information(self) -> Floats:
        return np.eye(self.rank)

    @cached_property
    def sizes(self) -> Floats:
        sizes = np.zeros(len(self.sample.parameters))
        sizes[self.kept] = np.hypot.reduce(self.factor[:, self.kept], axis=0, initial=0.0)
        return sizes

    @cached_property
    def factor(self) -> Floats:
        """A, with AᵀA = XᵀWX, for the redundant columns too."""
        factor = np.zeros((self.rank, len(self.sample.parameters)))
        factor[:, self.kept] = own = self.triangle @ self.basis.centering.recentering(self.kept)
        for index in self.redundant:
            factor[:, index] = own @ self.combination(index)
        return factor

    def direction_of(self, slopes: Floats) -> Floats | None:
        return None if slopes[list(self.redundant)].any() else slopes[self.kept] @ self.root

    def combination(self, index: int) -> Floats:
        """The coefficients of the kept columns of X that a redundant one equals."""
        centering = self.basis.centering
        weights = self.uncentering @ self.redundant[index] * centering.unit[index]
        weights[0] += centering.center[index]
        return np.asarray(weights)

    @property
    def most_leverage(self) -> float:
        reach = 2 * np.abs(self.centered_root).sum(axis=0)
        weights = self.sample.weights
        return min(float(reach @ reach * (1 if are_ones(weights) else weights.max())), 1.0)

    @lazy
    def orthonormal(self) -> Floats:
        """√w·Z, all at once, as [row, column]."""
        return np.hstack(mapped(self.orthonormal_at, blocks(len(self.sample), self.width))).T

    def orthonormal_at(self, rows: slice) -> Floats:
        z = self.basis.orthonormal(self.sample.matrix, rows)
        return root_weighted(z, self.sample.weights[rows])


def solve(sample: Sample, progress: Progress) -> LeastSquares:
    solved = factored(sample, progress)
    with cancel_scope(progress, "Solving"):
        _ = solved.solution
    return solved


def factored(sample: Sample, progress: Progress) -> LeastSquares:
    """For a fit that needs only what X says of itself. The solution waits until it is asked for."""
    progress.report("Preparing")
    with cancel_scope(progress):
        centering = centering_of(sample)
    with cancel_scope(progress, "Preparing"):
        quick = quick_basis(sample, centering) if len(sample) > MANY_ROWS else None
        basis, redundant = (quick, {}) if quick else precise_basis(sample, centering)
    return LeastSquares(sample, basis, redundant)
