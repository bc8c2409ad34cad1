"""Several trees as one list of numpy calls, in which what they share is computed once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.functions import ARITHMETIC, COMPARISON, ROW_FUNCTIONS
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Operation,
    Parameter,
    children,
    walk,
)

Leaves = Mapping[Name | Parameter, Floats | float]
"""The values of a program's names and parameters.

They broadcast, so a column of parameter values against a row of data tries many at once.
"""
_Apply = Callable[..., Any]
_Step = Node | tuple[_Apply, tuple[int, ...]]
"""A leaf, or a function with the slots of its operands. A slot is the index of a step."""


def _as_numbers(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: test(*operands) * 1.0


_OPERATORS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **{symbol: _as_numbers(test) for symbol, test in COMPARISON.items()},
    "and": _as_numbers(np.logical_and),
    "or": _as_numbers(np.logical_or),
    "not": _as_numbers(np.logical_not),
}


def _limiting_product(u: Floats, v: Floats) -> Floats:
    return np.where((u == 0) | (v == 0), 0.0, u * v)


def _limiting_quotient(u: Floats, v: Floats) -> Floats:
    return np.where((u == 0) | np.isinf(v), 0.0, u / v)


_LIMITING: dict[_Apply, _Apply] = {np.multiply: _limiting_product, np.divide: _limiting_quotient}


def operation_of(node: Node) -> Callable[..., Any]:
    """The numpy function that computes an operation or a call from its operands."""
    match node:
        case Operation("-", (_,)):
            return np.negative
        case Operation(operator):
            return _OPERATORS[operator]
    assert isinstance(node, Call)
    return np.where if node.function == "if" else ROW_FUNCTIONS[node.function].apply


class Program:
    """Several trees compiled into one list of steps, each of which is computed once.

    A program that comes `after` another can take up from the values that the other left.
    """

    def __init__(self, roots: Sequence[Node], after: "Program | None" = None) -> None:
        self._slots: dict[_Step, int] = dict(after._slots) if after else {}
        self._steps: list[_Step] = list(self._slots)
        seen: dict[int, int] = {}
        self._outputs = [self._slot_of(root, seen) for root in roots]
        self._freed = _freed_after(self._steps, self._outputs)

    def __len__(self) -> int:
        return len(self._steps)

    def __call__(
        self, leaves: Leaves, limiting: bool = False, known: Sequence[Any] = ()
    ) -> list[Floats]:
        """Compute the value of each tree, taking up from the `known` values of an earlier program.

        With `limiting`, 0·∞ and ∞/∞ are 0: the limits that derivatives need where the curve has
        leveled off, as xᵇ has at x = 0 and a sigmoid has far out.
        """
        stand_ins = _LIMITING if limiting else {}
        return self.outputs(self._run(leaves, known, stand_ins, self._freed))

    def every_value(self, leaves: Leaves, known: Sequence[Any] = ()) -> list[Any]:
        """Compute and keep the value of every step, to be `known` to a program after this one."""
        return self._run(leaves, known, {}, {})

    def outputs(self, values: Sequence[Any]) -> list[Floats]:
        """Pick the value of each tree from the values of all the steps."""
        return [values[slot] for slot in self._outputs]

    def _run(
        self,
        leaves: Leaves,
        known: Sequence[Any],
        stand_ins: Mapping[_Apply, _Apply],
        freed: Mapping[int, list[int]],
    ) -> list[Any]:
        values = list(known)
        with np.errstate(all="ignore"):
            for index, step in enumerate(self._steps[len(known) :], len(known)):
                if isinstance(step, tuple):
                    function, operands = step
                    apply = stand_ins.get(function, function)
                    values.append(apply(*[values[slot] for slot in operands]))
                    for slot in freed.get(index, ()):
                        values[slot] = None  # so that the next array takes memory in the cache
                elif isinstance(step, Number):
                    values.append(np.float64(step.value))
                else:
                    assert isinstance(step, Name | Parameter)
                    values.append(leaves[step])
        return values

    def _slot_of(self, node: Node, seen: dict[int, int]) -> int:
        if id(node) not in seen:
            operands = tuple(self._slot_of(child, seen) for child in children(node))
            seen[id(node)] = self._slot_for(node, operands)
        return seen[id(node)]

    def _slot_for(self, node: Node, operands: tuple[int, ...]) -> int:
        expansion = _expansion(node.function) if isinstance(node, Call) else None
        if expansion is not None:
            given = {id(name): operands[0] for name in walk(expansion) if isinstance(name, Name)}
            return self._slot_of(expansion, given)
        step = self._simplified(operation_of(node), operands) if operands else node
        if step not in self._slots:
            self._slots[step] = len(self._steps)
            self._steps.append(step)
        return self._slots[step]

    def _simplified(self, apply: _Apply, operands: tuple[int, ...]) -> _Step:
        """Make the step for a call, simplified only in ways that change no digit."""
        steps = [self._steps[slot] for slot in operands]
        numbers = [np.float64(step.value) for step in steps if isinstance(step, Number)]
        if len(numbers) == len(steps):
            with np.errstate(all="ignore"):
                value = float(apply(*numbers))
            if value:  # as a key, −0 would be taken for 0
                return Number(value)
        if apply in (np.multiply, np.divide, np.power) and steps[1] == Number(1.0):
            return steps[0]
        if apply is np.multiply and steps[0] == Number(1.0):
            return steps[1]
        if isinstance(steps[0], tuple) and steps[0][0] is np.negative:
            negated = steps[0][1]
            if apply is np.negative:
                return self._steps[negated[0]]
            if apply is np.abs:
                operands = negated
        if apply in (np.add, np.multiply):  # so that a + b and b + a are one step
            operands = tuple(sorted(operands))
        return apply, operands


@cache
def _expansion(function: str) -> Node | None:
    known = ROW_FUNCTIONS.get(function)
    return parse(known.expansion) if known and known.expansion else None


def _freed_after(steps: list[_Step], outputs: list[int]) -> dict[int, list[int]]:
    """The slots that can be freed after each step, because nothing later needs them."""
    calls = ((index, step) for index, step in enumerate(steps) if isinstance(step, tuple))
    last_use = {slot: index for index, step in calls for slot in step[1]}
    freed: dict[int, list[int]] = {}
    for slot in last_use.keys() - set(outputs):
        freed.setdefault(last_use[slot], []).append(slot)
    return freed
