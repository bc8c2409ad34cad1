"""The units that an equation implies for its parameters, by dimensional analysis.

What is added or compared has the same units, the argument of a function has none, and the whole has
those of y. So in `a*x/(k + x)`, k is in the units of x and a in those of y.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.functions import COMPARISON
from regstudio.expressions.tree import Call, Name, Node, Number, Operation, Parameter, children

LOOSE = 1e-3
"""The weight of a rule that people often break, as in `log(x)` and `x^b`."""


@lru_cache(maxsize=32)
def dimensions_of(tree: Node, names: tuple[str, ...], input_count: int) -> Floats:
    """Return the power of each input and of y in each parameter, as `[parameter, input or y]`.

    A power that the equation leaves open is as near to 0 as it can be.
    """
    analysis = _UnitAnalysis(names, input_count)
    whole = analysis.units_of(tree)
    rules = np.nan_to_num([*analysis.rules, LOOSE * (whole - analysis.of_y)], posinf=0, neginf=0)
    of_parameters, of_data = np.hsplit(rules, [len(names)])
    return np.asarray(np.linalg.lstsq(of_parameters, -of_data, rcond=1e-9)[0].round(2))


class _UnitAnalysis:
    """Gathers a tree's rules. Units are powers of each parameter's, each input's, and then y's."""

    def __init__(self, names: tuple[str, ...], input_count: int) -> None:
        leaves = [*map(Parameter, names), *(Name(str(number)) for number in range(input_count))]
        *own, self.of_y = np.eye(len(leaves) + 1)
        self._of_leaves: dict[Node, Floats] = dict(zip(leaves, own, strict=True))
        self._none = np.zeros(len(leaves) + 1)
        self.rules: list[Floats] = []
        """Ratios of units that have to be pure numbers."""

    def units_of(self, node: Node) -> Floats:
        """Return the units of a node, and note the rules within it."""
        parts = [self.units_of(child) for child in children(node)]
        match node:
            case Operation("*"):
                return parts[0] + parts[1]
            case Operation("/"):
                return parts[0] - parts[1]
            case Operation("^", (_, Number(power))):
                return power * parts[0]
            case Call("sqrt"):
                return parts[0] / 2
            case Call("if", (_, *branches)):
                return self._common(branches, parts[1:])
            case Operation("+" | "-", operands) | Call("abs" | "min" | "max", operands):
                return self._common(operands, parts)
            case Operation(operator, operands) if operator in COMPARISON:
                self._common(operands, parts)
            case Operation("^") | Call("log" | "log10" | "log2" | "sign"):
                self.rules += [LOOSE * parts[0], *parts[1:]]
            case _:
                self.rules += parts
        return self._none if parts else self._of_leaves.get(node, self._none)

    def _common(self, nodes: Sequence[Node], parts: list[Floats]) -> Floats:
        """Require the same units of some nodes, and return them. A zero has any units."""
        known = [part for node, part in zip(nodes, parts, strict=True) if node != Number(0)]
        self.rules += [part - known[0] for part in known[1:]]
        return known[0] if known else self._none
