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
                  | [-+*/^:~=<>(),.&|!−×·≤≥≠])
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
    return [*tokens, Token("end", "", len(text), len(text))]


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
