"""Several trees as one list of numpy calls, in which what they share is computed once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from regstudio.expressions.functions import ARITHMETIC, COMPARISON, ROW_FUNCTIONS
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, Parameter, children
from regstudio.expressions.values import Floats

Leaves = Mapping[Name | Parameter, Floats | float]
"""They broadcast, so a column of parameter values against a row of data tries many at once."""


def _as_numbers(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: test(*operands) * 1.0


_OPERATORS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC,
    **{symbol: _as_numbers(test) for symbol, test in COMPARISON.items()},
    "and": _as_numbers(np.logical_and),
    "or": _as_numbers(np.logical_or),
    "not": _as_numbers(np.logical_not),
}


def _times(u: Floats, v: Floats) -> Floats:
    return np.where((u == 0) | (v == 0), 0.0, u * v)


def _over(u: Floats, v: Floats) -> Floats:
    return np.where((u == 0) | np.isinf(v), 0.0, u / v)


_LIMITING: dict[Callable[..., Any], Callable[..., Any]] = {np.multiply: _times, np.divide: _over}


def operation_of(node: Node) -> Callable[..., Any]:
    match node:
        case Operation("-", (_,)):
            return np.negative
        case Operation(operator):
            return _OPERATORS[operator]
    assert isinstance(node, Call)
    return np.where if node.function == "if" else ROW_FUNCTIONS[node.function].apply


class Program:
    def __init__(self, roots: Sequence[Node]) -> None:
        self._slots: dict[object, int] = {}
        self._seen: dict[int, int] = {}
        self._steps: list[Node | tuple[Callable[..., Any], tuple[int, ...]]] = []
        self._outputs = [self._slot(root) for root in roots]
        del self._slots, self._seen

    def __call__(self, leaves: Leaves, limiting: bool = False) -> list[Floats]:
        """With `limiting`, 0·∞ and ∞/∞ are 0: the limits that derivatives need where the curve
        has leveled off, as xᵇ has at x = 0 and a sigmoid has far out."""
        values: list[Any] = []
        with np.errstate(all="ignore"):
            for step in self._steps:
                if isinstance(step, tuple):
                    apply = _LIMITING.get(step[0], step[0]) if limiting else step[0]
                    values.append(apply(*[values[slot] for slot in step[1]]))
                elif isinstance(step, Number):
                    values.append(np.float64(step.value))
                else:
                    assert isinstance(step, Name | Parameter)
                    values.append(leaves[step])
        return [values[slot] for slot in self._outputs]

    def _slot(self, node: Node) -> int:
        if id(node) not in self._seen:
            operands = tuple(map(self._slot, children(node)))
            step = (operation_of(node), operands) if operands else node
            if step not in self._slots:
                self._slots[step] = len(self._steps)
                self._steps.append(step)
            self._seen[id(node)] = self._slots[step]
        return self._seen[id(node)]
