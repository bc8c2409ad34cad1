"""A `Mean` at one θ, for one block of rows: its values, and the derivatives that are asked for."""

from functools import singledispatch
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import lazy
from regstudio.compute.products import combined, total_of, totals
from regstudio.expressions.program import Leaves, Program
from regstudio.models.mean import EquationRows, Mean, stacked_results


class Expansion:
    """It serves any `Mean`. One may register a subclass in which the derivatives share work."""

    def __init__(self, mean: Mean, theta: Floats) -> None:
        self._mean, self._theta = mean, theta

    @lazy
    def values(self) -> Floats:
        return self._mean.values(self._theta)

    @lazy
    def slopes(self) -> Floats:
        """[parameter, row]"""
        return self._mean.jacobian(self._theta).T

    def slopes_in(self, basis: Floats | None) -> Floats:
        """Along each column of the basis. None stands for the parameters themselves."""
        return self.slopes if basis is None else combined(basis.T, self.slopes)

    def total_slopes(self, weights: Floats) -> Floats:
        return totals(self.slopes, weights)

    def curvature(self, weights: Floats, basis: Floats | None) -> Floats:
        basis = np.eye(len(self._theta)) if basis is None else basis
        return self._mean.curvature(self._theta, weights, basis)


@singledispatch
def expansion_of(mean: Mean, theta: Floats) -> Expansion:
    return Expansion(mean, theta)


@singledispatch
def width_of(mean: Mean) -> int:
    """About how many values an expansion keeps for each row."""
    return len(mean.names)


class EquationExpansion(Expansion):
    """Each derivative takes up from the values that the one before it left."""

    def __init__(self, rows: EquationRows, leaves: Leaves) -> None:
        self._compiled, self._shape, self._leaves = rows.compiled, (rows.length,), leaves

    @lazy
    def values(self) -> Floats:
        return np.broadcast_to(self._compiled.value.outputs(self._after_value)[0], self._shape)

    @lazy
    def slopes(self) -> Floats:
        program = self._compiled.jacobian
        return stacked_results(
            program.outputs(self._after_slopes), self._shape, program, self._leaves
        )

    def each_slope(self) -> list[Floats]:
        """As `slopes`, with no copy."""
        program = self._compiled.jacobian
        return self._defined(program.outputs(self._after_slopes), program)

    def bends(self) -> dict[tuple[int, int], Floats]:
        """The second derivatives that are not always 0, for i ≤ j."""
        pairs, program = self._compiled.second
        return dict(zip(pairs, self._defined(self._run(program), program), strict=True))

    def total_slopes(self, weights: Floats) -> Floats:
        program = self._compiled.jacobian
        return self._totals(program.outputs(self._after_slopes), program, weights)

    def curvature(self, weights: Floats, basis: Floats | None) -> Floats:
        program = self._compiled.second[1]
        matrix = self._compiled.hessian_of(self._totals(self._run(program), program, weights))
        return matrix if basis is None else basis.T @ matrix @ basis

    def _run(self, program: Program) -> list[Floats]:
        return program(self._leaves, known=self._after_slopes)

    def _totals(self, results: list[Floats], program: Program, weights: Floats) -> Floats:
        """An undefined row shows in the sum, so the rows need no check of their own."""
        sums = np.array([total_of(result, weights) for result in results])
        if np.isfinite(sums).all():
            return sums
        return totals(stacked_results(results, self._shape, program, self._leaves), weights)

    def _defined(self, results: list[Floats], program: Program) -> list[Floats]:
        if all(np.isfinite(result).all() for result in results):
            return [r if np.ndim(r) else np.broadcast_to(r, self._shape) for r in results]
        return list(stacked_results(results, self._shape, program, self._leaves))

    @lazy
    def _after_value(self) -> list[Any]:
        return self._compiled.value.every_value(self._leaves)

    @lazy
    def _after_slopes(self) -> list[Any]:
        return self._compiled.jacobian.every_value(self._leaves, self._after_value)


@expansion_of.register
def _(mean: EquationRows, theta: Floats) -> Expansion:
    return EquationExpansion(mean, mean.leaves(theta))


@width_of.register
def _(mean: EquationRows) -> int:
    return max(len(mean.names), len(mean.compiled.jacobian) // 4)
