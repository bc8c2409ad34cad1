"""Solves min Σ w (y − offset − Xθ)² to the accuracy that float64 input allows.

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
    """The least-squares minimum, for the columns of X that are estimable."""

    frame: ModelFrame
    basis: Basis
    redundant: dict[int, Floats]
    """For each aliased column, the coefficients of the estimable columns of C that it equals."""

    @lazy
    def solution(self) -> Solution:
        """The coefficients, residuals and RSS, which are computed on first use."""
        return self.basis.solution(self.frame.less_offset)

    @property
    def coefficients(self) -> TwoFloat:
        """The coefficients of the centered columns C, as one column."""
        return self.solution.coefficients

    @property
    def residuals(self) -> Floats:
        """The unweighted residual of each row."""
        return self.solution.residuals

    @property
    def width(self) -> int:
        return self.basis.width

    @property
    def estimable(self) -> Indices:
        """The indices of the columns of X that are not aliased."""
        return self.basis.estimable

    @cached_property
    def uncentering(self) -> Floats:
        """The matrix that turns coefficients of C into coefficients of X."""
        return self.basis.centering.uncentering(self.estimable)

    @cached_property
    def estimates(self) -> Floats:
        """The coefficients of the estimable columns of X."""
        return (TwoFloat.of(self.uncentering) @ self.coefficients).high[:, 0]

    @cached_property
    def centered_root(self) -> Floats:
        """The triangular matrix T, with T Tᵀ = (CᵀWC)⁻¹."""
        return self.basis.rough @ self.basis.polish

    @cached_property
    def root(self) -> Floats:
        """The matrix M, with M Mᵀ = (XᵀWX)⁻¹."""
        rough = TwoFloat.of(self.uncentering) @ TwoFloat.of(self.basis.rough)
        return rough.high @ self.basis.polish

    @cached_property
    def triangle(self) -> Floats:
        """The triangular matrix R = T⁻¹, with RᵀR = CᵀWC."""
        return np.asarray(np.linalg.inv(self.centered_root))

    @cached_property
    def rss(self) -> float:
        """The weighted residual sum of squares, or 0 if it is only the solver's rounding."""
        rss = self.solution.rss
        return rss if rss > EPSILON**3 * self.frame.raw_squares else 0.0

    @cached_property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than the rounding of y."""
        no_freedom = len(self.frame) == len(self.estimable)
        return no_freedom or self.rss <= EPSILON**2 * self.frame.raw_squares

    @property
    def rank(self) -> int:
        """The number of estimable columns."""
        return len(self.estimable)

    @cached_property
    def factor(self) -> Floats:
        """The matrix A, with AᵀA = XᵀWX, which covers the aliased columns too."""
        factor = np.zeros((self.rank, len(self.frame.coefficient_names)))
        own = self.triangle @ self.basis.centering.recentering(self.estimable)
        factor[:, self.estimable] = own
        for index in self.redundant:
            factor[:, index] = own @ self.combination(index)
        return factor

    def combination(self, index: int) -> Floats:
        """Return the coefficients of the estimable columns of X that an aliased one equals."""
        centering = self.basis.centering
        weights = self.uncentering @ self.redundant[index] * centering.unit[index]
        weights[0] += centering.center[index]
        return np.asarray(weights)

    @property
    def max_leverage(self) -> float:
        """An upper bound on the leverages, from the fact that no value of C reaches 2."""
        reach = 2 * np.abs(self.centered_root).sum(axis=0)
        weights = self.frame.weights
        max_weight = 1 if are_ones(weights) else weights.max()
        return min(float(reach @ reach * max_weight), 1.0)

    @lazy
    def orthonormal(self) -> Floats:
        """The whole matrix √w·Z, as [row, column]."""
        return np.hstack(mapped(self.orthonormal_at, blocks(len(self.frame), self.width))).T

    def orthonormal_at(self, rows: slice) -> Floats:
        """Return some rows of √w·Z, as [column, row]."""
        z = self.basis.orthonormal(self.frame.matrix, rows)
        return root_weighted(z, self.frame.weights[rows])


def solve(frame: ModelFrame, progress: Progress) -> LeastSquares:
    """Factor X and solve for the coefficients now, while the work can still be cancelled."""
    solved = factored(frame, progress)
    with cancel_scope(progress, "Solving"):
        _ = solved.solution
    return solved


def factored(frame: ModelFrame, progress: Progress) -> LeastSquares:
    """Factor X, and leave the solution until it is asked for. Some fits need only the factor."""
    progress.report("Preparing")
    with cancel_scope(progress):
        centering = centering_of(frame)
    with cancel_scope(progress, "Preparing"):
        if len(frame) > MANY_ROWS and (quick := quick_basis(frame.less_offset, centering)):
            return LeastSquares(frame, quick, redundant={})
        basis, redundant = precise_basis(frame, centering)
    return LeastSquares(frame, basis, redundant)
