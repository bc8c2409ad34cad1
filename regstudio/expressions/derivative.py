"""Exact derivatives of a tree, and which parameters enter it linearly."""

from collections.abc import Collection
from functools import cache, reduce

from regstudio.expressions.functions import COMPILED_FUNCTIONS, CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import (
    Call,
    Node,
    Number,
    Operation,
    Parameter,
    children,
    substitute,
)

ZERO = Number(0.0)
ONE = Number(1.0)
# The derivatives of `u operator v`, with respect to u and to v.
_OPERATOR_SLOPES = {
    "+": ("1", "1"),
    "-": ("1", "-1"),
    "*": ("v", "u"),
    "^": ("v*u^(v - 1)", "u^v*log(u)"),
}
_parsed = cache(parse)


def derivative(node: Node, parameter: str) -> Node:
    """Differentiate a tree with respect to a parameter, by the chain rule.

    A subtree that appears twice is differentiated once.
    """
    done: dict[int, Node] = {}

    def of(part: Node) -> Node:
        if id(part) not in done:
            inner = [of(child) for child in children(part)]
            done[id(part)] = ONE if part == Parameter(parameter) else _chain_rule(part, inner)
        return done[id(part)]

    return of(node)


def _chain_rule(node: Node, inner: list[Node]) -> Node:
    """Apply the chain rule at one node, given the derivatives of its operands."""
    if all(_is_number(slope, 0) for slope in inner):
        return ZERO
    slopes: tuple[str, ...]
    match node:
        case Call("if", (condition, _, _)):
            return Call("if", (condition, *inner[1:]))
        case Operation("-", (_,)):
            return _negated(inner[0])
        case Operation("/", (_, divisor)):
            # As (u/v)·(v′/v), since u/v² underflows long before that product does.
            relative = ZERO if _is_number(inner[1], 0) else Operation("/", (inner[1], divisor))
            slopes = ("1/v", "-(u/v)")
            inner = [inner[0], relative]
        case Call(function):
            slopes = COMPILED_FUNCTIONS[function].slopes
        case Operation(operator) if operator in _OPERATOR_SLOPES:
            slopes = _OPERATOR_SLOPES[operator]
        case _:  # a comparison is flat wherever it has a slope
            return ZERO
    meanings = dict(zip("uvw", children(node), strict=False)) | {"pi": Number(CONSTANTS["pi"])}
    parts = [
        _product(substitute(_parsed(slope), meanings), change)
        for slope, change in zip(slopes, inner, strict=True)
        if slope != "0" and not _is_number(change, 0)
    ]
    return reduce(_sum, parts) if parts else ZERO


def _is_number(node: Node, value: float) -> bool:
    return isinstance(node, Number) and node.value == value


def _is_negation(node: Node) -> bool:
    return isinstance(node, Operation) and node.operator == "-" and len(node.operands) == 1


def _negated(node: Node) -> Node:
    return children(node)[0] if _is_negation(node) else Operation("-", (node,))


def _product(one: Node, other: Node) -> Node:
    """Multiply two trees. Their signs go in front, where they cancel or end up in a difference."""
    if _is_negation(one):
        return _negated(_product(_negated(one), other))
    if _is_negation(other):
        return _negated(_product(one, _negated(other)))
    if _is_number(one, 1):
        return other
    if _is_number(other, 1):
        return one
    return Operation("*", (one, other))


def _sum(one: Node, other: Node) -> Node:
    if _is_negation(other):
        return Operation("-", (one, _negated(other)))
    if _is_negation(one):
        return Operation("-", (other, _negated(one)))
    return Operation("+", (one, other))


def linear_parameters(node: Node, candidates: Collection[str]) -> list[str]:
    """Choose all that linear least squares can solve for together, earlier candidates first."""
    linear: list[str] = []
    for name in candidates:
        if _degree(node, {*linear, name}) <= 1:
            linear.append(name)
    return linear


def _degree(node: Node, names: set[str]) -> int:
    """A node's degree in `names`: 0 if none appears, 1 if it is linear in them, or else more."""
    degrees = [_degree(child, names) for child in children(node)]
    match node:
        case Parameter(name):
            return int(name in names)
        case Operation("+" | "-"):
            return max(degrees)
        case Operation("*"):
            return sum(degrees)
        case Operation("/"):
            return degrees[0] + 2 * degrees[1]
        case Call("if"):
            return max(2 * degrees[0], *degrees[1:])
    return 2 if any(degrees) else 0
