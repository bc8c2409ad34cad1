"""An expression of parameters and columns, compiled together with its derivatives."""

from functools import cached_property, lru_cache, partial
from itertools import combinations_with_replacement

from regstudio.expressions.derivative import ZERO, derivative, linear_parameters
from regstudio.expressions.evaluate import Scope, numbers
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.program import Program
from regstudio.expressions.stable import stabilized
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    has_parameters,
    parameters_in,
    walk,
    with_operands,
)
from regstudio.expressions.tree import names as names_in
from regstudio.models.factors import Quantity

KINKED = ("abs", "sign", "min", "max", *COMPARISON)
"""The functions and operators whose derivative can jump."""
PERIODIC = ("sin", "cos", "tan")


def is_periodic(node: Node) -> bool:
    """Say whether a node is a call of a periodic function."""
    return isinstance(node, Call) and node.function in PERIODIC


class CompiledExpression:
    """Programs for an expression's value, its Jacobian and its second derivatives.

    Each largest part that has no parameter is an input, which is evaluated once for the rows.
    In `tree`, an input is named by its number.
    """

    def __init__(self, tree: Node, names: list[str], scope: Scope) -> None:
        self.names = names
        self.inputs: list[Quantity] = []
        numbered = self._with_inputs(tree, scope)
        self._programs = _programs_of(numbered, len(self.inputs), tuple(names))
        self.keys = self._programs.keys
        """The arguments of the programs: the inputs, and then the parameters."""
        self.tree = self._programs.tree
        self.first_derivatives = self._programs.first_derivatives
        self.value = self._programs.value
        self.jacobian = self._programs.jacobian
        self.has_waves = self._programs.has_waves
        """Whether a parameter is inside a periodic function."""
        self.is_linear = self._programs.is_linear

    @property
    def kinked(self) -> list[int]:
        """The places of the parameters in which the derivative can jump."""
        return self._programs.kinked

    @property
    def second_derivatives(self) -> tuple[list[tuple[int, int]], Program]:
        """The pairs i ≤ j whose second derivative is not always 0, and a program for those."""
        return self._programs.second_derivatives

    def linear_among(self, candidates: list[int]) -> list[int]:
        """Return as many of these parameters as linear least squares can solve for together."""
        found = self._programs.linear_among(tuple(self.names[index] for index in candidates))
        return [self.names.index(name) for name in found]

    def _with_inputs(self, node: Node, scope: Scope) -> Node:
        if isinstance(node, Number | Parameter):
            return node
        if isinstance(node, Operation | Call) and has_parameters(node):
            operands = tuple([self._with_inputs(operand, scope) for operand in node.operands])
            return with_operands(node, operands)
        quantity = Quantity.learned(node, scope)
        if not names_in(node):
            return Number(float(numbers(node, Scope(scope.lookup, 1))[0]))
        if quantity not in self.inputs:
            self.inputs.append(quantity)
        return Name(str(self.inputs.index(quantity)))


class _Programs:
    """What follows from a tree of numbered inputs alone, whatever rows they stand for."""

    def __init__(self, tree: Node, input_count: int, names: tuple[str, ...]) -> None:
        self._names = names
        inputs = [Name(str(number)) for number in range(input_count)]
        self.keys: list[Name | Parameter] = [*inputs, *map(Parameter, names)]
        self.tree = stabilized(tree)
        self.first_derivatives = [derivative(self.tree, name) for name in names]
        self.value = Program([self.tree], arguments=self.keys)
        self.jacobian = Program(self.first_derivatives, after=self.value)
        self.linear_among = lru_cache(maxsize=8)(partial(linear_parameters, self.tree))
        self.is_linear = len(self.linear_among(names)) == len(names)
        self.has_waves = any(map(is_periodic, walk(self.tree)))

    @cached_property
    def kinked(self) -> list[int]:
        found: set[str] = set()
        for node in walk(self.tree):
            match node:
                case Call(kind) | Operation(kind) if kind in KINKED:
                    found.update(parameters_in(node))
        return sorted(map(self._names.index, found))

    @cached_property
    def second_derivatives(self) -> tuple[list[tuple[int, int]], Program]:
        trees = {}
        for i, j in combinations_with_replacement(range(len(self._names)), 2):
            tree = derivative(self.first_derivatives[i], self._names[j])
            if tree is not ZERO:
                trees[i, j] = tree
        return list(trees), Program(list(trees.values()), after=self.jacobian)


_programs_of = lru_cache(maxsize=32)(_Programs)  # a refit after an edit has the same tree
