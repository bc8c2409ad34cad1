"""Least squares with a rough T from a QR, and every product with C in two-float arithmetic."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import summed
from regstudio.compute.products import are_ones, root_weighted, totals, triangle_of
from regstudio.compute.twofloat import TwoFloat
from regstudio.feedback.errors import InputError
from regstudio.fitting.linear.basis import EPSILON, Basis, Solution
from regstudio.fitting.linear.centering import Centering
from regstudio.fitting.linear.rank import Rank, rank_of
from regstudio.fitting.model.frame import ModelFrame
from regstudio.models.design_matrix import DesignMatrix

MAX_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class PreciseBasis(Basis):
    """A basis whose products with C are made in two-float arithmetic."""

    @property
    def width(self) -> int:
        return 8 * len(self.centering.unit)

    def orthonormal(self, matrix: DesignMatrix, rows: slice) -> Floats:
        return ((self._centered(matrix, rows) @ TwoFloat.of(self.rough)).high @ self.polish).T

    def fitted(self, matrix: DesignMatrix, rows: slice, coefficients: TwoFloat) -> Floats:
        return (self._centered(matrix, rows) @ coefficients).high[:, 0]

    def solution(self, frame: ModelFrame) -> Solution:
        coefficients = self.flat(frame)
        rough = TwoFloat.of(self.rough)
        residuals = np.empty(len(frame))
        max_size = np.inf
        for _ in range(MAX_REFINEMENTS):
            work = partial(self._fill_residuals, frame, coefficients, residuals)
            score, rss = summed(work, len(frame), self.width)
            move = self.polish.T @ (rough.transposed @ score).high
            coefficients += rough @ TwoFloat.of(self.polish @ move)
            size = float(np.linalg.norm(move))
            if size <= EPSILON * np.sqrt(rss / len(frame)) or size > max_size:
                break
            max_size = size / 4  # a correction that shrinks less than this is only rounding
        return Solution(coefficients, residuals, rss)

    def _centered(self, matrix: DesignMatrix, rows: slice) -> TwoFloat:
        return self.centering.exactly(matrix.block(rows))[:, self.estimable]

    def _fill_residuals(
        self, frame: ModelFrame, coefficients: TwoFloat, residuals: Floats, rows: slice
    ) -> tuple[TwoFloat, float]:
        """Fill in the residuals of some rows, and return their parts of CᵀWr and of the RSS.

        The first column, which is usually the intercept, is subtracted first.
        """
        centered = self._centered(frame.matrix, rows)
        weights = frame.weights[rows]
        rest = TwoFloat.of(frame.y[rows, None]) - centered[:, :1] * coefficients[:1]
        rest -= centered[:, 1:] @ coefficients[1:]
        residuals[rows] = rest.high[:, 0]
        scores = rest if are_ones(weights) else rest * TwoFloat.of(weights[:, None])
        return centered.transposed @ scores, float(totals(residuals[rows] ** 2, weights))


def precise_basis(
    frame: ModelFrame, centering: Centering
) -> tuple[PreciseBasis, dict[int, Floats]]:
    """Return a basis from a QR of C, and the combination that each aliased column equals."""

    def columns(rows: slice) -> Floats:
        centered = frame.matrix.floats(rows, centering.center) / centering.unit[:, None]
        return root_weighted(centered, frame.weights[rows])

    triangle = triangle_of(columns, len(frame), len(centering.unit))
    rank = rank_of(triangle, frame, centering)
    _check_rank(frame, rank)
    basis = PreciseBasis(centering, rank.estimable, rank.inverse, np.eye(len(rank.estimable)))
    return basis.polished(frame), rank.redundant


def _check_rank(frame: ModelFrame, rank: Rank) -> None:
    if rank.redundant and len(rank.estimable) == frame.has_intercept:
        name = frame.matrix.design.names[min(rank.redundant)]
        raise InputError(
            f"{name} is constant: it is the same in every row used, so it cannot explain "
            f"{frame.response.label}. Choose another column."
        )
