"""Writes an equation as a sum of shapes, each times a coefficient that no column enters.

In `a*exp(-k*x)/v + c` the shapes are `exp(-k*x)` and 1, and the coefficients `a/v` and `c`.
Two sets of parameters can give the same curve only if they give the same shapes.
"""

from itertools import product
from typing import NamedTuple

from regstudio.expressions.tree import (
    Call,
    Node,
    Number,
    Operation,
    names,
    parameters_in,
    walk,
)

MAX_SHAPES = 64
"""A product that would multiply out to more shapes than this is taken for one."""
_ONE = Number(1.0)


class Shapes(NamedTuple):
    """The shapes of an expression, and the parameters that their coefficients are made of."""

    trees: list[Node]
    in_coefficients: set[str]


def shapes_of(node: Node) -> Shapes:
    """Multiply an expression out into its shapes."""
    if not names(node):
        return Shapes([_ONE], set(parameters_in(node)))
    if not (isinstance(node, Operation) and node.operator in ("+", "-", "*", "/")):
        return Shapes([node], set())
    parts = [shapes_of(operand) for operand in node.operands]
    if node.operator == "/" and len(parts[1].trees) > 1:
        parts[1] = Shapes([node.operands[1]], set())

    if node.operator in ("+", "-"):
        trees = [tree for part in parts for tree in part.trees]
    elif len(parts[0].trees) * len(parts[1].trees) > MAX_SHAPES:
        return Shapes([node], set())
    else:
        pairs = product(parts[0].trees, parts[1].trees)
        trees = [_joined(node.operator, left, right) for left, right in pairs]
    in_coefficients = {name for part in parts for name in part.in_coefficients}
    return Shapes(list(dict.fromkeys(trees)), in_coefficients)


def logarithms_in(tree: Node) -> set[str]:
    """Return the parameters that stand for logarithms, as `lk` does in `exp(lk)` or `10^lk`."""
    found: set[str] = set()
    for node in walk(tree):
        match node:
            case Call("exp", (power,)) | Operation("^", (Number(), power)) if not names(power):
                found.update(parameters_in(power))
    return found


def _joined(operator: str, left: Node, right: Node) -> Node:
    if right == _ONE:
        return left
    return right if left == _ONE and operator == "*" else Operation(operator, (left, right))
