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
from regstudio.fitting.model.frame import MANY_ROWS, ModelFrame


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The minimum, for the columns of X that are estimable."""

    frame: ModelFrame
    basis: Basis
    redundant: dict[int, Floats]

    @lazy
    def solution(self) -> Solution:
        return self.basis.solution(self.frame)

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
    def estimable(self) -> Indices:
        return self.basis.estimable

    @cached_property
    def uncentering(self) -> Floats:
        return self.basis.centering.uncentering(self.estimable)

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
        return rss if rss > EPSILON**3 * self.frame.raw_squares else 0.0

    @cached_property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than the rounding of y."""
        no_freedom = len(self.frame) == len(self.estimable)
        return no_freedom or self.rss <= EPSILON**2 * self.frame.raw_squares

    @property
    def rank(self) -> int:
        return len(self.estimable)

    @cached_property
    def factor(self) -> Floats:
        """A, with AᵀA = XᵀWX, for the redundant columns too."""
        factor = np.zeros((self.rank, len(self.frame.coefficient_names)))
        factor[:, self.estimable] = own = self.triangle @ self.basis.centering.recentering(
            self.estimable
        )
        for index in self.redundant:
            factor[:, index] = own @ self.combination(index)
        return factor

    def combination(self, index: int) -> Floats:
        """The coefficients of the estimable columns of X that a redundant one equals."""
        centering = self.basis.centering
        weights = self.uncentering @ self.redundant[index] * centering.unit[index]
        weights[0] += centering.center[index]
        return np.asarray(weights)

    @property
    def max_leverage(self) -> float:
        reach = 2 * np.abs(self.centered_root).sum(axis=0)
        weights = self.frame.weights
        return min(float(reach @ reach * (1 if are_ones(weights) else weights.max())), 1.0)

    @lazy
    def orthonormal(self) -> Floats:
        """√w·Z, all at once, as [row, column]."""
        return np.hstack(mapped(self.orthonormal_at, blocks(len(self.frame), self.width))).T

    def orthonormal_at(self, rows: slice) -> Floats:
        z = self.basis.orthonormal(self.frame.matrix, rows)
        return root_weighted(z, self.frame.weights[rows])


def solve(frame: ModelFrame, progress: Progress) -> LeastSquares:
    solved = factored(frame, progress)
    with cancel_scope(progress, "Solving"):
        _ = solved.solution
    return solved


def factored(frame: ModelFrame, progress: Progress) -> LeastSquares:
    """For a fit that needs only what X says of itself. The solution waits until it is asked for."""
    progress.report("Preparing")
    with cancel_scope(progress):
        centering = centering_of(frame)
    with cancel_scope(progress, "Preparing"):
        quick = quick_basis(frame, centering) if len(frame) > MANY_ROWS else None
        basis, redundant = (quick, {}) if quick else precise_basis(frame, centering)
    return LeastSquares(frame, basis, redundant)
