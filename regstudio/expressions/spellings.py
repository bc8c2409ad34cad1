"""R's spellings of what the language has under other names."""

from dataclasses import replace
from functools import reduce

from regstudio.expressions.tree import Call, Node, Operation

SPELLINGS = {"sigmoid": "expit", "plogis": "expit", "ifelse": "if", "pmin": "min", "pmax": "max"}
"""The language's own name for each function that has another."""


def in_own_spelling(call: Call) -> Node:
    """Return a call under the language's own name for its function."""
    function = SPELLINGS.get(call.function)
    if function is None:
        return call
    if function not in ("min", "max"):
        return replace(call, function=function)
    # With one argument, min would reduce the column, which pmin never does.
    if len(call.operands) < 2 or call.keywords:
        raise call.place.error(f"{call.function} takes two arguments or more, and no option.")
    return reduce(lambda one, other: Call(function, (one, other), place=call.place), call.operands)


def unscaled(node: Node) -> Node:
    """Return `scale(x)` written out as (x − mean)/sd, and any other node as it is."""
    if not isinstance(node, Call) or node.function != "scale":
        return node
    if len(node.operands) != 1 or node.keywords:
        raise node.place.error("scale takes one argument. To center only, write I(x - mean(x)).")
    mean, sd = (replace(node, function=name) for name in ("mean", "sd"))
    return Operation("/", (Operation("-", (*node.operands, mean)), sd), place=node.place)
