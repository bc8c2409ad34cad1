"""A model's fitted values over some rows, as a function of its parameters.

θ may be one vector or a stack of them; the results then have that stack's leading axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, singledispatch
from itertools import combinations_with_replacement
from typing import Any, Protocol, Self

import numpy as np

from regstudio.data.passes import EVERY_ROW, Places, count_of, lazy, taken
from regstudio.data.products import combined, total_of, totals
from regstudio.data.table import Floats
from regstudio.expressions.derivative import ZERO, derivative, linear_parameters
from regstudio.expressions.evaluate import Scope, numbers
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.program import Leaves, Program
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    parameters_in,
    walk,
)
from regstudio.expressions.tree import names as names_in
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.factors import Quantity

KINKED = ("abs", "min", "max", *COMPARISON)


class Mean(Protocol):
    @property
    def names(self) -> list[str]: ...

    @property
    def kinked(self) -> list[int]:
        """The parameters in which the slope can jump."""

    def take(self, places: Places) -> "Mean": ...

    def values(self, theta: Floats) -> Floats: ...

    def jacobian(self, theta: Floats) -> Floats:
        """[row, parameter]"""

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        """Σ wᵢ Bᵀ(∂²fᵢ/∂θ∂θᵀ)B. A well-chosen B, applied before the sum, saves digits."""


class Predictor(Mean, Protocol):
    """A model's right side."""

    def over(self, scope: Scope) -> "Predictor":
        """The same model at other rows."""

    def take(self, places: Places) -> "Predictor": ...


class Expansion:
    """A `Mean` at one θ, for one block of rows. Each derivative is computed when it is first asked
    for. A kind of `Mean` may register a subclass in which they share their work."""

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


class Compiled:
    """A tree and its derivatives. Each largest part without parameters is an input, named by its
    number, which is evaluated once for the rows."""

    def __init__(self, tree: Node, names: list[str], scope: Scope) -> None:
        self.names, self.inputs = names, list[Quantity]()
        self.tree = self._reduced(tree, scope)
        self.slopes = [derivative(self.tree, name) for name in names]
        self.value = Program([self.tree])
        self.jacobian = Program(self.slopes, after=self.value)

    @cached_property
    def kinked(self) -> list[int]:
        sharp = (
            node
            for node in walk(self.tree)
            if getattr(node, "function", getattr(node, "operator", "")) in KINKED
        )
        return sorted({self.names.index(name) for node in sharp for name in parameters_in(node)})

    @cached_property
    def second(self) -> tuple[list[tuple[int, int]], Program]:
        pairs = combinations_with_replacement(range(len(self.names)), 2)
        trees = {(i, j): derivative(self.slopes[i], self.names[j]) for i, j in pairs}
        trees = {pair: tree for pair, tree in trees.items() if tree is not ZERO}
        return list(trees), Program(list(trees.values()), after=self.jacobian)

    @cached_property
    def keys(self) -> list[Name | Parameter]:
        return [*(Name(str(n)) for n in range(len(self.inputs))), *map(Parameter, self.names)]

    def linear_among(self, candidates: list[int]) -> list[int]:
        found = linear_parameters(self.tree, [self.names[index] for index in candidates])
        return [self.names.index(name) for name in found]

    def _reduced(self, node: Node, scope: Scope) -> Node:
        if isinstance(node, Number | Parameter):
            return node
        if isinstance(node, Operation | Call) and parameters_in(node):
            return replace(node, operands=tuple(self._reduced(n, scope) for n in node.operands))
        quantity = Quantity.learned(node, scope)
        if not names_in(node):
            return Number(float(numbers(node, Scope(scope.lookup, 1))[0]))
        if quantity not in self.inputs:
            self.inputs.append(quantity)
        return Name(str(self.inputs.index(quantity)))


@dataclass(frozen=True, eq=False)
class EquationRows:
    compiled: Compiled
    inputs: tuple[Floats, ...]
    length: int

    @classmethod
    def of(cls, compiled: Compiled, scope: Scope) -> Self:
        inputs = tuple(quantity.numbers(scope) for quantity in compiled.inputs)
        return cls(compiled, inputs, scope.length)

    @property
    def names(self) -> list[str]:
        return self.compiled.names

    @property
    def kinked(self) -> list[int]:
        return self.compiled.kinked

    def over(self, scope: Scope) -> Self:
        return self.of(self.compiled, scope)

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        inputs = tuple(taken(values, places) for values in self.inputs)
        return type(self)(self.compiled, inputs, count_of(places, self.length))

    def leaves(self, theta: Floats) -> Leaves:
        values = (
            theta
            if theta.ndim == 1
            else [theta[..., index, None] for index in range(theta.shape[-1])]
        )
        return dict(zip(self.compiled.keys, [*self.inputs, *values], strict=True))

    def values(self, theta: Floats) -> Floats:
        (values,) = self.compiled.value(self.leaves(theta))
        return np.broadcast_to(values, (*theta.shape[:-1], self.length))

    def jacobian(self, theta: Floats) -> Floats:
        return self.columns(self.compiled.jacobian, theta)

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        return expansion_of(self, theta).curvature(weights, basis)

    def columns(self, program: Program, theta: Floats) -> Floats:
        """A program's results side by side. What stays undefined in the limit is 0."""
        leaves = self.leaves(theta)
        stacked = stacked_results(
            program(leaves), (*theta.shape[:-1], self.length), program, leaves
        )
        return np.swapaxes(stacked, -1, -2)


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
        (pairs, program), matrix = self._compiled.second, np.zeros((len(self._compiled.names),) * 2)
        sums = self._totals(self._run(program), program, weights)
        for (i, j), total in zip(pairs, sums, strict=True):
            matrix[i, j] = matrix[j, i] = total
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


def stacked_results(
    results: Sequence[Floats], shape: tuple[int, ...], program: Program, leaves: Leaves
) -> Floats:
    """[..., result, row]. If any is undefined, the program is run again for its limits."""
    stacked = np.empty((*shape[:-1], len(results), shape[-1]))
    for limiting in (False, True):
        for index, result in enumerate(program(leaves, limiting) if limiting else results):
            stacked[..., index, :] = result
        if (finite := np.isfinite(stacked)).all():
            return stacked
    return np.where(finite, stacked, 0.0)


@dataclass(frozen=True, eq=False)
class TermRows:
    """Terms, for the fits that the closed form cannot do. Only the rows that are evaluated are
    built, so a pass never holds the whole of X."""

    matrix: DesignMatrix
    rows: slice = field(default_factory=lambda: EVERY_ROW)

    @lazy
    def x(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.matrix.floats(self.rows).T

    @property
    def names(self) -> list[str]:
        return self.matrix.design.names

    @property
    def kinked(self) -> list[int]:
        return []

    def over(self, scope: Scope) -> Self:
        return type(self)(self.matrix.design.matrix(scope))

    def take(self, places: Places) -> Self:
        if self.rows != EVERY_ROW:
            return type(self)(self.matrix.take(self.rows)).take(places)
        if not isinstance(places, slice):
            return type(self)(self.matrix.take(places))
        return self if places == EVERY_ROW else type(self)(self.matrix, places)

    def values(self, theta: Floats) -> Floats:
        return combined(theta, self.x.T) if theta.ndim <= 2 else theta @ self.x.T

    def jacobian(self, theta: Floats) -> Floats:
        return self.x

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        return np.zeros((basis.shape[1], basis.shape[1]))
