"""Splits typed text into tokens, and quotes names and strings so that they split back."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, cast

from regstudio.expressions.advice import FOR_SYMBOLS
from regstudio.feedback.errors import InputError, TextError

MAX_LENGTH = 50_000
"""The most characters in a typed text."""
TokenKind = Literal["number", "name", "string", "symbol", "end"]

_WORD = r"[^\W\d][\w.]*"
_KEYWORDS = ("and", "or", "not")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<foreign>%in% | %/?% | ::)
      | (?P<symbol>(?:{"|".join(_KEYWORDS)})(?![\w.]) | \*\* | [<>=!]= | && | \|\|
                  | [-+*/^:;~=<>(),.&|!−×·≤≥≠])
      | (?P<name>{_WORD} | `(?:[^`]|``)+`)
      | (?P<string>"(?:[^"]|"")*" | '(?:[^']|'')*' | “[^”]*”)
      | (?P<stray>\S)""",
    re.VERBOSE,
)
_SYNONYMS = {
    "**": "^",
    "−": "-",
    "×": "*",
    "·": "*",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "!": "not",
}


@dataclass(frozen=True)
class Token:
    """A number, name, string or symbol, with the positions at which it begins and ends."""

    kind: TokenKind
    text: str
    """The token's text without quotes, and with a symbol in its one standard spelling."""
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """Split a text into tokens, of which the last has the kind "end"."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    tokens = [_token(match) for match in _TOKEN.finditer(text)]
    return [*_in_statements(tokens, text), Token("end", "", len(text), len(text))]


def statement_breaks(tokens: list[Token]) -> list[int]:
    """Return the places of the tokens that end one statement before another."""
    return [place for place, one in enumerate(tokens) if (one.kind, one.text) == ("symbol", ";")]


def _in_statements(tokens: list[Token], text: str) -> list[Token]:
    """Leave exactly one `;` between each two statements, and none at either end.

    A line break stands for one only if the next line has an = of its own. So a long equation can
    run over several lines.
    """
    result: list[Token] = []
    depth = 0
    has_sign = False
    line_start = 0
    for token in tokens:
        symbol = token.text if token.kind == "symbol" else ""
        if has_sign and not depth and "\n" in text[result[-1].end : token.start]:
            line_start = len(result)
        depth += {"(": 1, ")": -1}.get(symbol, 0)
        if symbol == ";":
            if not result or statement_breaks(result[-1:]):
                continue
            has_sign = False
            line_start = 0
        elif symbol in ("=", "~") and not depth:
            if line_start:
                end = result[line_start - 1].end
                result.insert(line_start, Token("symbol", ";", end, end))
            has_sign = True
            line_start = 0
        result.append(token)
    return result[:-1] if statement_breaks(result[-1:]) else result


def _token(match: re.Match[str]) -> Token:
    kind = match.lastgroup
    text = match.group()
    if kind in ("foreign", "stray"):
        if text in "`\"'“":
            reason = f"This {text} is never closed."
        elif text in FOR_SYMBOLS:
            reason = f"{text} has no meaning here. {FOR_SYMBOLS[text]}"
        else:
            reason = (
                f"The character {text} has no meaning here. Put an unusual name in `backticks`."
            )
        raise TextError(reason, match.string, *match.span())
    if kind == "symbol":
        text = _SYNONYMS.get(text, text)
    elif kind == "string" or text[0] == "`":
        text = text[1:-1].replace(text[0] * 2, text[0])
    return Token(cast(TokenKind, kind), text, *match.span())


def normalized(text: str) -> str:
    """Compose a text's accents, as they are in the names and levels of a table."""
    return unicodedata.normalize("NFC", text)


def quote_name(name: str) -> str:
    """Write a name as it must be typed, in backticks unless it is a plain word."""
    if re.fullmatch(_WORD, name) and name not in _KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_string(text: str) -> str:
    """Write a text as a string of the language, in double quotes."""
    return '"' + text.replace('"', '""') + '"'
