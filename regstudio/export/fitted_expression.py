"""A fitted model as one tree and a set of values for each group, for writing out as code."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain

from regstudio.data.table import Column
from regstudio.expressions.evaluate import evaluate, is_aggregate
from regstudio.expressions.parser import parse
from regstudio.expressions.spellings import unscaled
from regstudio.expressions.steps import NamedStep, meanings_of
from regstudio.expressions.tree import (
    COMPARISONS,
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    String,
    names,
    rewrite,
    substitute,
    walk,
    with_operands,
)
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.result import FitResult
from regstudio.models.design_matrix import Indicator, Part
from regstudio.models.factors import Category, Quantity
from regstudio.models.families.family import Family
from regstudio.models.grouped import in_group

RIGHT_SIDE = Name("")
"""The placeholder for the sum of a model's summands. No column has this name."""
TESTS = ("and", "or", "not", *COMPARISONS)
"""The operators whose value is true or false."""
DATE_ARITHMETIC = "Comparing or subtracting dates cannot be written out. Make it a computed column."


@dataclass(frozen=True, eq=False)
class FittedExpression:
    """A fitted model as expression trees, with the parameters' values in each group."""

    result: FitResult

    @property
    def frame(self) -> ModelFrame:
        """The fitted rows, under the model for one group."""
        return self.result.fit.frame.ungrouped

    @property
    def family(self) -> Family:
        """The family of the fit."""
        return self.result.fit.family

    @property
    def levels(self) -> list[str]:
        """The names of the groups that were fitted. Without groups there is one, an empty name."""
        return [group.level for group in self.result.groups if group.rows] or [""]

    def name_in(self, level: str, name: str) -> str:
        """Return the name that the result gives to one of a group's parameters."""
        own = in_group(name, level)
        return own if self.result.groups and own in self._estimates else name

    def values_in(self, level: str) -> dict[str, float]:
        """Return the estimate of each parameter in one group. A redundant parameter is 0."""
        values = {n: self._estimates[self.name_in(level, n)] for n in self.frame.coefficient_names}
        return {name: 0.0 if math.isnan(value) else value for name, value in values.items()}

    @cached_property
    def summands(self) -> list[Node]:
        """The trees whose sum is the model's right side.

        `mean(x)` and similar results are the constants that they were in the fit.
        """
        frame = self.frame
        if expression := frame.statement.expression:
            return [self.checked(self._learned(expression))]
        if frame.network:
            return self._unit_sums[frame.network.architecture.units[-1][0]]
        summands = []
        for name, column in zip(frame.coefficient_names, frame.coefficient_columns, strict=True):
            factors = [Parameter(name), *map(self._factor, column.parts)]
            summands.append(self.checked(reduce(_times, factors)))
        return summands + [self.checked(offset.node) for offset in frame.matrix.design.offsets]

    @property
    def in_steps(self) -> tuple[list[NamedStep], list[Node]]:
        """An equation's steps, and the summands in terms of them."""
        statement = self.frame.statement
        if not (statement.steps and statement.after_steps):
            return [], self.summands
        meanings = meanings_of(statement.steps)

        def written(tree: Node) -> Node:
            if is_aggregate(tree):
                return self._learned(substitute(tree, meanings))
            if isinstance(tree, Operation | Call):
                return with_operands(tree, tuple(map(written, tree.operands)))
            return tree

        *trees, last = (
            self.checked(written(rewrite(tree, unscaled)))
            for tree in (*(step.tree for step in statement.steps), statement.after_steps)
        )
        # A step that only an aggregate used is needed no more, and nor may its columns be.
        steps: list[NamedStep] = []
        for (name, _), tree in zip(statement.steps[::-1], trees[::-1], strict=True):
            if name.name in names(last, *(step.tree for step in steps)):
                steps.insert(0, NamedStep(name, tree))
        return steps, [last]

    @cached_property
    def class_scores(self) -> dict[str, list[Node]]:
        """The summands of each class's score, if each has one. A first class with none has 0."""
        frame = self.frame
        if not frame.scored_classes:
            return {}
        if frame.network:
            outputs = zip(frame.scored_classes, frame.network.architecture.units[-1], strict=True)
            return {label: self._unit_sums[unit] for label, unit in outputs}
        scores: dict[str, list[Node]] = {label: [Number(0.0)] for label in frame.classes or ()}
        for label, places in zip(frame.scored_classes, frame.column_places.tolist(), strict=True):
            scores[label] = [self.summands[place] for place in places]
        return scores

    @property
    def hidden_units(self) -> dict[Name, list[Node]]:
        """The summands of each hidden unit of a network, by its name in the later trees."""
        if not self.frame.network:
            return {}
        layers = self.frame.network.architecture.units[1:-1]
        return {_placeholder(unit): self._unit_sums[unit] for layer in layers for unit in layer}

    @property
    def activation(self) -> Node:
        """The tree for the value of a hidden unit, given its sum as `RIGHT_SIDE`."""
        assert self.frame.network
        return self.frame.network.architecture.activation.expression(RIGHT_SIDE)

    @property
    def outcome(self) -> Node:
        """The tree for the response's mean, or a distribution's density, given `RIGHT_SIDE`."""
        text = "exp(eta)" if self.family.distribution else self.result.fit.link.mean
        return substitute(parse(text), {"eta": RIGHT_SIDE})

    @property
    def outcome_label(self) -> str:
        """The name of the quantity that the fitted function gives."""
        if self.class_scores:
            return ", ".join(f"P({label})" for label in self.class_scores)
        if not self.family.has_mean:
            return "density" if self.family.distribution else "log-likelihood"
        return self.result.fit.model.outcome

    @property
    def inputs(self) -> list[Column]:
        """The columns that the fitted function reads."""
        units = self.hidden_units
        used = names(*chain(*units.values(), self.summands))
        return [self.frame.table.by_name[name] for name in used if Name(name) not in units]

    def check_is_defined_throughout(self) -> None:
        """Raise `InputError` if a group lacks a level of a category, and so has no value there."""
        for frame in (fit.frame for fit in self.result.fits):
            if not frame.within:
                continue
            category = next(iter(frame.absent_levels), None)
            if category:
                raise InputError(
                    f"{frame.within.label} lacks a level of {category.label}, so its function has "
                    "no value there. Fit that group by itself to export it."
                )

    def is_level(self, category: Category, level: str) -> Node:
        """Return the tree that tests whether a category is at a level."""
        frame = self.frame
        for column in (frame.table.by_name[name] for name in names(category.node)):
            if column.timescale and category.node == Name(column.name):
                (stored,) = (one for one in column.distinct if column.show(one) == level)
                count = Number(float(column.timescale.count(stored)))
                return Operation("==", (category.node, count))
            if column.timescale:
                raise InputError(DATE_ARITHMETIC)
        is_text = isinstance(evaluate(category.node, frame.scope_for(frame.table)), Labels)
        return Operation("==", (category.node, String(level) if is_text else Number(float(level))))

    def checked(self, tree: Node) -> Node:
        """Return a tree that can be written as code, in which `is_missing` is always 0.

        A date is written out as its count, which serves for everything but comparing and
        subtracting dates. Those raise `InputError`.
        """
        dated = {Name(name) for name in self.frame.timescales}
        for node in walk(tree):
            if isinstance(node, Operation) and node.operator in ("-", *COMPARISONS):
                moments = [one for one in node.operands if one in dated or isinstance(one, String)]
                if len(moments) == 2 and not dated.isdisjoint(moments):
                    raise InputError(DATE_ARITHMETIC)
        return rewrite(tree, _never_missing)

    @cached_property
    def _estimates(self) -> dict[str, float]:
        return {one.name: one.estimate for one in self.result.parameters}

    @cached_property
    def _unit_sums(self) -> dict[str, list[Node]]:
        """The summands of each unit of a network: its bias, and each weight times its source."""
        assert self.frame.network
        architecture = self.frame.network.architecture
        inputs = [
            self.checked(reduce(_times, map(self._factor, column.parts)))
            for column in architecture.design.columns[1:]
        ]
        sums: dict[str, list[Node]] = {}
        for unit, sources, (bias, *weights) in architecture.each_unit():
            values = inputs if unit in architecture.units[1] else [*map(_placeholder, sources)]
            sums[unit] = [Parameter(bias), *map(_times, map(Parameter, weights), values)]
        return sums

    def _learned(self, tree: Node) -> Node:
        frame = self.frame
        scope = replace(frame.scope_for(frame.table), included=~frame.excluded)
        return Quantity.learned(tree, scope).node

    def _factor(self, part: Part) -> Node:
        if isinstance(part, Indicator):
            return self.is_level(part.category, part.category.levels[part.level])
        return part.node


def _placeholder(unit: str) -> Name:
    """Return the name of a hidden unit in a tree. No column's name begins with a space."""
    return Name(f" {unit}")


def _times(one: Node, other: Node) -> Node:
    return Operation("*", (one, other))


def _never_missing(node: Node) -> Node:
    return Number(0.0) if isinstance(node, Call) and node.function == "is_missing" else node


def input_label(column: Column) -> str:
    """Return a column's name, with the unit that it is counted in if it holds dates or times."""
    return f"{column.name} ({column.timescale})" if column.timescale else column.name
