"""Equations, `y = a*exp(-k*t) + c`, in which library curves expand in place."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache

from regstudio.data.scope import resolve
from regstudio.data.table import Table
from regstudio.expressions.evaluate import check_call
from regstudio.expressions.functions import CONSTANTS, FUNCTION_NAMES
from regstudio.expressions.parser import Parser, parse
from regstudio.expressions.steps import NamedStep, check_steps, meanings_of, read_steps, written_out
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
    arguments: tuple[Node, ...]
    """What stands for each of the curve's variables."""
    suffix: str
    """The ending that tells this use's parameters from those of another use."""

    @property
    def argument(self) -> Node:
        """What stands for x."""
        return self.arguments[0]

    def expand(self, text: str) -> Node:
        """Return one of the curve's expressions, in the model's names."""
        node = parse(text)
        meanings: dict[str, Node] = {n: Parameter(self.name_of(n)) for n in names(node)}
        meanings |= zip(self.curve.variables, self.arguments, strict=True)
        return substitute(node, meanings | {"pi": Number(CONSTANTS["pi"])})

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
    """The right side, with any steps written out."""
    components: tuple[Component, ...] = ()
    typed: tuple[str, ...] = field(default=(), compare=False)
    steps: tuple[NamedStep, ...] = field(default=(), compare=False)
    last: Node | None = field(default=None, compare=False)
    """The right side in terms of the steps."""

    @cached_property
    def parameters(self) -> list[str]:
        return _parameters_in_all([*(step.tree for step in self.steps), self.after_steps])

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
    def after_steps(self) -> Node:
        return self.last or self.tree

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
    steps, parser = read_steps(text)
    return equation_from(response_of(parser.expression(), table), parser, table, columns, steps)


def equation_from(
    response: Node,
    parser: Parser,
    table: Table,
    columns: Collection[str] | None,
    steps: tuple[NamedStep, ...] = (),
) -> Equation:
    """Parse the right side of an equation, given a parser that stands at the equals sign."""
    if not parser.accept("="):
        raise parser.error("After its steps a model needs an equation, as in u = x/K; y = V*u.")
    right = parser.expression()
    parser.finish()
    known = table.by_name if columns is None else columns
    for name, _ in steps:
        if name.name in known:
            raise name.place.error(f"{name.name} is a column, so a step needs another name.")
    check_steps(steps, right)

    step_names = [step.name for step in steps]
    bound = [
        rewrite(tree, lambda node: node if node in step_names else _bound(node, table, known))
        for tree in (*(step.tree for step in steps), right)
    ]
    typed = _parameters_in_all(bound)
    # Curves expand before steps do, so that a step which is used twice is still one curve.
    (*trees, last), components = _expanded(bound, table, [*typed, *names(*step_names)])
    steps = tuple(map(NamedStep, step_names, trees))
    meanings = meanings_of(steps)
    tree = written_out(last, meanings)
    components = tuple(
        replace(part, arguments=tuple(substitute(one, meanings) for one in part.arguments))
        for part in components
    )
    remaining = tuple(name for name in typed if name in parameters_in(tree))
    equation = Equation(response, tree, components, remaining, steps, last)
    _check(equation, right, table)
    return equation


def _parameters_in_all(trees: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name for tree in trees for name in parameters_in(tree)))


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
    given = (*curve.variables, *CONSTANTS)
    return [name for name in names(parse(curve.equation)) if name not in given]


def _own_names(curve: Curve) -> list[str]:
    return [*_own_parameters(curve), *curve.derived]


def _expanded(
    trees: list[Node], table: Table, typed: list[str]
) -> tuple[list[Node], tuple[Component, ...]]:
    """Replace each library curve by its equation, and return the trees and the components.

    A curve's names are numbered when any of them is also used elsewhere.
    """
    nodes = (node for tree in trees for node in walk(tree))
    calls = [node for node in nodes if isinstance(node, Call) and node.function in CURVES]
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
        parts = (Component(curve, _arguments(node, table), suffix) for suffix in suffixes)
        component = next(part for part in parts if taken.isdisjoint(map(part.name_of, own)))
        taken.update(map(component.name_of, own))
        components.append(component)
        if len(taken) > 4 * MAX_EQUATION_PARAMETERS:
            raise node.place.error("This is too many curves for one equation.")
        return replace(component.tree, place=node.place)

    return [rewrite(tree, expand) for tree in trees], tuple(components)


def _arguments(call: Call, table: Table) -> tuple[Node, ...]:
    curve = CURVES[call.function]
    if len(call.operands) != len(curve.variables) or call.keywords:
        count = "two columns" if curve.second else "one column"
        raise call.place.error(f"This library curve takes {count}, as in {curve.call}.")
    if any(sum(1 for _ in walk(argument)) > 200 for argument in call.operands):
        raise call.place.error("A library curve's argument is too long. Make it a computed column.")
    # A name alone can only be a column.
    return tuple(
        resolve(Name(one.name, place=one.place), table) if isinstance(one, Parameter) else one
        for one in call.operands
    )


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
