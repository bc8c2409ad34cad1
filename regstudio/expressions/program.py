"""Several trees as one list of numpy calls, in which what they share is computed once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.expressions.functions import ARITHMETIC, COMPARISON, COMPILED_FUNCTIONS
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
_Instruction = tuple[_Apply, Callable[[list[Any]], Sequence[Any]] | None, Sequence[int]]
"""A step made ready to run: its function, what picks its operands from the values so far, and the
slots that no later step needs. A function that has no operands is applied to the leaves."""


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
_QUICKER: dict[_Apply, _Apply] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.negative: operator.neg,
}
"""Operators that give what numpy's functions do, in a tenth of the time for single numbers."""


def operation_of(node: Node) -> Callable[..., Any]:
    """The numpy function that computes an operation or a call from its operands."""
    match node:
        case Operation("-", (_,)):
            return np.negative
        case Operation(symbol):
            return _OPERATORS[symbol]
    assert isinstance(node, Call)
    return np.where if node.function == "if" else COMPILED_FUNCTIONS[node.function].apply


class Program:
    """Several trees compiled into one list of steps, each of which is computed once.

    A program that comes `after` another can take up from the values that the other left. The
    `arguments` are leaves that take the first slots, so that their values can be `known` likewise.
    """

    def __init__(
        self,
        roots: Sequence[Node],
        after: "Program | None" = None,
        arguments: Sequence[Name | Parameter] = (),
    ) -> None:
        self._steps: list[_Step] = list(after._steps if after else arguments)
        self._slots = {step: slot for slot, step in enumerate(self._steps)}
        seen: dict[int, int] = {}
        self._outputs = [self._slot_of(root, seen) for root in roots]

    def __len__(self) -> int:
        return len(self._steps)

    @quietly
    def __call__(
        self, leaves: Leaves, limiting: bool = False, known: Sequence[Any] = ()
    ) -> list[Floats]:
        """Compute the value of each tree, taking up from the `known` values of an earlier program.

        With `limiting`, 0·∞ and ∞/∞ are 0: the limits that derivatives need where the curve has
        leveled off, as xᵇ has at x = 0 and a sigmoid has far out.
        """
        instructions = self._limiting_instructions if limiting else self._instructions
        values = list(known)
        for apply, operands, freed in instructions[len(known) :]:
            values.append(apply(*operands(values)) if operands else apply(leaves))
            for slot in freed:
                values[slot] = None  # so that the next array takes memory in the cache
        return self.outputs(values)

    @quietly
    def every_value(self, leaves: Leaves, known: Sequence[Any] = ()) -> list[Any]:
        """Compute and keep the value of every step, to be `known` to a program after this one."""
        values = list(known)
        for apply, operands, _ in self._instructions[len(known) :]:
            values.append(apply(*operands(values)) if operands else apply(leaves))
        return values

    def outputs(self, values: Sequence[Any]) -> list[Floats]:
        """Pick the value of each tree from the values of all the steps."""
        return [*map(values.__getitem__, self._outputs)]

    @cached_property
    def _instructions(self) -> list[_Instruction]:
        return self._instructions_with(_QUICKER)

    @cached_property
    def _limiting_instructions(self) -> list[_Instruction]:
        return self._instructions_with(_LIMITING)

    def _instructions_with(self, stand_ins: Mapping[_Apply, _Apply]) -> list[_Instruction]:
        freed = _freed_after(self._steps, self._outputs)
        steps = enumerate(self._steps)
        return [_instruction(step, stand_ins, freed.get(slot, ())) for slot, step in steps]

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

    @quietly
    def _simplified(self, apply: _Apply, operands: tuple[int, ...]) -> _Step:
        """Make the step for a call, simplified only in ways that change no digit."""
        steps = [self._steps[slot] for slot in operands]
        numbers = [np.float64(step.value) for step in steps if isinstance(step, Number)]
        if len(numbers) == len(steps):
            value = float(apply(*numbers))
            if value or not np.signbit(value):  # as a key, −0 would be taken for 0
                return Number(value)
        if apply in (np.multiply, np.divide, np.power) and steps[1] == Number(1.0):
            return steps[0]
        if apply is np.power and steps[1] == Number(0.0):
            return Number(1.0)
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
    known = COMPILED_FUNCTIONS.get(function)
    return parse(known.expansion) if known and known.expansion else None


def _instruction(
    step: _Step, stand_ins: Mapping[_Apply, _Apply], freed: Sequence[int]
) -> _Instruction:
    if isinstance(step, Number):
        value = np.float64(step.value)
        return lambda leaves: value, None, ()
    if isinstance(step, Node):
        return operator.itemgetter(step), None, ()
    apply, slots = step
    # For a single index, `itemgetter` would return the operand itself and not a sequence.
    places = slots if len(slots) > 1 else (slice(slots[0], slots[0] + 1),)
    return stand_ins.get(apply, apply), operator.itemgetter(*places), freed


def _freed_after(steps: list[_Step], outputs: list[int]) -> dict[int, list[int]]:
    """The slots that can be freed after each step, because nothing later needs them."""
    calls = ((index, step) for index, step in enumerate(steps) if isinstance(step, tuple))
    last_use = {slot: index for index, step in calls for slot in step[1]}
    freed: dict[int, list[int]] = {}
    for slot in last_use.keys() - set(outputs):
        freed.setdefault(last_use[slot], []).append(slot)
    return freed
