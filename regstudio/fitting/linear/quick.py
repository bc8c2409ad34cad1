"""Least squares in float64, from the Cholesky factor of CᵀWC, where that loses 3 digits of 16.

The cross-products square the condition of C. Where that costs too much, a second round, on the
nearly orthonormal columns of the first, leaves only the condition itself (CholeskyQR2).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import summed
from regstudio.compute.products import combined, condition_of, gram_of, totals, weighted
from regstudio.compute.twofloat import TwoFloat
from regstudio.fitting.linear.basis import Basis, Solution, level_of, whitening
from regstudio.fitting.linear.centering import Centering
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.design_matrix import DesignMatrix

QUICK_CONDITION = 1e6
"""The most that this path accepts for the scaled [C y]ᵀW[C y]."""
ONE_ROUND_CONDITION = 1e3
"""Of the scaled CᵀWC."""
MAX_REFINEMENTS = 3
SETTLED = 1e-13
"""A move that is this share of the residuals' length leaves them as they are."""


@dataclass(frozen=True, eq=False)
class QuickBasis(Basis):
    """The rows are only centered. The units are powers of two, so they can wait for the sums."""

    agreement: Floats
    """CᵀW(y − level)."""

    def orthonormal(self, matrix: DesignMatrix, rows: slice) -> Floats:
        root = self.rough @ self.polish / self.centering.unit[:, None]
        return combined(root.T, matrix.floats(rows, self.centering.center))

    def fitted(self, matrix: DesignMatrix, rows: slice, coefficients: TwoFloat) -> Floats:
        slopes = coefficients.high[:, 0] / self.centering.unit
        return combined(slopes, matrix.floats(rows, self.centering.center))

    def solution(self, frame: ModelFrame) -> Solution:
        root, residuals = self.rough @ self.polish, np.empty(len(frame))
        coefficients = root @ (self.agreement @ root)
        for _ in range(MAX_REFINEMENTS):
            work = partial(self._misses, frame, level_of(frame), coefficients, residuals)
            slope, rss = summed(work, len(frame), self.width)
            move = slope / self.centering.unit @ root
            coefficients = coefficients + root @ move
            if move @ move <= SETTLED**2 * rss:
                break
        return Solution(self.flat(frame) + TwoFloat.of(coefficients[:, None]), residuals, rss)

    def _misses(
        self, frame: ModelFrame, level: float, coefficients: Floats, residuals: Floats, rows: slice
    ) -> tuple[Floats, float]:
        """Fills in some residuals, and gives their parts of the slope and of the RSS."""
        centered, rest = frame.matrix.floats(rows, self.centering.center), residuals[rows]
        fitted = combined(coefficients / self.centering.unit, centered)
        np.subtract(frame.y[rows] - level, fitted, out=rest)
        scores = weighted(rest, frame.weights[rows])
        return totals(centered, scores), float(totals(rest, scores))


def quick_basis(frame: ModelFrame, centering: Centering) -> QuickBasis | None:
    count, level = len(centering.unit), level_of(frame)

    def products(rows: slice) -> Floats:
        joined = frame.matrix.floats(rows, centering.center, spare=1)
        np.subtract(frame.y[rows], level, out=joined[-1])
        return gram_of(joined, frame.weights[rows])

    with np.errstate(all="ignore"):
        gram = summed(products, len(frame), count + 1)
    if condition_of(gram) > QUICK_CONDITION:
        return None
    gram = gram[:-1] / centering.unit[:, None] / np.append(centering.unit, 1)
    own, agreement = gram[:, :-1], gram[:, -1]
    basis = QuickBasis(centering, np.arange(count), whitening(own), np.eye(count), agreement)
    return basis if condition_of(own) <= ONE_ROUND_CONDITION else basis.polished(frame)
