"""A model's fitted values over some rows, as a function of its parameters.

θ may be one vector or a stack of them; the results then have that stack's leading axes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Protocol, Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import EVERY_ROW, Places, count_of, lazy, taken
from regstudio.compute.products import combined
from regstudio.expressions.derivative import ZERO, derivative, linear_parameters
from regstudio.expressions.evaluate import Scope, numbers
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.program import Leaves, Program
from regstudio.expressions.stable import stabilized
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


class Compiled:
    """A tree and its derivatives. Each largest part without parameters is an input, named by its
    number, which is evaluated once for the rows."""

    def __init__(self, tree: Node, names: list[str], scope: Scope) -> None:
        self.names, self.inputs = names, list[Quantity]()
        self.tree = stabilized(self._reduced(tree, scope))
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

    def hessian_of(self, seconds: Floats) -> Floats:
        """From a value for each of the pairs in `second`."""
        matrix = np.zeros((len(self.names), len(self.names)))
        for (i, j), value in zip(self.second[0], seconds, strict=True):
            matrix[i, j] = matrix[j, i] = value
        return matrix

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
            theta if theta.ndim == 1 else theta.transpose(-1, *range(theta.ndim - 1))[..., None]
        )
        return dict(zip(self.compiled.keys, [*self.inputs, *values], strict=True))

    def values(self, theta: Floats) -> Floats:
        (values,) = self.compiled.value(self.leaves(theta))
        return np.broadcast_to(values, (*theta.shape[:-1], self.length))

    def jacobian(self, theta: Floats) -> Floats:
        return self.columns(self.compiled.jacobian, theta)

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        bends = self.columns(self.compiled.second[1], theta)
        return basis.T @ self.compiled.hessian_of(weights @ bends) @ basis

    def columns(self, program: Program, theta: Floats) -> Floats:
        """A program's results side by side. What stays undefined in the limit is 0."""
        leaves = self.leaves(theta)
        stacked = stacked_results(
            program(leaves), (*theta.shape[:-1], self.length), program, leaves
        )
        return np.swapaxes(stacked, -1, -2)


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
