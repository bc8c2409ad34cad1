"""The text of a neural network, `y ~ network(a, b, hidden=6)`. Its inputs are terms."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.table import Table
from regstudio.expressions.tokens import Token, quote_string, tokenize
from regstudio.expressions.tree import Call, Name, Node, Number, String, text_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed
from regstudio.models.terms import Formula, FormulaParser, Term

NETWORK = "network"
MAX_UNITS = 50
"""The most units in one hidden layer."""
MAX_LAYERS = 3


@dataclass(frozen=True)
class Activation:
    """The function that a hidden unit applies to the weighted sum of its inputs.

    Both functions take complex numbers too, from which the network has its second derivatives.
    """

    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """The derivative, as a function of the unit's value."""
    expression: Callable[[Node], Node]
    """The function in the expression language."""


ACTIVATIONS = {
    "tanh": Activation(
        apply=np.tanh,
        slope=lambda value: 1 - value * value,
        expression=lambda z: Call("tanh", (z,)),
    ),
    "relu": Activation(
        apply=lambda z: z * (z.real > 0),
        slope=lambda value: np.asarray(value.real > 0, float),
        expression=lambda z: Call("max", (z, Number(0.0))),
    ),
}


@dataclass(frozen=True)
class Network(Formula):
    """A response, and a network whose inputs are the terms."""

    hidden: int = 6
    """The number of units in each hidden layer."""
    layers: int = 1
    """The number of hidden layers."""
    activation: str = "tanh"

    def __str__(self) -> str:
        arguments = [":".join(map(text_of, term)) for term in self.terms]
        arguments.append(f"hidden={self.hidden}")
        if self.layers != Network.layers:
            arguments.append(f"layers={self.layers}")
        if self.activation != Network.activation:
            arguments.append(f"activation={quote_string(self.activation)}")
        return f"{text_of(self.response)} ~ {NETWORK}({', '.join(arguments)})"


@lru_cache(maxsize=256)  # every copy of a request asks
def is_network(text: str) -> bool:
    """Say whether a model's text calls `network` after its ~."""
    try:
        return _opening(tokenize(text)) is not None
    except InputError:
        return False


def parse_network(text: str, table: Table, reserved: Collection[str] = ()) -> Network:
    """Parse a text that `is_network`. `reserved` names the columns that `.` leaves out."""
    parser = _NetworkParser(text, table, reserved)
    formula = parser.formula()
    if formula.offsets:
        raise formula.offsets[0].place.error(
            "A network takes no offset. Make it one of the inputs."
        )
    return replace(Network(formula.response, formula.terms), **parser.options)


def with_units(text: str, units: int) -> str:
    """Return a network's text with another number of units, and all else as it was typed."""
    tokens = tokenize(text)
    if given := _given_units(tokens):
        return f"{text[: given.start]}{units}{text[given.end :]}"
    last = tokens[-3]  # the one before the closing bracket
    comma = "" if last.kind == "symbol" and last.text in "(," else ", "
    return f"{text[: last.end]}{comma}hidden={units}{text[last.end :]}"


def units_in(text: str) -> int:
    """Return the number of units in each hidden layer, of a valid network's text."""
    given = _given_units(tokenize(text))
    return int(float(given.text)) if given else Network.hidden


def _given_units(tokens: list[Token]) -> Token | None:
    for name, sign, value in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (name.text, sign.text, value.kind) == ("hidden", "=", "number"):
            return value
    return None


def _opening(tokens: list[Token]) -> Token | None:
    """Return the word `network`, where it is called on the right side of a ~."""
    is_right_side = False
    for token, following in pairwise(tokens):
        is_right_side |= (token.kind, token.text) == ("symbol", "~")
        is_call = token.kind == "name" and (following.kind, following.text) == ("symbol", "(")
        if is_right_side and is_call and token.text == NETWORK:
            return token
    return None


class _NetworkParser(FormulaParser):
    """Reads each argument as a sum of terms, or else as an option."""

    def __init__(self, text: str, table: Table, reserved: Collection[str]) -> None:
        super().__init__(text, table, reserved)
        self.options: dict[str, Any] = {}

    def _right_side(self) -> list[Term]:
        alone = "A network is the whole right side, as in y ~ network(a, b, hidden=6)."
        if self.next != _opening(self._tokens):
            raise self.error(alone)
        self.advance()
        opening = self.advance()
        terms: list[Term] = []
        while not self.at(")") and self.next.kind != "end":
            following = self._tokens[self._position + 1]
            if (following.kind, following.text) == ("symbol", "="):
                self._option()
            elif self.next.kind == "number":
                raise self.error("Give the number of units by name, as in hidden=6.")
            else:
                terms += self._sum()
            if not self.accept(","):
                break
        self.close(opening)
        if self.at("+", "-", "*", ":"):
            raise self.error(alone)
        if not self._intercept:
            raise self.error("A network's biases cannot be removed.", opening)
        return terms

    def _option(self) -> None:
        name = self.advance()
        self.advance()
        value = self.expression()
        if name.text in self.options:
            raise self.error(f"{name.text} is given twice.", name)
        match name.text:
            case "hidden":
                self.options[name.text] = _count(value, "units in each hidden layer", MAX_UNITS)
            case "layers":
                self.options[name.text] = _count(value, "hidden layers", MAX_LAYERS)
            case "activation":
                self.options[name.text] = _activation(value)
            case _:
                raise self.error("A network's options are hidden, layers and activation.", name)


def _count(node: Node, what: str, most: int) -> int:
    if not (isinstance(node, Number) and node.value in range(1, most + 1)):
        raise node.place.error(f"The number of {what} is a whole number from 1 to {most}.")
    return int(node.value)


def _activation(node: Node) -> str:
    match node:
        case String(name) | Name(name) if name.lower() in ACTIVATIONS:
            return name.lower()
    choices = listed([quote_string(name) for name in ACTIVATIONS], "or")
    raise node.place.error(f"The activation is {choices}.")
