"""Gives a formula its value where an input of 0 makes a step of it infinite.

At a dose of 0, 1/(1 + (ec50/dose)^hill) is 1/(1 + ∞), which numpy makes 0. A spreadsheet stops at
the division by zero. So the formula tests for that input, and has the value ready.
"""

import math
from collections.abc import Collection
from dataclasses import replace

from regstudio.data.scope import scope_of
from regstudio.data.table import Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    children,
    names,
    rewrite,
    walk,
)

_NO_COLUMNS = replace(scope_of(Table(())), length=1)
ZERO = Number(0.0)
MAX_COMBINED = 3
"""The most inputs that are also tested for being 0 together, which multiplies the cases."""


def with_limits_at_zero(tree: Node, inputs: Collection[str]) -> Node:
    """Return a tree without parameters as `if(x == 0, value, tree)` for each x that needs it."""
    used = (Name(name) for name in names(tree) if name in inputs)
    found = {name: _limit_at_zero(tree, name) for name in used}
    limits = {name: limit for name, limit in found.items() if limit is not None}
    guarded = tree
    for name, limit in limits.items():
        if len(limits) <= MAX_COMBINED:
            limit = with_limits_at_zero(limit, inputs)
        guarded = Call("if", (Operation("==", (name, ZERO)), limit, guarded))
    return guarded


def _limit_at_zero(tree: Node, name: Name) -> Node | None:
    """Return the tree with 0 for one input, if that is finite and a spreadsheet cannot find it."""
    stops_a_spreadsheet = False

    def folded(node: Node) -> Node:
        nonlocal stops_a_spreadsheet
        if node == name:
            return ZERO
        operands = children(node)
        if not operands or not all(isinstance(one, Number) for one in operands):
            return _absorbed(node)
        value = float(numbers(node, _NO_COLUMNS)[0])
        if not math.isfinite(value) or node == Operation("^", (ZERO, ZERO)):  # Excel has no 0^0
            stops_a_spreadsheet = True
        return Number(value)

    limit = rewrite(tree, folded)
    is_finite = all(math.isfinite(one.value) for one in walk(limit) if isinstance(one, Number))
    return limit if stops_a_spreadsheet and is_finite else None


def _absorbed(node: Node) -> Node:
    """Simplify ∞ + z to ∞ and z/∞ to 0, where z depends on other inputs."""
    match node:
        case Operation("+", (Number(value), _) | (_, Number(value))) if math.isinf(value):
            return Number(value)
        case Operation("/", (_, Number(value))) if math.isinf(value):
            return ZERO
    return node
