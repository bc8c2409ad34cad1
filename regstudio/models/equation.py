"""Equations, `y = a*exp(-k*t) + c`, in which library curves expand in place."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache

from regstudio.data.scope import resolve
from regstudio.data.table import Table
from regstudio.expressions.evaluate import check_call
from regstudio.expressions.functions import CONSTANTS, FUNCTION_NAMES
from regstudio.expressions.parser import Parser, parse
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    names,
    parameters_in,
    rewrite,
    substitute,
    walk,
)
from regstudio.feedback.wording import listed
from regstudio.models.curves.curve import Curve
from regstudio.models.curves.registry import CURVES
from regstudio.models.statement import Statement
from regstudio.models.terms import response_of

MAX_EQUATION_PARAMETERS = 100


@dataclass(frozen=True)
class Component:
    """One use of a library curve."""

    curve: Curve
    argument: Node
    suffix: str
    """The ending that tells this use's parameters from those of another use."""

    def expand(self, text: str) -> Node:
        """Return one of the curve's expressions, in the model's names."""
        node = parse(text)
        meanings: dict[str, Node] = {n: Parameter(self.name_of(n)) for n in names(node)}
        return substitute(node, meanings | {"x": self.argument, "pi": Number(CONSTANTS["pi"])})

    def name_of(self, name: str) -> str:
        """Return the model's name for one of the curve's parameters or derived values."""
        if self.suffix and name[-1].isdigit():
            return f"{name}_{self.suffix}"  # so that the two numbers do not run together
        return name + self.suffix

    @cached_property
    def tree(self) -> Node:
        """The curve's equation, in the model's names."""
        return self.expand(self.curve.equation)

    @cached_property
    def parameters(self) -> list[str]:
        """The model's names for the curve's parameters."""
        return [self.name_of(name) for name in _own_parameters(self.curve)]


@dataclass(frozen=True)
class Equation(Statement):
    """A response and an expression of columns and parameters."""

    response: Node
    tree: Node
    components: tuple[Component, ...] = ()
    typed: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def parameters(self) -> list[str]:
        return parameters_in(self.tree)

    @cached_property
    def predictors(self) -> list[str]:
        return names(self.tree)

    @cached_property
    def columns(self) -> list[str]:
        return names(self.response, self.tree)

    @property
    def expression(self) -> Node:
        return self.tree

    @property
    def derived(self) -> dict[str, Node]:
        return {
            part.name_of(name): part.expand(text)
            for part in self.components
            for name, text in part.curve.derived.items()
        }

    @property
    def summands(self) -> list[Node]:
        added = []
        pending = [self.tree]
        while pending:
            node = pending.pop()
            if any(node == part.tree for part in self.components):
                added.append(node)
            elif isinstance(node, Operation) and node.operator == "+":
                pending += node.operands[::-1]
        return [] if added == [self.tree] else added

    @property
    def positive(self) -> set[str]:
        return {part.name_of(name) for part in self.components for name in part.curve.positive}

    def near_misses(self, table: Table) -> dict[str, str]:
        unused = {name.casefold(): name for name in table.by_name if name not in self.columns}
        if not unused:
            return {}
        close = {n: get_close_matches(n.casefold(), unused, n=1, cutoff=0.75) for n in self.typed}
        return {name: unused[matches[0]] for name, matches in close.items() if matches}


def parse_equation(text: str, table: Table, columns: Collection[str] | None = None) -> Equation:
    """Parse a model such as `y = a*x^b`, in which a name that is no column is a parameter.

    `columns` were the columns when the text was entered; by default, the table's.
    """
    return _parsed(text, tuple(table.by_name), None if columns is None else frozenset(columns))


@lru_cache(maxsize=32)  # a refit after an edit has the same text and the same names
def _parsed(text: str, header: tuple[str, ...], columns: frozenset[str] | None) -> Equation:
    table = Table.empty(header)
    parser = Parser(text)
    return equation_from(response_of(parser.expression(), table), parser, table, columns)


def equation_from(
    response: Node, parser: Parser, table: Table, columns: Collection[str] | None
) -> Equation:
    """Parse the right side of an equation, given a parser that stands at the equals sign."""
    parser.advance()
    right = parser.expression()
    parser.finish()
    known = table.by_name if columns is None else columns
    bound = rewrite(right, lambda node: _bound(node, table, known))
    typed = parameters_in(bound)
    tree, components = _expanded(bound, table, typed)
    remaining = tuple(name for name in typed if name in parameters_in(tree))
    equation = Equation(response, tree, components, remaining)
    _check(equation, right, table)
    return equation


def _bound(node: Node, table: Table, columns: Collection[str]) -> Node:
    """Return a name as a column, a constant or a parameter, and any other node as it is."""
    if not isinstance(node, Name):
        return node
    if node.name in columns:
        if node.name not in table.by_name:
            raise node.place.error(f"There is no longer a column named {node.name}.")
        return node
    if node.name in CONSTANTS:
        return Number(CONSTANTS[node.name], place=node.place)
    return Parameter(node.name, place=node.place)


def _own_parameters(curve: Curve) -> list[str]:
    return [name for name in names(parse(curve.equation)) if name != "x" and name not in CONSTANTS]


def _own_names(curve: Curve) -> list[str]:
    return [*_own_parameters(curve), *curve.derived]


def _expanded(tree: Node, table: Table, typed: list[str]) -> tuple[Node, tuple[Component, ...]]:
    """Replace each library curve by its equation, and return the tree and the components.

    A curve's names are numbered when any of them is also used elsewhere.
    """
    calls = [node for node in walk(tree) if isinstance(node, Call) and node.function in CURVES]
    uses = Counter([*typed, *(n for call in calls for n in _own_names(CURVES[call.function]))])
    taken = set(typed)
    components: list[Component] = []

    def expand(node: Node) -> Node:
        if not isinstance(node, Call) or node.function not in CURVES:
            return node
        curve = CURVES[node.function]
        own = _own_names(curve)
        shared = any(uses[name] > 1 for name in own)
        suffixes = map(str, range(1, len(uses) + len(calls) + 2)) if shared else [""]
        parts = (Component(curve, _argument(node, table), suffix) for suffix in suffixes)
        component = next(part for part in parts if taken.isdisjoint(map(part.name_of, own)))
        taken.update(map(component.name_of, own))
        components.append(component)
        if len(taken) > 4 * MAX_EQUATION_PARAMETERS:
            raise node.place.error("This is too many curves for one equation.")
        return component.tree

    return rewrite(tree, expand), tuple(components)


def _argument(call: Call, table: Table) -> Node:
    if len(call.operands) != 1 or call.keywords:
        raise call.place.error(f"A library curve takes one column, as in {call.function}(x).")
    (argument,) = call.operands
    if sum(1 for _ in walk(argument)) > 200:
        raise call.place.error("A library curve's argument is too long. Make it a computed column.")
    if isinstance(argument, Parameter):  # this can only be a column
        return resolve(Name(argument.name, place=argument.place), table)
    return argument


def _check(equation: Equation, right: Node, table: Table) -> None:
    for node in walk(equation.tree):
        if isinstance(node, Call) and (node.function not in FUNCTION_NAMES or parameters_in(node)):
            check_call(node, CURVES)
    if not equation.predictors and not equation.components:
        misses = [f"{column} for {name}" for name, column in equation.near_misses(table).items()]
        if misses:
            hint = f"Did you mean {listed(misses)}?"
        else:
            hint = f"The columns are {listed(list(table.by_name))}."
        raise right.place.error(f"The right side uses no column. {hint}")
    if not equation.parameters:
        raise right.place.error("Every name here is a column, so there is no parameter to fit.")
    if len(equation.parameters) > MAX_EQUATION_PARAMETERS:
        raise right.place.error(f"An equation has at most {MAX_EQUATION_PARAMETERS} parameters.")
