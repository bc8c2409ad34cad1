"""A fitted model as one tree and a set of values for each group, for writing out as code."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from regstudio.data.table import Column
from regstudio.expressions.evaluate import evaluate
from regstudio.expressions.parser import parse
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
)
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError
from regstudio.fitting.sample import Sample
from regstudio.fitting.summary import Summary
from regstudio.models.design_matrix import Indicator, Part
from regstudio.models.equation import Equation
from regstudio.models.factors import Category, Quantity
from regstudio.models.grouped import in_group

RIGHT_SIDE = Name("")
"""It stands for the sum of the summands. No column has this name."""
TESTS = ("and", "or", "not", *COMPARISONS)
DATE_ARITHMETIC = "Comparing or subtracting dates cannot be written out. Make it a computed column."


@dataclass(frozen=True, eq=False)
class FittedExpression:
    summary: Summary

    @property
    def sample(self) -> Sample:
        """Under the model for one group."""
        return self.summary.fit.sample.ungrouped

    @property
    def levels(self) -> list[str]:
        """The groups that were fitted. Without groups there is one, with no name."""
        return [group.level for group in self.summary.groups if group.rows] or [""]

    def name_in(self, level: str, name: str) -> str:
        """What the result calls one of a group's parameters."""
        own = in_group(name, level)
        return own if self.summary.groups and own in self._estimates else name

    def values_in(self, level: str) -> dict[str, float]:
        """A redundant parameter is 0."""
        values = {n: self._estimates[self.name_in(level, n)] for n in self.sample.parameters}
        return {name: 0.0 if math.isnan(value) else value for name, value in values.items()}

    @cached_property
    def summands(self) -> list[Node]:
        """`mean(x)` and its kin are the constants that they were in the fit."""
        sample = self.sample
        if isinstance(sample.model, Equation):
            scope = replace(sample.scope_for(sample.table), included=~sample.excluded)
            return [self.checked(Quantity.learned(sample.model.tree, scope).node)]
        return [
            self.checked(reduce(_times, [Parameter(column.name), *map(self._factor, column.parts)]))
            for column in sample.matrix.design.columns
        ]

    @property
    def outcome(self) -> Node:
        """The mean of the response, or a distribution's density."""
        text = "exp(eta)" if self.sample.distribution else self.sample.link.mean
        return substitute(parse(text), {"eta": RIGHT_SIDE})

    @property
    def outcome_label(self) -> str:
        if self.summary.spec.is_density:
            return "density" if self.sample.distribution else "log-likelihood"
        return self.sample.outcome

    @property
    def inputs(self) -> list[Column]:
        return [self.sample.table.by_name[name] for name in names(*self.summands)]

    def check_is_defined_throughout(self) -> None:
        for sample in (fit.sample for fit in self.summary.fits):
            if sample.within and (category := next(iter(sample.absent_levels), None)):
                raise InputError(
                    f"{sample.within.label} lacks a level of {category.label}, so its function has "
                    "no value there. Fit that group by itself to export it."
                )

    def is_level(self, category: Category, level: str) -> Node:
        sample = self.sample
        for column in (sample.table.by_name[name] for name in names(category.node)):
            if column.timescale and category.node == Name(column.name):
                (stored,) = (one for one in column.distinct if column.show(one) == level)
                return Operation(
                    "==", (category.node, Number(float(column.timescale.count(stored))))
                )
            if column.timescale:
                raise InputError(DATE_ARITHMETIC)
        is_text = isinstance(evaluate(category.node, sample.scope_for(sample.table)), Labels)
        return Operation("==", (category.node, String(level) if is_text else Number(float(level))))

    def checked(self, tree: Node) -> Node:
        """A date is written out as its count, which serves for all but these operations."""
        dated = {Name(name) for name in self.sample.timescales}
        for node in walk(tree):
            if isinstance(node, Operation) and node.operator in ("-", *COMPARISONS):
                moments = [one for one in node.operands if one in dated or isinstance(one, String)]
                if len(moments) == 2 and not dated.isdisjoint(moments):
                    raise InputError(DATE_ARITHMETIC)
        return rewrite(tree, _never_missing)

    @cached_property
    def _estimates(self) -> dict[str, float]:
        return {one.name: one.estimate for one in self.summary.parameters}

    def _factor(self, part: Part) -> Node:
        if isinstance(part, Indicator):
            return self.is_level(part.category, part.category.levels[part.level])
        return part.node


def _times(one: Node, other: Node) -> Node:
    return Operation("*", (one, other))


def _never_missing(node: Node) -> Node:
    return Number(0.0) if isinstance(node, Call) and node.function == "is_missing" else node


def input_label(column: Column) -> str:
    return f"{column.name} ({column.timescale})" if column.timescale else column.name
