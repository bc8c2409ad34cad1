"""Predictors that are measured with errors of a known size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import Places, taken
from regstudio.expressions.derivative import derivative
from regstudio.expressions.evaluate import Scope, check_call, numbers
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Operation,
    Parameter,
    has_parameters,
    names,
    substitute,
    walk,
)
from regstudio.expressions.values import Value
from regstudio.models.design_matrix import Design, Indicator
from regstudio.models.factors import Quantity
from regstudio.models.links import Link
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.equation import EquationPredictor


class CurveInX:
    """A model's mean as an expression whose parameters are the coefficients and the true X."""

    def __init__(
        self,
        right_side: Node | Design,
        link: Link,
        coefficients: list[str],
        columns: Sequence[str],
        scope: Scope,
    ) -> None:
        self.coefficients = coefficients
        self.columns = list(columns)
        self._indicators: dict[str, Indicator] = {}
        if isinstance(right_side, Design):
            right_side = self._sum_of(right_side)
        true = {name: Parameter(f"true({name})") for name in columns}
        tree = substitute(parse(link.mean), {"eta": substitute(right_side, true)})
        for node in walk(tree):
            if isinstance(node, Call) and has_parameters(node):
                check_call(node)
        self._true_names = [one.name for one in true.values()]
        parameters = [*coefficients, *self._true_names]
        self.compiled = CompiledExpression(tree, parameters, self._with_indicators(scope))

    def over(self, scope: Scope) -> EquationPredictor:
        """Return the expression at the rows of a scope."""
        return EquationPredictor.of(self.compiled, self._with_indicators(scope))

    @cached_property
    def along_x(self) -> Program:
        """A program for the mean, its k slopes in X, and its k × k second derivatives there."""
        trees = [self.compiled.tree, *self._slopes, *self._curvatures]
        return Program(trees, arguments=self.compiled.keys)

    @cached_property
    def is_straight(self) -> bool:
        """Whether the mean is a line or a plane in the X that have errors."""
        return len(self.compiled.linear_among(self._places)) == len(self.columns)

    @property
    def _places(self) -> list[int]:
        return list(range(len(self.coefficients), len(self.compiled.names)))

    @property
    def _slopes(self) -> list[Node]:
        return self.compiled.first_derivatives[len(self.coefficients) :]

    @property
    def _curvatures(self) -> list[Node]:
        return [derivative(slope, name) for slope in self._slopes for name in self._true_names]

    def _sum_of(self, design: Design) -> Node:
        """Write X·θ as an expression. Each indicator of a level is a column of its own there."""
        summands: list[Node] = []
        for column in design.columns:
            factors: list[Node] = [Parameter(column.name)]
            for part in column.parts:
                if isinstance(part, Indicator):
                    self._indicators[f"is({part.label})"] = part
                    factors.append(Name(f"is({part.label})"))
                else:
                    factors.append(part.node)
            summands.append(reduce(lambda one, other: Operation("*", (one, other)), factors))
        summands += [offset.node for offset in design.offsets]
        return reduce(lambda one, other: Operation("+", (one, other)), summands)

    def _with_indicators(self, scope: Scope) -> Scope:
        def lookup(name: str) -> Value:
            if name not in self._indicators:
                return scope.lookup(name)
            indicator = self._indicators[name]
            codes = indicator.category.codes(scope)
            return np.where(codes >= 0, codes == indicator.level, np.nan)

        return replace(scope, lookup=lookup)


@dataclass(frozen=True, eq=False)
class XErrors:
    """The predictors that have errors, at some rows."""

    curve: CurveInX
    quantities: Mapping[str, Quantity]
    """The SD of each of those columns, as an expression."""

    function: EquationPredictor
    """The curve at the rows."""

    measured: tuple[Floats, ...]
    sds: tuple[Floats, ...]

    @classmethod
    def of(cls, curve: CurveInX, quantities: Mapping[str, Quantity], scope: Scope) -> Self:
        """Evaluate the columns and their SDs at every row of a scope."""
        measured = tuple(numbers(Name(name), scope) for name in curve.columns)
        sds = tuple(quantities[name].numbers(scope) for name in curve.columns)
        return cls(curve, quantities, curve.over(scope), measured, sds)

    @property
    def sd_columns(self) -> list[str]:
        """The columns that the SDs are made from."""
        return names(*(quantity.shown for quantity in self.quantities.values()))

    def take(self, places: Places) -> Self:
        """Return the same errors at some of the rows."""
        return replace(
            self,
            function=self.function.take(places),
            measured=tuple(taken(values, places) for values in self.measured),
            sds=tuple(taken(values, places) for values in self.sds),
        )

    def over(self, scope: Scope) -> Self:
        """Return the same errors at the rows of another table."""
        return self.of(self.curve, self.quantities, scope)
