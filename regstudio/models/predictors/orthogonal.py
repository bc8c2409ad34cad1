"""Orthogonal distance regression, as a row function that plain least squares can minimize.

The true X of each row is eliminated: it is wherever the curve is nearest. The function's value is
y plus that distance in the units of y, so its weighted RSS is Σ (δy/σy)² + (δx/σx)² at the best δx.

Its Jacobian is the curve's at the nearest point, over √(1 + (slope·σx/σy)²). JᵀWJ is then what is
left of the whole problem's normal equations once the δx are eliminated, which is ODRPACK's matrix
(Boggs, Byrd and Schnabel, 1987).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Places, lazy, taken
from regstudio.compute.quiet import quietly
from regstudio.expressions.evaluate import Scope
from regstudio.models.nearest_point import NearestSearch, solve_by_row
from regstudio.models.predictors.equation import EquationDerivatives
from regstudio.models.predictors.row_function import Derivatives, RowFunction
from regstudio.models.x_errors import XErrors


@dataclass(frozen=True, eq=False)
class OrthogonalDistance(RowFunction):
    """Each row's y, plus its signed distance to the curve in the units of y."""

    errors: XErrors
    y: Floats
    weights: Floats

    @property
    def names(self) -> list[str]:
        return self.errors.curve.coefficients

    @lazy
    def kinked(self) -> list[int]:
        return [place for place in self.errors.function.kinked if place < len(self.names)]

    @property
    def width(self) -> int:
        return self.errors.function.width + 4 * (1 + len(self.errors.sds)) ** 2

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        y = taken(self.y, places)
        weights = taken(self.weights, places)
        return replace(self, errors=self.errors.take(places), y=y, weights=weights)

    def over(self, scope: Scope) -> Self:
        raise NotImplementedError("Other rows need a response and a weight of their own.")

    def derivatives(self, theta: Floats) -> "NearestDerivatives":
        coefficients = np.moveaxis(theta, -1, 0)
        return NearestDerivatives(self, list(coefficients[..., None] if theta.ndim > 1 else theta))


class NearestDerivatives(Derivatives):
    """An `OrthogonalDistance` at some coefficients, whose values may differ from row to row."""

    def __init__(self, function: OrthogonalDistance, coefficients: Sequence[Any]) -> None:
        errors = function.errors
        self._function = function
        self._coefficients = list(coefficients)
        self._count = len(coefficients)
        self._shape = np.broadcast_shapes(function.y.shape, np.shape(coefficients[0]))
        arguments = [*errors.function.inputs, *coefficients]
        self._search = NearestSearch(
            errors.curve,
            [self._flat(values) if np.ndim(values) else values for values in arguments],
            measured=np.column_stack([self._flat(values) for values in errors.measured]),
            sds=np.column_stack([self._flat(values) for values in errors.sds]),
            y=self._flat(function.y),
            roots=self._flat(np.sqrt(function.weights)),
        )
        self._nearest = self._search.nearest()

    @lazy
    def true_x(self) -> list[Floats]:
        """Each predictor's value at the nearest point, as `[..., row]`."""
        return [x.reshape(self._shape) for x in self._search.true_x(self._nearest.local.shifts)]

    @property
    def true_y(self) -> Floats:
        """The curve's height at the nearest point."""
        return self._curve.values

    @property
    def scales(self) -> Floats:
        """How much each distance, in SDs, grows for each unit by which the curve is raised."""
        return np.asarray(self._nearest.shares * self._search.roots).reshape(self._shape)

    @quietly
    def effective_weights(self, mean: Floats) -> Floats:
        """Return the weights that turn y less the `mean` at the measured X into the distances."""
        roots = self._search.roots
        gaps = (self._flat(mean) - self._search.y) * roots
        shares = np.where(np.abs(gaps) > 1e-6, self._nearest.distances / gaps, self._nearest.shares)
        return np.asarray((shares * roots) ** 2).reshape(self._shape)

    @quietly
    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        """Differentiate the Jacobian, whose nearest point moves with θ."""
        search = self._search
        local = self._nearest.local
        weighted = self._flat(weights) * self._nearest.shares
        own = slice(self._count)
        total = self._curve.hessian(weighted.reshape(self._shape), None)[..., own, own]

        # These are [row, predictor, coefficient], with y in its own units and X in SDs.
        jacobian = np.moveaxis(self._curve.jacobian[..., own, :], -2, -1).reshape(
            -1, 1, self._count
        )
        mixed = np.zeros((*search.sds.shape, self._count))
        for (i, j), values in self._curve.second_derivatives().items():
            if i < self._count <= j:
                mixed[:, j - self._count, i] = self._flat(values) * search.sds[:, j - self._count]
        roots = search.roots[:, None, None]
        slopes = local.slopes[:, :, None]
        pull = roots * (slopes * jacobian + local.gaps[:, None, None] * mixed)
        moves = -solve_by_row(local.hessian, pull)
        turns = (slopes * (roots * mixed + local.curvatures @ moves)).sum(axis=1, keepdims=True)

        factors = (weighted * self._nearest.is_smooth)[:, None, None]
        left = np.concatenate([mixed, -jacobian / local.stretch[:, None, None]], axis=1) * factors
        right = np.concatenate([moves, turns], axis=1)
        shape = (*self._shape[:-1], -1, self._count)
        added = np.swapaxes(left.reshape(shape), -1, -2) @ right.reshape(shape)
        total = total + (added + np.swapaxes(added, -1, -2)) / 2
        return np.asarray(total if basis is None else basis.T @ total @ basis)

    @quietly
    def _values(self) -> Floats:
        search = self._search
        return np.asarray(search.y + self._nearest.distances / search.roots).reshape(self._shape)

    @quietly
    def _jacobian(self) -> Floats:
        shares = self._nearest.shares.reshape(self._shape)
        return np.asarray(self._curve.jacobian[..., : self._count, :] * shares[..., None, :])

    @lazy
    def _curve(self) -> EquationDerivatives:
        function = self._function.errors.function
        return function.derivatives_given([*self._coefficients, *self.true_x], self._shape)

    def _flat(self, values: Floats) -> Floats:
        """Return a value for each row of each member of the stack, end to end."""
        return np.broadcast_to(values, self._shape).ravel()
