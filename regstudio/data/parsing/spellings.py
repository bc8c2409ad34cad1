"""The ways in which people mark a cell or a row as holding no measurement."""

import re
import unicodedata

_USUAL = ("NA", "N/A", "N.A.", "<NA>", "NaN", "-NaN", "NaT", "Null", "None", "Nil", "Missing")
_SIGNS = ("", ".", "..", "...", "?", "–", "—", "−", "#N/A", "#NV", "\\N")
_RUNS = tuple(sign * length for sign in "-*" for length in range(1, 9))
MISSING = frozenset(
    {*_SIGNS, *_RUNS, *_USUAL, *map(str.lower, _USUAL), *map(str.upper, _USUAL), "Nan", "Na"}
)
"""Missing among numbers or dates. In a text column, most of these could be a real level."""

MISSING_TEXT = frozenset({"", "#N/A"})
DOUBTFUL_LEVELS = frozenset({"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"})

_FAILED_NUMBER = re.compile(
    r"#[A-ZÄÖÜ/0¡¿]+[!?]|#{3,}|Err:\d+|[<>≤≥]=?\s*(?:[-+]?[\d.,]+\S*|LO[DQ]|[A-Z]{0,2}DL)|"
    r"(?i:n\.?d\.?|bdl|blq|ovrflw|overflow|err(?:or)?)"
)
TOTAL = (
    r"(?:grand |sub-? ?)?total(?:s|e|es)?|sum|summe|gesamt|insgesamt|totaal|suma|somme|合計|合计"
)
AVERAGE = r"mean|average|avg|median|mittelwert|moyenne|overall|all"
_STATISTIC = (
    rf"{AVERAGE}|s\.?d|std\.? ?(?:dev|err)?|stdev|"
    r"standard (?:deviation|error)|sem?|variance|var|%?cv|min(?:imum)?|max(?:imum)?|count|n"
)
_SUMMARY = re.compile(rf"(?:.* )?(?:{TOTAL})\b.*|(?:{_STATISTIC})\W*(?:\(.*\))?", re.IGNORECASE)


def is_summary_label(text: str) -> bool:
    return len(text) < 60 and bool(_SUMMARY.fullmatch(text))


def is_failed_number(text: str) -> bool:
    """A spreadsheet error or a censored value such as `<0.05`: no number, yet a sign of numbers."""
    return bool(_FAILED_NUMBER.fullmatch(text))


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split())
