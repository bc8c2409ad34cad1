"""The predictor of an equation, f(x; θ)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from regstudio.compute.arrays import Floats, all_finite, broadcast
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

    @lazy
    def kinked(self) -> list[int]:
        return self.compiled.kinked

    @lazy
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
        (values,) = self.compiled.value({}, known=[*self.inputs, *_parameters(theta)])
        return broadcast(values, self._shape(theta))

    def derivatives(self, theta: Floats) -> "EquationDerivatives":
        return self.derivatives_given(_parameters(theta), self._shape(theta))

    def derivatives_given(
        self, parameters: Iterable[Floats], shape: tuple[int, ...]
    ) -> "EquationDerivatives":
        """Return the expression at parameters whose values may differ from row to row."""
        return EquationDerivatives(self.compiled, [*self.inputs, *parameters], shape)

    def results(self, program: Program, theta: Floats) -> Floats:
        """Run another program of the same leaves, and return `[..., result, row]`."""
        leaves = self.leaves(theta)
        stacked = _stacked(program(leaves), self._shape(theta))
        return (
            stacked if all_finite(stacked) else _limits(program(leaves, True), self._shape(theta))
        )

    def leaves(self, theta: Floats) -> Leaves:
        """Return the value of each input and each parameter, in shapes that broadcast."""
        return self.leaves_given(_parameters(theta))

    def leaves_given(self, parameters: Iterable[Floats]) -> Leaves:
        """Return the leaves for parameters whose values may differ from row to row."""
        return dict(zip(self.compiled.keys, [*self.inputs, *parameters], strict=True))

    def _shape(self, theta: Floats) -> tuple[int, ...]:
        return (*theta.shape[:-1], self.length)


class EquationDerivatives(Derivatives):
    """An expression at some arguments. Each derivative reuses what the one before it computed."""

    def __init__(self, compiled: CompiledExpression, arguments: list[Any], shape: tuple[int, ...]):
        self._compiled = compiled
        self._arguments = arguments
        self._shape = shape
        self._after_value = compiled.value.every_value({}, arguments)

    def gradient(self, weights: Floats) -> Floats:
        program = self._compiled.jacobian
        return self._totals(program.outputs(self._after_jacobian), program, weights)

    def hessian(self, weights: Floats, basis: Floats | None) -> Floats:
        pairs, program = self._compiled.second_derivatives
        sums = self._totals(self._second_results, program, weights)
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
        return dict(zip(pairs, self._defined(self._second_results, program), strict=True))

    def _values(self) -> Floats:
        (values,) = self._compiled.value.outputs(self._after_value)
        return broadcast(values, self._shape)

    def _jacobian(self) -> Floats:
        program = self._compiled.jacobian
        return self._stacked(program.outputs(self._after_jacobian), program)

    def _stacked(self, results: list[Floats], program: Program) -> Floats:
        """Gather a program's results. If any is undefined, it is run again for its limits."""
        stacked = _stacked(results, self._shape)
        if all_finite(stacked):
            return stacked
        return _limits(program({}, limiting=True, known=self._arguments), self._shape)

    def _totals(self, results: list[Floats], program: Program, weights: Floats) -> Floats:
        """Return Σ w·result for each result, as `[..., result]`."""
        if len(self._shape) == 1:
            # An undefined row shows in the sum, so the rows need no check of their own.
            sums = np.array([total_of(result, weights) for result in results])
            if all_finite(sums):
                return sums
        return totals(self._stacked(results, program), weights)

    def _defined(self, results: list[Floats], program: Program) -> list[Floats]:
        """Return the results at their full shape, with limits in place of undefined values."""
        if not all(map(all_finite, results)):
            return list(np.moveaxis(self._stacked(results, program), -2, 0))
        return [broadcast(result, self._shape) for result in results]

    @lazy
    def _after_jacobian(self) -> list[Any]:
        return self._compiled.jacobian.every_value({}, self._after_value)

    @lazy
    def _second_results(self) -> list[Floats]:
        _, program = self._compiled.second_derivatives
        return program({}, known=self._after_jacobian)


def _parameters(theta: Floats) -> Iterable[Any]:
    """Return the value of each parameter, in a shape that broadcasts against the rows."""
    if theta.ndim > 1:
        return theta.transpose(-1, *range(theta.ndim - 1))[..., None]
    return theta.flat


def _stacked(results: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
    """Gather a program's results as `[..., result, row]`."""
    stacked = np.empty((*shape[:-1], len(results), shape[-1]))
    for index, result in enumerate(results):
        stacked[..., index, :] = result
    return stacked


def _limits(results: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
    """Gather the results of a limiting run, with 0 for what is still undefined."""
    stacked = _stacked(results, shape)
    return np.where(np.isfinite(stacked), stacked, 0.0)
