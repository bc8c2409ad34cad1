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
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.equation import Equation


class Derived:
    def __init__(self, name: str, tree: Node, parameters: list[str]) -> None:
        self.name, self._keys = name, list[Name | Parameter](map(Parameter, parameters))
        self._value = Program([tree])
        self._slopes = Program([derivative(tree, parameter) for parameter in parameters])

    def value(self, theta: Floats) -> Floats:
        """At one set of parameters, or at each of a stack."""
        (value,) = self._value(dict(zip(self._keys, theta.T, strict=True)))
        return np.broadcast_to(value, theta.shape[:-1])

    def slopes(self, theta: Floats) -> Floats:
        return np.array(self._slopes(dict(zip(self._keys, theta, strict=True)), limiting=True))


def derived_of(sample: Sample, names: list[str], spec: FitSpec) -> list[Derived]:
    """Those of the library curves, then the user's own."""
    trees = sample.model.derived if isinstance(sample.model, Equation) else {}
    sharing = sample.sharing
    known = [*names, *(sharing.parameters if sharing else ())]
    for name, text in spec.derive.items():
        tree = parse_derived(text, known)
        is_general = sharing and not set(parameters_in(tree)) <= set(names)
        trees |= sharing.for_each_group({name: tree}) if sharing and is_general else {name: tree}
    return [Derived(name, tree, names) for name, tree in trees.items()]


def parse_derived(text: str, parameters: list[str]) -> Node:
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
