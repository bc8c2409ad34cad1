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
from regstudio.fitting.sample import Sample
from regstudio.models.design_matrix import DesignMatrix

MAX_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class PreciseBasis(Basis):
    @property
    def width(self) -> int:
        return 8 * len(self.centering.unit)

    def orthonormal(self, matrix: DesignMatrix, rows: slice) -> Floats:
        return ((self._centered(matrix, rows) @ TwoFloat.of(self.rough)).high @ self.polish).T

    def fitted(self, matrix: DesignMatrix, rows: slice, coefficients: TwoFloat) -> Floats:
        return (self._centered(matrix, rows) @ coefficients).high[:, 0]

    def solution(self, sample: Sample) -> Solution:
        coefficients, rough = self.flat(sample), TwoFloat.of(self.rough)
        residuals, previous = np.empty(len(sample)), np.inf
        for _ in range(MAX_REFINEMENTS):
            work = partial(self._misses, sample, coefficients, residuals)
            slope, rss = summed(work, len(sample), self.width)
            move = self.polish.T @ (rough.transposed @ slope).high
            coefficients += rough @ TwoFloat.of(self.polish @ move)
            size = float(np.linalg.norm(move))
            if size <= EPSILON * np.sqrt(rss / len(sample)) or size > previous:
                break
            previous = size / 4
        return Solution(coefficients, residuals, rss)

    def _centered(self, matrix: DesignMatrix, rows: slice) -> TwoFloat:
        return self.centering.exactly(matrix.block(rows))[:, self.kept]

    def _misses(
        self, sample: Sample, coefficients: TwoFloat, residuals: Floats, rows: slice
    ) -> tuple[TwoFloat, float]:
        """Fills in some residuals, and gives their parts of the slope and of the RSS. The first
        column, which is usually the intercept, is taken off first."""
        centered, weights = self._centered(sample.matrix, rows), sample.weights[rows]
        rest = TwoFloat.of(sample.y[rows, None]) - centered[:, :1] * coefficients[:1]
        rest -= centered[:, 1:] @ coefficients[1:]
        residuals[rows] = rest.high[:, 0]
        pulls = rest if are_ones(weights) else rest * TwoFloat.of(weights[:, None])
        return centered.transposed @ pulls, float(totals(residuals[rows] ** 2, weights))


def precise_basis(sample: Sample, centering: Centering) -> tuple[PreciseBasis, dict[int, Floats]]:
    """With the redundant columns."""

    def columns(rows: slice) -> Floats:
        centered = sample.matrix.floats(rows, centering.center) / centering.unit[:, None]
        return root_weighted(centered, sample.weights[rows])

    rank = rank_of(triangle_of(columns, len(sample), len(centering.unit)), sample, centering)
    _check_rank(sample, rank)
    basis = PreciseBasis(centering, rank.kept, rank.inverse, np.eye(len(rank.kept)))
    return basis.polished(sample), rank.redundant


def _check_rank(sample: Sample, rank: Rank) -> None:
    if rank.redundant and len(rank.kept) == sample.formula.intercept:
        name = sample.matrix.design.names[min(rank.redundant)]
        raise InputError(
            f"{name} is constant: it is the same in every row used, so it cannot explain "
            f"{sample.response.label}. Choose another column."
        )
