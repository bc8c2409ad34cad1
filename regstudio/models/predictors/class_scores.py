"""Predictors that give each row a score for each of several classes.

Such a predictor names those classes in `scored_classes`. Its values are `[..., score, row]`, and
its derivatives are `ScoreDerivatives`.
"""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.large_matrices import congruent
from regstudio.compute.passes import EVERY_ROW, Places, lazy
from regstudio.compute.products import gram_of, totals
from regstudio.expressions.evaluate import Scope
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.factors import Category
from regstudio.models.predictors.row_function import Derivatives, RowFunction, no_curvature


class ScoreDerivatives(Derivatives):
    """Several scores and their derivatives at θ.

    The Jacobian is `[..., score, parameter, row]`, and weights are `[..., score, row]`. A subclass
    gives the values, the Jacobian and the Hessian. The rest follows, unless it has a quicker way.
    """

    def weighted_jacobian(self, weights: Floats) -> Floats:
        """Return Σ w·∂score/∂θ over the scores, as `[..., parameter, row]`."""
        return np.asarray((self.jacobian * weights[..., None, :]).sum(axis=-3))

    def gradient(self, weights: Floats) -> Floats:
        return np.asarray(totals(self.jacobian, weights).sum(axis=-2))

    def gradient_along(self, weights: Floats, basis: Floats) -> Floats:
        return self.gradient(weights) @ basis

    def gram(self, weights: Floats, basis: Floats | None) -> Floats:
        """Return Σₛ Σₜ Jₛᵀ diag(wₛₜ) Jₜ, for symmetric weights of the shape `[..., s, t, row]`."""
        jacobian = self.jacobian_along(basis)
        mixed = np.einsum("...str,...tpr->...spr", weights, jacobian)
        return np.asarray((mixed @ np.swapaxes(jacobian, -1, -2)).sum(axis=-3))


@dataclass(frozen=True, eq=False)
class ClassTerms(RowFunction):
    """X·θₖ for each class k. θ holds all the coefficients of one class, then those of the next."""

    single: RowFunction
    """The terms of one score."""
    scored_classes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [f"{name}[{label}]" for label in self.scored_classes for name in self.single.names]

    @property
    def width(self) -> int:
        """A step keeps X and the scores' weights, and never the Jacobian of the scores."""
        count = len(self.scored_classes)
        return 2 * self.single.width + count * (count + 4)

    @property
    def categories(self) -> dict[Category, Floats]:
        return self.single.categories

    @property
    def design_matrix(self) -> DesignMatrix | None:
        return self.single.design_matrix

    @property
    def one_score(self) -> RowFunction:
        return self.single

    def penalty_scales(self, weights: Floats) -> Floats:
        return np.tile(self.single.penalty_scales(weights), len(self.scored_classes))

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        return replace(self, single=self.single.take(places))

    def over(self, scope: Scope) -> Self:
        return replace(self, single=self.single.over(scope))

    def derivatives(self, theta: Floats) -> ScoreDerivatives:
        return _TermDerivatives(self, theta)

    @lazy
    def columns(self) -> Floats:
        """X, as `[..., column, row]`."""
        return self.single.derivatives(np.zeros(len(self.single.names))).jacobian

    @lazy
    def factors(self) -> tuple[Floats, Floats]:
        """Qᵀ and R of X = Q·R. Sums over Q keep the digits that an ill-conditioned X would lose."""
        orthonormal, triangle = np.linalg.qr(self.columns.T)
        return np.ascontiguousarray(orthonormal.T), triangle


class _TermDerivatives(ScoreDerivatives):
    def __init__(self, terms: ClassTerms, theta: Floats) -> None:
        self._terms = terms
        self._count = len(terms.scored_classes)
        self._size = theta.shape[-1]
        self._coefficients = theta.reshape(*theta.shape[:-1], self._count, -1)

    def weighted_jacobian(self, weights: Floats) -> Floats:
        by_class = weights[..., None, :] * self._terms.columns[..., None, :, :]
        return by_class.reshape(*by_class.shape[:-3], self._size, -1)

    def gradient(self, weights: Floats) -> Floats:
        return _flat(weights @ np.swapaxes(self._terms.columns, -1, -2))

    def gram(self, weights: Floats, basis: Floats | None) -> Floats:
        if basis is None:
            return self._blocks(self._terms.columns, weights)
        orthonormal, _ = self._terms.factors
        return congruent(self._blocks(orthonormal, weights), self._in_orthonormal_columns(basis))

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        return no_curvature(self._size, basis)

    def _blocks(self, columns: Floats, weights: Floats) -> Floats:
        """Return the matrix that has Xᵀ diag(wₛₜ) X as the block of the scores s and t."""
        size = columns.shape[-2]
        total = np.empty((*weights.shape[:-3], self._count * size, self._count * size))
        places = [slice(score * size, (score + 1) * size) for score in range(self._count)]
        for s, t in combinations_with_replacement(range(self._count), 2):
            block = gram_of(columns, weights[..., s, t, :])
            total[..., places[s], places[t]] = block
            total[..., places[t], places[s]] = block
        return total

    def _in_orthonormal_columns(self, basis: Floats) -> Floats:
        """Rewrite each direction in θ as coefficients of the columns of Q."""
        _, triangle = self._terms.factors
        by_class = triangle @ basis.reshape(self._count, triangle.shape[1], basis.shape[1])
        return by_class.reshape(self._count * len(triangle), basis.shape[1])

    def _values(self) -> Floats:
        return self._coefficients @ self._terms.columns

    def _jacobian(self) -> Floats:
        units = np.eye(self._count)[:, :, None]
        return np.stack([self.weighted_jacobian(unit) for unit in units], axis=-3)


def _flat(by_class: Floats) -> Floats:
    """Turn `[..., score, column]` into `[..., parameter]`."""
    return by_class.reshape(*by_class.shape[:-2], -1)
