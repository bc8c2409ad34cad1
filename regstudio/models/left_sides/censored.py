"""The left sides that say between which limits each response lies.

Their details are `low` and `high`. An open end is infinite, and equal ends are an exact value.
"""

from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.expressions.evaluate import Scope, condition, numbers
from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Node, substitute
from regstudio.models.left_sides.form import LeftSideForm

_MIDDLE = parse("if(is_missing(low), high, if(is_missing(high), low, low/2 + high/2))")


class Lifetime(LeftSideForm):
    """A time, and whether the end was seen then. If it was not, the end came later."""

    name = "Surv"
    arguments = ("time", "event")

    def value(self, arguments: Sequence[Node]) -> Node:
        return arguments[0]

    def details(self, arguments: Sequence[Node], scope: Scope, rows: Indices) -> dict[str, Floats]:
        time = numbers(arguments[0], scope)[rows]
        was_seen = condition(arguments[1], scope)[rows] == 1
        return {"low": time, "high": np.where(was_seen, time, np.inf)}


class Interval(LeftSideForm):
    """Two limits, of which either may be empty."""

    name = "between"
    arguments = ("low", "high")
    may_be_empty = True

    def value(self, arguments: Sequence[Node]) -> Node:
        return substitute(_MIDDLE, dict(zip(self.arguments, arguments, strict=True)))

    def shown(self, arguments: Sequence[Node]) -> Node:
        return self.of(*arguments)

    def details(self, arguments: Sequence[Node], scope: Scope, rows: Indices) -> dict[str, Floats]:
        low, high = (numbers(argument, scope)[rows] for argument in arguments)
        return {"low": np.fmax(low, -np.inf), "high": np.fmin(high, np.inf)}


LIFETIME = Lifetime()
INTERVAL = Interval()
