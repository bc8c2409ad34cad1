"""A data term and its derivatives at θ, summed over blocks of rows.

Derivatives are asked for along the columns of a basis. With few rows, each row is turned into the
basis before the sum, and squares are factored by QR, which keeps the most digits.

With many rows the sums are plain: one pass sums in the parameters' own directions, and only the
small results are turned. That squares the condition of the Jacobian, so it is done only where
that is small.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.factorizations import qr_triangle
from regstudio.compute.passes import EVERY_ROW, FEWEST_ROWS, Result, added, folded, lazy
from regstudio.compute.products import condition_of, gram_of, root_weighted, totals, triangle_of
from regstudio.compute.quiet import quietly
from regstudio.fitting.objective.data_term import DataTerm
from regstudio.models.predictors.row_function import Derivatives, RowFunction

PLAIN_CONDITION = 1e6
"""The greatest condition that the scaled curvature of plain sums may have. It keeps 10 digits."""


@dataclass(slots=True)
class RowBlock:
    """The row function at θ, with the response and the weights, for a block of rows."""

    function: Derivatives
    y: Floats
    weights: Floats


_Summand = Callable[["DataSums", RowBlock], Floats]


class DataSums:
    """A data term at one θ or at a stack of them. Each sum is made when it is first asked for."""

    def __init__(self, term: DataTerm, theta: Floats, blocks: list[slice]) -> None:
        """Take `blocks` for the pieces into which a pass cuts the rows."""
        self.term = term
        self.theta = theta
        self._blocks = blocks
        self._is_one_block = len(blocks) == 1
        self._is_plain = term.allows_plain_sums and theta.ndim == 1
        self._known: dict[_Summand, Floats] = {}
        self.expects_a_step = False
        """Whether the pass for the value also sums the derivatives, which saves a second one."""
        self.has_derivatives_asked = False

    @lazy
    @quietly
    def value(self) -> Floats:
        """The data term's value, at the one θ or at each of the stack."""
        if self._is_one_block:
            return self._value(self._only_block)
        return self._plain_sum(DataSums._value)

    def gradient(self, basis: Floats) -> Floats:
        """Return the first derivatives along the basis."""
        own = self._own(basis)
        if self._is_plain:
            return self._plain_sum(DataSums._gradient) @ own
        if self.term.backpropagates:
            return self._pass(self._gradient) @ own
        return self._pass(lambda block: self._gradient(block, own))

    def curvature(self, basis: Floats) -> Floats:
        """Return what a step is solved from: 2JᵀWJ for squares, and otherwise the Hessian."""
        own = self._own(basis)
        if self._has_plain_curvature:
            return own.T @ self._plain_sum(DataSums._curvature) @ own
        return self._pass(lambda block: self._curvature(block, own))

    def second_order(self, basis: Floats) -> Floats:
        """Return the part of the Hessian that comes from the second derivatives of f."""
        if not self.term.is_sum_of_squares:
            return self.curvature(basis)
        own = self._own(basis)
        if self._has_plain_curvature:
            return own.T @ self._plain_sum(DataSums._second_order) @ own
        return self._pass(lambda block: self._second_order(block, own))

    def gauss_newton(self, basis: Floats) -> tuple[Floats, Floats]:
        """Return A and b, such that a move δ changes a sum of squares by |Aδ + b|² − |b|²."""
        own = self._own(basis)
        if self._is_plain and self._has_plain_curvature:  # the first is quicker to ask
            gram = self._plain_sum(DataSums._curvature) / 2
            sizes = np.sqrt(np.diag(gram))
            lower = np.linalg.cholesky(gram / sizes / sizes[:, None])
            vector = np.linalg.solve(lower, self._plain_sum(DataSums._gradient) / 2 / sizes)
            return lower.T * sizes @ own, np.asarray(vector)

        def jacobian_and_residuals(block: RowBlock) -> Floats:
            residuals = block.function.values - block.y
            columns = np.concatenate([block.function.jacobian_along(own), residuals[None]])
            return root_weighted(columns, block.weights)

        triangle = self._triangle(jacobian_and_residuals)[: basis.shape[1]]
        return triangle[:, :-1], triangle[:, -1]

    def score_triangle(self, basis: Floats) -> Floats:
        """Return R, such that RᵀR sums the outer products of the rows' derivatives of f."""
        own = self._own(basis)
        return self._triangle(lambda block: block.function.jacobian_along(own))

    def squares_along(self, direction: Floats) -> float:
        """Return Σ w (J·direction)²."""
        own = direction[self.term.places, None]

        def squares(block: RowBlock) -> float:
            return float(totals(block.function.jacobian_along(own)[0] ** 2, block.weights))

        return self._pass(squares)

    def largest_derivatives(self) -> Floats | None:
        """Return for each of f's parameters a bound on √w·|∂f/∂θ|, if the sums are plain."""
        if not self._has_plain_curvature:
            return None
        return np.sqrt(self._plain_sum(DataSums._largest_squares))

    def block(self, rows: slice) -> RowBlock:
        """Return some of the rows. If one block holds them all, it is evaluated only once."""
        return self._only_block if rows == EVERY_ROW else self._new_block(rows)

    @lazy
    def _only_block(self) -> RowBlock:
        return self._block_of(self.term.function, self.term.frame.y, self.term.frame.weights)

    def _new_block(self, rows: slice) -> RowBlock:
        frame = self.term.frame
        return self._block_of(self.term.function.take(rows), frame.y[rows], frame.weights[rows])

    def _block_of(self, function: RowFunction, y: Floats, weights: Floats) -> RowBlock:
        return RowBlock(function.derivatives(self.theta[..., self.term.selection]), y, weights)

    def _own(self, basis: Floats) -> Floats:
        """Return the rows of a basis that belong to the parameters of the row function."""
        return basis[self.term.selection]

    @lazy
    def _has_plain_curvature(self) -> bool:
        if not self._is_plain:
            return False
        if condition_of(self._plain_sum(DataSums._curvature)) > PLAIN_CONDITION:
            self._is_plain = self.term.allows_plain_sums = False
        return self._is_plain

    def _plain_sum(self, summand: _Summand) -> Floats:
        """Return a sum in the parameters' own directions.

        A step needs both the gradient and the curvature, so one pass over the blocks gives both.
        Likewise a minimum needs both the second-order part and the largest derivatives.
        """
        is_derivative = summand is not DataSums._value
        self.has_derivatives_asked |= is_derivative
        if summand not in self._known:
            wanted = [summand]
            is_for_a_step = is_derivative or (self.expects_a_step and self._is_plain)
            if is_for_a_step and not self._is_one_block:
                wanted += [DataSums._value, DataSums._gradient, DataSums._curvature]
            if summand is DataSums._second_order:
                wanted.append(DataSums._largest_squares)
            wanted = [one for one in dict.fromkeys(wanted) if one not in self._known]
            sums = self._pass(lambda block: tuple(one(self, block) for one in wanted))
            self._known.update(zip(wanted, sums, strict=True))
        return self._known[summand]

    @quietly
    def _pass(self, work: Callable[[RowBlock], Result]) -> Result:
        if self._is_one_block:
            return work(self._only_block)
        total: Result = folded(lambda rows: work(self._new_block(rows)), self._blocks, added)
        return total

    @quietly
    def _triangle(self, columns: Callable[[RowBlock], Floats]) -> Floats:
        length = len(self.term.frame)
        if length <= FEWEST_ROWS:
            return qr_triangle(columns(self._only_block).T)
        return triangle_of(lambda rows: columns(self.block(rows)), length, self.term.function.width)

    def _multipliers(self, block: RowBlock) -> Floats:
        return self.term.multipliers(block.function.values, block.y, block.weights)

    def _value(self, block: RowBlock) -> Floats:
        return self.term.total(block.function.values, block.y, block.weights)

    def _gradient(self, block: RowBlock, basis: Floats | None = None) -> Floats:
        multipliers = self._multipliers(block)
        if basis is None:
            return self.term.factor * block.function.gradient(multipliers)
        return self.term.factor * block.function.gradient_along(multipliers, basis)

    def _largest_squares(self, block: RowBlock) -> Floats:
        jacobian = root_weighted(block.function.jacobian, block.weights)
        return np.asarray(np.maximum(jacobian.max(axis=1), -jacobian.min(axis=1)) ** 2)

    def _second_order(self, block: RowBlock, basis: Floats | None = None) -> Floats:
        return self.term.factor * block.function.hessian(self._multipliers(block), basis)

    def _curvature(self, block: RowBlock, basis: Floats | None = None) -> Floats:
        if self.term.is_sum_of_squares:
            return 2 * gram_of(block.function.jacobian_along(basis), block.weights)
        return self._second_order(block, basis)
