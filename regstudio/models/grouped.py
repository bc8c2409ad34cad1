"""One model for several groups at once, with some parameters in common and the rest their own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import EVERY_ROW, Places
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Call, Node, Parameter, parameters_in, rewrite
from regstudio.models.design_matrix import Design, DesignColumn, DesignMatrix, Indicator
from regstudio.models.equation import Equation
from regstudio.models.factors import Category
from regstudio.models.mean import Predictor
from regstudio.models.terms import Formula

Value = TypeVar("Value")


def in_group(name: str, level: str) -> str:
    return f"{name}[{level}]"


@dataclass(frozen=True)
class Sharing:
    groups: Category
    parameters: tuple[str, ...]
    """Of the model for one group."""
    shared: frozenset[str] = frozenset()

    def name_of(self, name: str, level: str) -> str:
        return name if name in self.shared else in_group(name, level)

    def spread(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """The same value under each group's name for a parameter."""
        levels = self.groups.levels
        return {self.name_of(name, level): v for name, v in values.items() for level in levels}

    @cached_property
    def names(self) -> list[str]:
        return list(self.spread(dict.fromkeys(self.parameters)))

    @cached_property
    def places(self) -> Indices:
        """Where among `names` each group finds its parameters, as [group, parameter]."""
        place = {name: index for index, name in enumerate(self.names)}
        return np.array(
            [
                [place[self.name_of(n, level)] for n in self.parameters]
                for level in self.groups.levels
            ]
        )

    def for_each_group(self, trees: Mapping[str, Node]) -> dict[str, Node]:
        """Expressions of one group's parameters. One that uses only shared ones stays single."""
        spread = {}
        for name, tree in trees.items():
            if self.shared.issuperset(parameters_in(tree)):
                spread[name] = tree
            else:
                spread |= {in_group(name, one): self._for(tree, one) for one in self.groups.levels}
        return spread

    def _for(self, tree: Node, level: str) -> Node:
        def own(node: Node) -> Node:
            if isinstance(node, Parameter) and node.name in self.parameters:
                return Parameter(self.name_of(node.name, level))
            return node

        return rewrite(tree, own)


@dataclass(frozen=True, kw_only=True)
class JointFormula(Formula):
    """It has an `intercept` only if that is shared."""

    single: Formula
    sharing: Sharing

    @property
    def centered(self) -> bool:
        return self.single.centered

    @property
    def factors(self) -> list[Node]:
        return [*self.single.factors, self.sharing.groups.node]


@dataclass(frozen=True, kw_only=True)
class JointEquation(Equation):
    """Its tree is that of one group."""

    single: Equation
    sharing: Sharing

    @cached_property
    def parameters(self) -> list[str]:
        return self.sharing.names

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys([*self.single.predictors, self.sharing.groups.label]))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.single.columns, self.sharing.groups.label]))

    @property
    def derived(self) -> dict[str, Node]:
        return self.sharing.for_each_group(self.single.derived)

    @property
    def summands(self) -> list[Node]:
        return []

    @property
    def positive(self) -> set[str]:
        return set(self.sharing.spread(dict.fromkeys(self.single.positive)))


def joint_matrix(matrix: DesignMatrix, sharing: Sharing, codes: Floats) -> DesignMatrix:
    """A column that is not shared becomes one for each group, which is 0 in the others' rows."""
    groups, columns = sharing.groups, list[DesignColumn]()
    for column in matrix.design.columns:
        own = (
            DesignColumn(
                in_group(column.name, level), column.term, (*column.parts, Indicator(groups, n))
            )
            for n, level in enumerate(groups.levels)
        )
        columns += [column] if column.name in sharing.shared else own
    design = Design(tuple(columns), matrix.design.factors | {Call("by", (groups.node,)): groups})
    return replace(matrix, design=design, codes=matrix.codes | {groups: codes})


@dataclass(frozen=True, eq=False)
class JointRows:
    """An equation in which each row takes its own group's parameters."""

    single: Predictor
    sharing: Sharing
    codes: Floats
    guesses: Floats
    """Starts, from fits of the groups apart and together."""

    @property
    def names(self) -> list[str]:
        return self.sharing.names

    @property
    def kinked(self) -> list[int]:
        return sorted({*self.sharing.places[:, self.single.kinked].ravel().tolist()})

    def over(self, scope: Scope) -> Self:
        return replace(self, single=self.single.over(scope), codes=self.sharing.groups.codes(scope))

    def take(self, places: Places) -> Self:
        if isinstance(places, slice) and places == EVERY_ROW:
            return self
        return replace(self, single=self.single.take(places), codes=self.codes[places])

    def values(self, theta: Floats) -> Floats:
        values = np.full((*theta.shape[:-1], len(self.codes)), np.nan)
        for rows, own, part in self._parts:
            values[..., rows] = part.values(theta[..., own])
        return values

    def jacobian(self, theta: Floats) -> Floats:
        slopes = np.zeros((*theta.shape[:-1], len(self.codes), theta.shape[-1]))
        for rows, own, part in self._parts:
            slopes[..., rows[:, None], own] = part.jacobian(theta[..., own])
        return slopes

    def curvature(self, theta: Floats, weights: Floats, basis: Floats) -> Floats:
        total = np.zeros((basis.shape[1], basis.shape[1]))
        for rows, own, part in self._parts:
            total += (
                basis[own].T
                @ part.curvature(theta[own], weights[rows], np.eye(len(own)))
                @ basis[own]
            )
        return total

    @cached_property
    def _parts(self) -> list[tuple[Indices, Indices, Predictor]]:
        pairs = zip(
            members_of(self.codes, len(self.sharing.places)), self.sharing.places, strict=True
        )
        return [(rows, own, self.single.take(rows)) for rows, own in pairs if rows.size]


def members_of(codes: Floats, count: int) -> list[Indices]:
    """The places of each code from 0 up to `count`."""
    whole = np.nan_to_num(codes, nan=-1).astype(np.int16)  # which numpy sorts in linear time
    order = np.argsort(whole, kind="stable")
    return np.split(order, np.searchsorted(whole[order], np.arange(count)))[1:]
