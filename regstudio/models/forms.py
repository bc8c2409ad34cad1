"""Tells the four forms of model text apart, with no need of the table."""

from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache

from regstudio.expressions.functions import FUNCTION_NAMES
from regstudio.expressions.parser import Parser
from regstudio.expressions.steps import split_off_steps
from regstudio.expressions.tree import Call, Name, text_of
from regstudio.feedback.errors import InputError
from regstudio.models.density import LOG_LIKELIHOOD
from regstudio.models.distributions.distribution import Distribution
from regstudio.models.distributions.registry import DISTRIBUTIONS
from regstudio.models.network import is_network

_DISTRIBUTION_NAMES = {call.partition("(")[0] for call in DISTRIBUTIONS} - set(FUNCTION_NAMES)


class Form(Enum):
    """The four forms that a model's text can take."""

    TERMS = auto()
    EQUATION = auto()
    DISTRIBUTION = auto()
    LIKELIHOOD = auto()


@lru_cache(maxsize=256)  # every copy of a request asks
def form_of(text: str) -> Form:
    """Return the form of a model's text.

    A network counts as terms. So does what cannot be told, whose parser then says what is wrong.
    """
    with suppress(InputError):
        steps, last = split_off_steps(text)
        parser = Parser(last)
        left = parser.expression()
        if steps or parser.at("="):
            return Form.LIKELIHOOD if left == Name(LOG_LIKELIHOOD) else Form.EQUATION
        if parser.accept("~") and not is_network(text):
            right = parser.expression()
            if isinstance(right, Call) and (
                not right.operands or right.function in _DISTRIBUTION_NAMES
            ):
                return Form.DISTRIBUTION
    return Form.TERMS


def names_parameters(text: str) -> bool:
    """Say whether the user names the parameters, as in an equation or a typed likelihood."""
    return form_of(text) in (Form.EQUATION, Form.LIKELIHOOD)


@lru_cache(maxsize=256)
def distribution_in(text: str) -> Distribution | None:
    """Return the distribution that stands after the ~, if the library has it."""
    with suppress(InputError):
        parser = Parser(text)
        parser.expression()
        if parser.accept("~"):
            return DISTRIBUTIONS.get(text_of(parser.expression()))
    return None
