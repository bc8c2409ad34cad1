"""The predictor of an equation, f(x; θ)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Places, count_of, lazy, taken
from regstudio.compute.products import total_of, totals
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.program import Leaves, Program
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.row_function import Derivatives, RowFunction


@dataclass(frozen=True, eq=False)
class EquationPredictor(RowFunction):
    """A compiled expression, with the values of its inputs at some rows."""

    compiled: CompiledExpression
    inputs: tuple[Floats, ...]
    length: int

    @classmethod
    def of(cls, compiled: CompiledExpression, scope: Scope) -> Self:
        """Evaluate the expression's inputs at every row of the scope."""
        inputs = tuple(quantity.numbers(scope) for quantity in compiled.inputs)
        return cls(compiled, inputs, scope.length)

    @property
    def names(self) -> list[str]:
        return self.compiled.names

    @property
    def kinked(self) -> list[int]:
        return self.compiled.kinked

    @property
    def width(self) -> int:
        return max(len(self.names), len(self.compiled.jacobian) // 4)

    @property
    def equation(self) -> Self:
        return self

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        inputs = tuple(taken(values, places) for values in self.inputs)
        return type(self)(self.compiled, inputs, count_of(places, self.length))

    def over(self, scope: Scope) -> Self:
        return self.of(self.compiled, scope)

    def values(self, theta: Floats) -> Floats:
        (values,) = self.compiled.value(self.leaves(theta))
        return np.broadcast_to(values, self._shape(theta))

    def derivatives(self, theta: Floats) -> "EquationDerivatives":
        return EquationDerivatives(self.compiled, self.leaves(theta), self._shape(theta))

    def results(self, program: Program, theta: Floats) -> Floats:
        """Run another program of the same leaves, and return `[..., result, row]`."""
        leaves = self.leaves(theta)
        return _stacked(program(leaves), self._shape(theta), program, leaves)

    def leaves(self, theta: Floats) -> Leaves:
        """Return the value of each input and each parameter, in shapes that broadcast."""
        if theta.ndim > 1:
            theta = np.moveaxis(theta, -1, 0)[..., None]
        return self.leaves_given(theta)

    def leaves_given(self, parameters: Iterable[Floats]) -> Leaves:
        """Return the leaves for parameters whose values may differ from row to row."""
        return dict(zip(self.compiled.keys, [*self.inputs, *parameters], strict=True))

    def _shape(self, theta: Floats) -> tuple[int, ...]:
        return (*theta.shape[:-1], self.length)


class EquationDerivatives(Derivatives):
    """An expression at some leaves. Each derivative reuses what the one before it computed."""

    def __init__(self, compiled: CompiledExpression, leaves: Leaves, shape: tuple[int, ...]):
        self._compiled = compiled
        self._leaves = leaves
        self._shape = shape

    def gradient(self, weights: Floats) -> Floats:
        program = self._compiled.jacobian
        return self._totals(program.outputs(self._after_jacobian), program, weights)

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        pairs, program = self._compiled.second_derivatives
        sums = self._totals(program(self._leaves, known=self._after_jacobian), program, weights)
        count = len(self._compiled.names)
        matrix = np.zeros((*self._shape[:-1], count, count))
        for place, (i, j) in enumerate(pairs):
            matrix[..., i, j] = matrix[..., j, i] = sums[..., place]
        return matrix if basis is None else basis.T @ matrix @ basis

    @lazy
    def first_derivatives(self) -> list[Floats]:
        """∂f/∂θ for each parameter, as `[..., row]`. Unlike `jacobian`, it copies nothing."""
        program = self._compiled.jacobian
        return self._defined(program.outputs(self._after_jacobian), program)

    def second_derivatives(self) -> dict[tuple[int, int], Floats]:
        """Return ∂²f/∂θᵢ∂θⱼ as `[..., row]`, for the i ≤ j at which it is not always 0."""
        pairs, program = self._compiled.second_derivatives
        results = program(self._leaves, known=self._after_jacobian)
        return dict(zip(pairs, self._defined(results, program), strict=True))

    def _values(self) -> Floats:
        (values,) = self._compiled.value.outputs(self._after_value)
        return np.broadcast_to(values, self._shape)

    def _jacobian(self) -> Floats:
        program = self._compiled.jacobian
        return _stacked(program.outputs(self._after_jacobian), self._shape, program, self._leaves)

    def _totals(self, results: list[Floats], program: Program, weights: Floats) -> Floats:
        """Return Σ w·result for each result, as `[..., result]`."""
        if len(self._shape) == 1:
            # An undefined row shows in the sum, so the rows need no check of their own.
            sums = np.array([total_of(result, weights) for result in results])
            if np.isfinite(sums).all():
                return sums
        return totals(_stacked(results, self._shape, program, self._leaves), weights)

    def _defined(self, results: list[Floats], program: Program) -> list[Floats]:
        """Return the results at their full shape, with limits in place of undefined values."""
        if not all(np.isfinite(result).all() for result in results):
            stacked = _stacked(results, self._shape, program, self._leaves)
            return list(np.moveaxis(stacked, -2, 0))
        return [
            result if np.shape(result) == self._shape else np.broadcast_to(result, self._shape)
            for result in results
        ]

    @lazy
    def _after_value(self) -> list[Any]:
        return self._compiled.value.every_value(self._leaves)

    @lazy
    def _after_jacobian(self) -> list[Any]:
        return self._compiled.jacobian.every_value(self._leaves, self._after_value)


def _stacked(
    results: Sequence[Floats], shape: tuple[int, ...], program: Program, leaves: Leaves
) -> Floats:
    """Gather a program's results as `[..., result, row]`.

    If any is undefined, the program is run again for its limits. What stays undefined is 0.
    """
    stacked = np.empty((*shape[:-1], len(results), shape[-1]))
    for limiting in (False, True):
        if limiting:
            results = program(leaves, limiting=True)
        for index, result in enumerate(results):
            stacked[..., index, :] = result
        finite = np.isfinite(stacked)
        if finite.all():
            return stacked
    return np.where(finite, stacked, 0.0)
