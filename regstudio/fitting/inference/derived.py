"""Quantities that are expressions of the parameters, such as a half-life."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.expressions.derivative import derivative
from regstudio.expressions.evaluate import check_call
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import (
    Call,
    Name,
    Node,
    Number,
    Parameter,
    String,
    parameters_in,
    rewrite,
)
from regstudio.feedback.wording import suggestion
from regstudio.fitting.model.model import Model
from regstudio.fitting.resolve.model import derivable_names


class Derived:
    """A named expression of θ, with its gradient."""

    def __init__(self, name: str, tree: Node, parameters: list[str]) -> None:
        self.name = name
        self._keys: list[Name | Parameter] = [Parameter(one) for one in parameters]
        self._value = Program([tree])
        self._gradient = Program([derivative(tree, parameter) for parameter in parameters])

    def value(self, theta: Floats) -> Floats:
        """Return the quantity at one θ, or at each of a stack."""
        (value,) = self._value(dict(zip(self._keys, theta.T, strict=True)))
        return np.broadcast_to(value, theta.shape[:-1])

    def gradient(self, theta: Floats) -> Floats:
        """Return its derivative in each parameter."""
        return np.array(self._gradient(dict(zip(self._keys, theta, strict=True)), limiting=True))


def derived_of(model: Model) -> list[Derived]:
    """Return the quantities that the library's curves or distributions report, then the user's."""
    trees = model.frame.statement.derived
    sharing = model.frame.sharing
    names = derivable_names(model.frame, model.spec)
    known = [*names, *sharing.parameters] if sharing else names
    for name, text in model.spec.derive.items():
        tree = parse_derived(text, known)
        if sharing and not set(parameters_in(tree)) <= set(names):
            trees |= sharing.for_each_group({name: tree})
        else:
            trees[name] = tree
    return [Derived(name, tree, model.parameters.names) for name, tree in trees.items()]


def parse_derived(text: str, parameters: list[str]) -> Node:
    """Parse an expression in which every name must be one of these parameters, or a constant."""

    def bind(node: Node) -> Node:
        match node:
            case Name(name) if name in parameters:
                return Parameter(name)
            case Name(name) if name in CONSTANTS:
                return Number(CONSTANTS[name])
            case Name(name) | String(name):
                hint = suggestion(name, parameters, "parameters")
                raise node.place.error(f"There is no parameter {name}. {hint}")
            case Call():
                check_call(node)
        return node

    return rewrite(parse(text), bind)
