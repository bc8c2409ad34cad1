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
from regstudio.compute.quiet import quietly
from regstudio.compute.twofloat import TwoFloat
from regstudio.fitting.linear.basis import Basis, Solution, level_of, whitening
from regstudio.fitting.linear.centering import Centering
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.design_matrix import DesignMatrix

QUICK_CONDITION = 1e6
"""The largest condition number of the scaled [C y]ᵀW[C y] that this path accepts."""
MAX_ONE_ROUND_CONDITION = 1e3
"""The largest condition number of the scaled CᵀWC that needs no second round."""
MAX_REFINEMENTS = 3
NEGLIGIBLE_MOVE = 1e-13
"""A move that is this share of the residuals' length leaves them as they are."""


@dataclass(frozen=True, eq=False)
class QuickBasis(Basis):
    """A basis whose products with C are made in float64.

    The rows are only centered. The units are powers of two, so the sums can be scaled afterward.
    """

    cross_products: Floats
    """The products of the columns with the response, CᵀW(y − level)."""

    def orthonormal(self, matrix: DesignMatrix, rows: slice) -> Floats:
        root = self.rough @ self.polish / self.centering.unit[:, None]
        return combined(root.T, matrix.floats(rows, self.centering.center))

    def fitted(self, matrix: DesignMatrix, rows: slice, coefficients: TwoFloat) -> Floats:
        unscaled = coefficients.high[:, 0] / self.centering.unit
        return combined(unscaled, matrix.floats(rows, self.centering.center))

    def solution(self, frame: ModelFrame) -> Solution:
        root = self.rough @ self.polish
        residuals = np.empty(len(frame))
        coefficients = root @ (self.cross_products @ root)
        for _ in range(MAX_REFINEMENTS):
            work = partial(self._fill_residuals, frame, level_of(frame), coefficients, residuals)
            score, rss = summed(work, len(frame), self.width)
            move = score / self.centering.unit @ root
            coefficients = coefficients + root @ move
            if move @ move <= NEGLIGIBLE_MOVE**2 * rss:
                break
        return Solution(self.flat(frame) + TwoFloat.of(coefficients[:, None]), residuals, rss)

    def _fill_residuals(
        self, frame: ModelFrame, level: float, coefficients: Floats, residuals: Floats, rows: slice
    ) -> tuple[Floats, float]:
        """Fill in the residuals of some rows, and return their parts of the score and the RSS."""
        centered = frame.matrix.floats(rows, self.centering.center)
        rest = residuals[rows]  # a view, which is written in place
        fitted = combined(coefficients / self.centering.unit, centered)
        np.subtract(frame.y[rows] - level, fitted, out=rest)
        scores = weighted(rest, frame.weights[rows])
        return totals(centered, scores), float(totals(rest, scores))


@quietly
def quick_basis(frame: ModelFrame, centering: Centering) -> QuickBasis | None:
    """Return a basis from the Cholesky factor of CᵀWC, or None if that is ill-conditioned."""
    count = len(centering.unit)
    level = level_of(frame)

    def products(rows: slice) -> Floats:
        joined = frame.matrix.floats(rows, centering.center, spare=1)
        np.subtract(frame.y[rows], level, out=joined[-1])
        return gram_of(joined, frame.weights[rows])

    gram = summed(products, len(frame), count + 1)
    if condition_of(gram) > QUICK_CONDITION:
        return None
    gram = gram[:-1] / centering.unit[:, None] / np.append(centering.unit, 1)
    own = gram[:, :-1]
    cross_products = gram[:, -1]
    basis = QuickBasis(centering, np.arange(count), whitening(own), np.eye(count), cross_products)
    return basis if condition_of(own) <= MAX_ONE_ROUND_CONDITION else basis.polished(frame)
