"""The sums over the rows that make up the RSS and its derivatives, at one θ.

Many rows are summed in the parameters' own directions, in one pass for all that will be asked, and
the small sums are then turned into any basis. That squares the condition of the Jacobian. So for
few rows, or where it would cost too many digits, each row is turned first, and squares go by QR.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Result, blocks, lazy, summed
from regstudio.compute.products import (
    condition_of,
    gram_of,
    root_weighted,
    totals,
    triangle_of,
    weighted,
)
from regstudio.fitting.sample import MANY_ROWS, Sample
from regstudio.models.expansion import Expansion, expansion_of, width_of
from regstudio.models.mean import Mean

PLAIN_CONDITION = 1e6
"""The most that plain sums may have in their scaled curvature, which keeps 10 digits of it."""


class _Block(NamedTuple):
    expansion: Expansion
    y: Floats
    weights: Floats


_Term = Callable[[Any, _Block], Any]


class Sums:
    """Of Σ w (f − y)². A derivative is half of that of the RSS, along the columns of a basis."""

    def __init__(self, sample: Sample, mean: Mean, theta: Floats, before: "Sums | None" = None):
        self.sample, self.mean, self.theta = sample, mean, theta
        self._width, self._known = width_of(mean), dict[_Term, Any]()
        self._is_one_block = len(blocks(len(sample), self._width)) == 1
        self._is_plain: bool = before._is_plain if before else len(sample) > MANY_ROWS
        self._asked: tuple[_Term, ...] = ()
        self._goes_on: bool = True
        self._expected: tuple[_Term, ...] = before._asked if before and before._goes_on else ()
        """An optimizer asks the same of each point, so what it asked of the last is done early."""

    @staticmethod
    def total(values: Floats, y: Floats, weights: Floats) -> Floats:
        """The RSS, given the values of the `Mean`."""
        return totals((values - y) ** 2, weights)

    @staticmethod
    def pulls(values: Floats, y: Floats, weights: Floats) -> Floats:
        """Half of ∂RSS/∂value, for each row."""
        return weighted(values - y, weights)

    @property
    def rss(self) -> float:
        return float(self._sum(type(self)._rss))

    def slopes(self, basis: Floats) -> Floats:
        if self._is_plain:
            return np.asarray(self._sum(type(self)._slopes) @ basis)
        return self._pass(
            lambda block: totals(block.expansion.slopes_in(basis), self._pulls(block))
        )

    def bending(self, basis: Floats) -> Floats:
        """The part of the Hessian that comes from the curvature of the `Mean`."""
        if self._plain_curvature is not None:
            return np.asarray(basis.T @ self._sum(type(self)._bending) @ basis)
        return self._pass(lambda block: block.expansion.curvature(self._pulls(block), basis))

    def linearized(self, basis: Floats) -> Floats:
        """[A b], where AᵀA = JᵀWJ and Aᵀb is the slopes."""
        if (gram := self._plain_curvature) is None:
            return self._triangle(basis, self._weighted_rows)[: basis.shape[1]]
        sizes = np.sqrt(np.diag(gram))
        lower = np.linalg.cholesky(gram / sizes / sizes[:, None])
        along = np.linalg.solve(lower, self._sum(type(self)._slopes) / sizes)
        return np.column_stack([lower.T * sizes @ basis, along])

    def squares_along(self, direction: Floats) -> float:
        """Σ w (J·direction)²."""
        basis = direction[:, None]
        return self._pass(lambda b: float(totals(b.expansion.slopes_in(basis)[0] ** 2, b.weights)))

    def expansion_at(self, rows: slice) -> Expansion:
        return self._block(rows).expansion

    def rest(self) -> None:
        """The run has ended here, so what was asked says nothing of the next point."""
        self._goes_on = False

    @lazy
    def _plain_curvature(self) -> Floats | None:
        """None where it is too ill-conditioned, which then holds for the points after this one."""
        if self._is_plain:
            matrix = np.asarray(self._sum(type(self)._curvature))
            if condition_of(matrix) <= PLAIN_CONDITION:
                return matrix
            self._is_plain, self._asked = False, ()
        return None

    def _sum(self, term: _Term) -> Any:
        kind = type(self)
        together = () if term is kind._rss else (term, kind._slopes, kind._curvature)
        if term not in self._asked:
            self._asked += together
        if term not in self._known:
            early = () if self._is_one_block else (kind._rss, *together, *self._expected)
            terms = [one for one in dict.fromkeys((term, *early)) if one not in self._known]
            sums = self._pass(lambda block: tuple(one(self, block) for one in terms))
            self._known |= zip(terms, sums, strict=True)
        return self._known[term]

    def _pass(self, work: Callable[[_Block], Result]) -> Result:
        with np.errstate(all="ignore"):
            return summed(lambda rows: work(self._block(rows)), len(self.sample), self._width)

    def _triangle(self, basis: Floats, columns: Callable[[_Block, Floats], Floats]) -> Floats:
        with np.errstate(all="ignore"):
            return triangle_of(
                lambda rows: columns(self._block(rows), basis), len(self.sample), self._width
            )

    def _block(self, rows: slice) -> _Block:
        if rows == EVERY_ROW:
            return self._whole
        expansion = expansion_of(self.mean.take(rows), self.theta)
        return _Block(expansion, self.sample.y[rows], self.sample.weights[rows])

    @lazy
    def _whole(self) -> _Block:
        return _Block(expansion_of(self.mean, self.theta), self.sample.y, self.sample.weights)

    def _pulls(self, block: _Block) -> Floats:
        return self.pulls(block.expansion.values, block.y, block.weights)

    def _weighted_rows(self, block: _Block, basis: Floats) -> Floats:
        errors = block.expansion.values - block.y
        return root_weighted(np.vstack([block.expansion.slopes_in(basis), errors]), block.weights)

    def _rss(self, block: _Block) -> Floats:
        return self.total(block.expansion.values, block.y, block.weights)

    def _slopes(self, block: _Block) -> Floats:
        return block.expansion.total_slopes(self._pulls(block))

    def _bending(self, block: _Block) -> Floats:
        return block.expansion.curvature(self._pulls(block), None)

    def _curvature(self, block: _Block) -> Floats:
        """What a step is solved from."""
        return gram_of(block.expansion.slopes, block.weights)


class LikelihoodSums(Sums):
    """Of −2l, where the `Mean` gives the log-likelihood of each row."""

    @staticmethod
    def total(values: Floats, y: Floats, weights: Floats) -> Floats:
        total = -2 * values.sum(axis=-1)
        return np.where(total > -np.inf, total, np.nan)  # an overflow is no maximum

    @staticmethod
    def pulls(values: Floats, y: Floats, weights: Floats) -> Floats:
        return np.broadcast_to(-1.0, values.shape)

    def scores(self, basis: Floats) -> Floats:
        """A triangle with the cross-products of the rows' slopes."""
        return self._triangle(basis, lambda block, basis: block.expansion.slopes_in(basis))

    _curvature = Sums._bending
