"""Tells the four forms of model text apart, with no need of the table."""

from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache

from regstudio.expressions.functions import FUNCTION_NAMES
from regstudio.expressions.parser import Parser
from regstudio.expressions.tokens import quote_name, tokenize
from regstudio.expressions.tree import Call, Name
from regstudio.feedback.errors import InputError
from regstudio.models.density import LOG_LIKELIHOOD
from regstudio.models.distributions.registry import DISTRIBUTIONS

_DISTRIBUTION_NAMES = {call.partition("(")[0] for call in DISTRIBUTIONS} - set(FUNCTION_NAMES)


class Form(Enum):
    TERMS = auto()
    EQUATION = auto()
    DISTRIBUTION = auto()
    LIKELIHOOD = auto()


@lru_cache(maxsize=256)  # every copy of a request asks
def form_of(text: str) -> Form:
    """What cannot be told counts as terms, whose parser then says what is wrong."""
    with suppress(InputError):
        parser = Parser(text)
        left = parser.expression()
        if parser.at("="):
            return Form.LIKELIHOOD if left == Name(LOG_LIKELIHOOD) else Form.EQUATION
        if parser.accept("~") and isinstance(right := parser.expression(), Call):
            is_one = not right.operands or right.function in _DISTRIBUTION_NAMES
            return Form.DISTRIBUTION if is_one else Form.TERMS
    return Form.TERMS


def with_left_side(text: str, column: str) -> str:
    """The sign is the first outside brackets, since `where=` has one too."""
    depth = 0
    for token in tokenize(text):
        depth += (token.text == "(") - (token.text == ")")
        if depth <= 0 and token.text in ("~", "="):
            return f"{quote_name(column)} {text[token.start :]}"
    return text
