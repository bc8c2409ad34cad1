"""Splits typed text into tokens, and quotes names and strings so that they split back."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, cast

from regstudio.feedback.errors import InputError, TextError

MAX_LENGTH = 50_000
TokenKind = Literal["number", "name", "string", "symbol", "end"]

_WORD = r"[^\W\d][\w.]*"
_KEYWORDS = ("and", "or", "not")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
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
    kind: TokenKind
    text: str
    """Without quotes, and with a symbol in its one standard spelling."""
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    tokens = [_token(match) for match in _TOKEN.finditer(text)]
    return [*tokens, Token("end", "", len(text), len(text))]


def _token(match: re.Match[str]) -> Token:
    kind, text = match.lastgroup, match.group()
    if kind == "stray":
        reason = (
            f"This {text} is never closed."
            if text in "`\"'“"
            else f"The character {text} has no meaning here. Put an unusual name in `backticks`."
        )
        raise TextError(reason, match.string, *match.span())
    if kind == "symbol":
        text = _SYNONYMS.get(text, text)
    elif kind == "string" or text[0] == "`":
        text = text[1:-1].replace(text[0] * 2, text[0])
    return Token(cast(TokenKind, kind), text, *match.span())


def normalized(text: str) -> str:
    """With accents composed, as they are in the names and levels of a table."""
    return unicodedata.normalize("NFC", text)


def quote_name(name: str) -> str:
    if re.fullmatch(_WORD, name) and name not in _KEYWORDS:
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
