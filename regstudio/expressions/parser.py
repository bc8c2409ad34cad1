"""Parses expressions by precedence climbing. `-x^2` is `-(x^2)`, and `a^b^c` is `a^(b^c)`."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise

from regstudio.expressions.spellings import in_own_spelling
from regstudio.expressions.tokens import Token, normalized, quote_name, tokenize
from regstudio.expressions.tree import (
    COMPARISONS,
    PRECEDENCE,
    PREFIX_PRECEDENCE,
    Call,
    Name,
    Node,
    Number,
    Operation,
    Place,
    String,
    children,
)
from regstudio.feedback.errors import TextError

MAX_DEPTH = 100
"""The most levels in a tree, which keeps code that recurses over it within the stack."""
TOO_DEEP = f"This is nested or chained more than {MAX_DEPTH} deep."


class Parser:
    """A cursor over the tokens of one text. Other grammars build on its methods."""

    def __init__(self, text: str) -> None:
        self.text = normalized(text)
        self._tokens = tokenize(self.text)
        self._position = 0
        self._nesting = 0

    @property
    def next(self) -> Token:
        """The token at the cursor, which has not been consumed."""
        return self._tokens[self._position]

    def at(self, *symbols: str) -> bool:
        """Whether the next token is one of these symbols."""
        return self.next.kind == "symbol" and self.next.text in symbols

    def advance(self) -> Token:
        """Consume the next token and return it. The cursor never passes the end."""
        token = self.next
        if token.kind != "end":
            self._position += 1
        return token

    def accept(self, symbol: str) -> bool:
        """Consume the next token if it is this symbol, and return whether it was."""
        if not self.at(symbol):
            return False
        self.advance()
        return True

    def error(self, reason: str, token: Token | None = None) -> TextError:
        """Make an error that points at a token, by default the next."""
        token = token or self.next
        return TextError(reason, self.text, token.start, token.end)

    def close(self, opening: Token) -> None:
        """Consume the `)` that closes `opening`, or raise an error."""
        if not self.accept(")"):
            self.finish()
            raise self.error("This ( is never closed.", opening)

    def finish(self) -> None:
        """Raise an error if any token is left."""
        if self.at("="):
            raise self.error("Use == to compare.")
        if self.next.kind == "symbol" and not self.at("("):
            raise self.error(f"This {self.next.text} is out of place.")
        if self.next.kind != "end":
            raise self.error(
                "An operator is missing before this. A name with spaces goes in `backticks`."
            )

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Count one level of nesting, and refuse more than `MAX_DEPTH`."""
        self._nesting += 1
        if self._nesting > MAX_DEPTH:
            raise self.error(TOO_DEEP)
        yield
        self._nesting -= 1

    def expression(self, at_least: int = 1) -> Node:
        """Parse an expression whose operators have a precedence of `at_least` or more."""
        first = self.next
        with self.nested():
            left = self._prefixed()
            compared: Node | None = None
            while self.at(*PRECEDENCE) and PRECEDENCE[self.next.text] >= at_least:
                operator = self.advance().text
                level = PRECEDENCE[operator]
                # Only ^ groups to the right.
                right = self.expression(level if operator == "^" else level + 1)
                comparing = operator in COMPARISONS
                if comparing and compared is not None:  # 0 < x < 5
                    link = self._operation(first, operator, compared, right)
                    left = self._operation(first, "and", left, link)
                else:
                    left = self._operation(first, operator, left, right)
                compared = right if comparing else None
        return left

    def atom(self) -> Node:
        """Parse a number, a string, a name, a call or an expression in parentheses."""
        token = self.advance()
        match token.kind:
            case "number" if math.isfinite(float(token.text)):
                return Number(float(token.text), place=self._since(token))
            case "number":
                raise self.error("This number is too large.", token)
            case "string":
                return String(token.text, place=self._since(token))
            case "name" if self.at("("):
                return self._call(token)
            case "name":
                return Name(token.text, place=self._since(token))
            case "symbol" if token.text == "(":
                inner = self.expression()
                self.close(token)
                return inner
        raise self.error("A name or a number is missing here.", token)

    def _prefixed(self) -> Node:
        token = self.next
        if self.accept("+"):
            return self.expression(PREFIX_PRECEDENCE["-"])
        if self.at(*PREFIX_PRECEDENCE):
            operand = self.expression(PREFIX_PRECEDENCE[self.advance().text])
            return self._operation(token, token.text, operand)
        return self.atom()

    def _call(self, function: Token) -> Node:
        opening = self.advance()
        operands: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        while not self.at(")") and self.next.kind != "end":
            argument = self.expression()
            if isinstance(argument, Name) and self.accept("="):
                keywords.append((argument.name, self.expression()))
            else:
                operands.append(argument)
            if not self.accept(","):
                break
        self.close(opening)
        call = Call(function.text, tuple(operands), tuple(keywords), place=self._since(function))
        return shallow(in_own_spelling(call))

    def _operation(self, first: Token, operator: str, *operands: Node) -> Node:
        return shallow(Operation(operator, operands, place=self._since(first)))

    def _since(self, first: Token) -> Place:
        return Place(self.text, first.start, self._tokens[self._position - 1].end)


def shallow(node: Node) -> Node:
    """Refuse a tree so deep that code which recurses over it could overflow the stack."""
    level = [node]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in children(parent)]
        if not level:
            return node
    raise node.place.error(TOO_DEEP)


@lru_cache(maxsize=1024)  # the library's curves and derivatives are read again for each fit
def parse(text: str) -> Node:
    """Parse a whole text as one expression. A fault raises `TextError` at its place."""
    parser = Parser(text)
    node = parser.expression()
    parser.finish()
    return node


def definitions(text: str) -> dict[str, str]:
    """Split `half = log(2)/k; a/b` into texts by name. An expression with no name is its own."""
    parts = (re.split(r"(?<![<>=!])=(?!=)", part, maxsplit=1) for part in text.split(";"))
    return {part[0].strip(): part[-1].strip() for part in parts if part[0].strip()}


def renamed(text: str, is_old: Callable[[str], bool], new: str) -> str:
    """Replace a variable's name in a text, and leave all else as it was typed."""
    return respelled(text, lambda name: new if is_old(name) else None)


def respelled(text: str, spelling: Callable[[str], str | None]) -> str:
    """Replace each variable for which `spelling` gives a new name, all at once."""
    tokens = tokenize(text)
    depth = 0
    for token, following in reversed(list(pairwise(tokens))):
        symbol = following.text if following.kind == "symbol" else ""
        depth += {")": 1, "(": -1}.get(symbol, 0)
        is_keyword = symbol == "=" and depth > 0  # outside brackets, it is an equation's response
        if token.kind == "name" and symbol != "(" and not is_keyword:
            new = spelling(token.text)
            if new is not None:
                text = text[: token.start] + quote_name(new) + text[token.end :]
    return text
