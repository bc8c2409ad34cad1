"""Numbers as people write them. Each is read both ways, with a decimal point and with a comma."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.data.parsing.spellings import STATUS_LETTERS
from regstudio.data.parsing.units import CURRENCY, UNIT

FLOAT_DIGITS = 15
"""The number of decimal digits that a float always keeps."""
_LOOKALIKES = str.maketrans("−–‒‐‑－＋．’\u00a0\u202f\u2009", "------+.'   ")
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{CURRENCY})? ?(?P<open>\()?(?P<inner>{CURRENCY})?"
    r"(?P<late_sign>[-+]?)(?P<digits>[.,]?\d(?:[\d.,']| (?=\d))*)"
    r"(?:(?:[eE]|[dD](?=[-+])| ?[x×*] ?10\^)(?P<exponent>[-+]?\d+))?"
    rf"(?P<minus>-)?(?P<close>\))?(?P<space> ?)(?P<unit>{UNIT})?(?P<late_close>\))?[*#†‡]*"
    rf"(?P<status>(?<= ){STATUS_LETTERS}|[epr]|[(\[](?i:{STATUS_LETTERS})[)\]])?"
)
_INFINITY = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_UNGROUPED = {
    mark: re.compile(rf"[-+]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][-+]?\d+)?") for mark in ".,"
}
_GROUPED = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?P<group>[{other} '])\d{{3}}(?:(?P=group)\d{{3}})*{lakhs})"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other, lakhs in ((".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (",", ".", ""))
}
_DIGITS_AND_MARKS = re.compile(r"[\d.,]+")
_COULD_BE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Numeral(NamedTuple):
    """One cell's value under each decimal mark, NaN where it has none."""

    with_point: float
    with_comma: float
    unit: str = ""
    status: str = ""
    """The letters after the number that say how reliable it is, with any space before them."""

    @property
    def is_number(self) -> bool:
        """Whether the cell is a number under either decimal mark."""
        return not (isnan(self.with_point) and isnan(self.with_comma))

    @property
    def value(self) -> float:
        """The value under whichever mark gives one, or the lower of two."""
        return float(np.fmin(self.with_point, self.with_comma))


NO_NUMERAL = Numeral(nan, nan)


def other_mark(mark: str) -> str:
    """The decimal comma for the decimal point, and the point for the comma."""
    return "," if mark == "." else "."


def is_plain(text: str, mark: str) -> bool:
    """Whether a text is a number as a program writes it, with nothing around it."""
    return bool(_UNGROUPED[mark].fullmatch(text))


def is_long_integer(text: str) -> bool:
    """Whether a text is a whole number with more digits than a float is sure to keep."""
    return len(text) > FLOAT_DIGITS and text.removeprefix("-").isdecimal()


def unmistakable(text: str) -> str:
    """Write 1.234 as 1.2340, for a number whose point is known to be no thousands mark."""
    return text + "0" if "." in text and _COULD_BE_GROUPED.fullmatch(text) else text


def as_written(text: str) -> str:
    """Undo `unmistakable`, for showing a number."""
    return text[:-1] if text.endswith("0") and unmistakable(text[:-1]) == text else text


def parse_numeral(text: str) -> Numeral:
    """Read a cell under both decimal marks. It may have thousands marks, a currency or a unit."""
    if not _COULD_BE_GROUPED.fullmatch(text):
        if _UNGROUPED["."].fullmatch(text):
            value = float(text)
            return Numeral(value, nan if "." in text else value)
        if _UNGROUPED[","].fullmatch(text):
            return Numeral(nan, float(text.replace(",", ".")))
    if _DIGITS_AND_MARKS.fullmatch(text):
        return Numeral(_value("", text, "", "."), _value("", text, "", ","))
    if not text.isascii():
        text = text.translate(_LOOKALIKES)
    if match := _NUMERAL.fullmatch(text):
        return _decorated_numeral(match)
    if match := _INFINITY.fullmatch(text):
        return Numeral(float(f"{match[1]}inf"), float(f"{match[1]}inf"))
    return NO_NUMERAL


def _decorated_numeral(match: re.Match[str]) -> Numeral:
    """Read a number with signs, parentheses, a currency or a unit around its digits."""
    part = match.groupdict("")
    signs = part["sign"] + part["late_sign"] + part["minus"] + part["open"]
    unit = part["currency"] + part["inner"] + part["unit"]
    unbalanced = len(part["open"]) != len(part["close"] + part["late_close"])
    # 3A and 10M are more often a well and ten million than amperes and a molarity.
    label = len(part["unit"]) == 1 and part["unit"].isupper() and not part["space"]
    if len(signs) > 1 or unbalanced or label:
        return NO_NUMERAL
    sign = "" if signs in ("", "+") else "-"
    point, comma = (_value(sign, part["digits"], part["exponent"], mark) for mark in ".,")
    if unit in ("$", "£") and "," in part["digits"] and not isnan(point):
        comma = nan  # those who count in these write thousands with a comma
    return Numeral(point, comma, unit, part["status"] and part["space"] + part["status"])


def _value(sign: str, digits: str, exponent: str, mark: str) -> float:
    if not _UNGROUPED[mark].fullmatch(digits):
        if exponent or not _GROUPED[mark].fullmatch(digits):
            return nan
        digits = digits.replace(other_mark(mark), "").replace(" ", "").replace("'", "")
    return float(f"{sign}{digits.replace(',', '.')}e{exponent or 0}")


@dataclass(frozen=True)
class Numerals:
    """The distinct texts of a column, read with a decimal point and with a decimal comma."""

    by_mark: dict[str, Floats]
    unit: str
    flagged: Mask
    """Whether each text was read as a number with status letters."""

    @classmethod
    def parse(cls, texts: Iterable[str]) -> "Numerals":
        """Read texts as numbers.

        One in another unit than the column's is not read, as its scale is unknown.
        """
        parsed = list(map(parse_numeral, texts))
        if any(numeral.status for numeral in parsed):
            parsed = list(map(_with_unit_as_status, parsed))
        point, comma, units, statuses = zip(*parsed, strict=True) if parsed else ((),) * 4
        values = np.array([point, comma], dtype=np.float64)
        flagged = np.array(statuses, dtype=object) != ""
        if flagged.any() and not _are_status_letters(parsed):
            values[:, flagged] = nan
        unit = ""
        if any(units):
            found = np.flatnonzero(~np.isnan(np.fmin(*values)))
            unit = _usual_unit([units[index] for index in found.tolist()])
            # A bare 0 is 0 in any unit, but a bare 0.5 among percentages may be 50%.
            may_be_bare = (values[0] == 0) | (unit != "%")
            written = np.array(units)
            is_in_unit = (written == unit) | ((written == "") & may_be_bare)
            values[:, ~is_in_unit] = nan
        return cls({".": values[0], ",": values[1]}, unit, flagged & ~np.isnan(np.fmin(*values)))

    @property
    def readable(self) -> Mask:
        """Whether each text is a number under either decimal mark."""
        return ~(np.isnan(self.by_mark["."]) & np.isnan(self.by_mark[","]))

    @property
    def ambiguous(self) -> Mask:
        """Whether the two marks make different numbers of each text, as of 1,234."""
        point = self.by_mark["."]
        comma = self.by_mark[","]
        return (point < comma) | (point > comma)

    def as_thousands(self, mark: str) -> Mask:
        """Whether this decimal mark makes the larger of two possible numbers of each text."""
        return np.abs(self.by_mark[mark]) > np.abs(self.by_mark[other_mark(mark)])

    def needing(self, mark: str) -> Mask:
        """Whether each text is a number with this decimal mark only."""
        return self.readable & np.isnan(self.by_mark[other_mark(mark)])

    @property
    def evident_mark(self) -> str | None:
        """The decimal mark that more of the texts need, or None if no text needs one."""
        points = self.needing(".").sum()
        commas = self.needing(",").sum()
        if not points and not commas:
            return None
        return "." if points >= commas else ","


def _with_unit_as_status(numeral: Numeral) -> Numeral:
    """Beside other status letters, d and s are two more, and not days and seconds."""
    is_letter = numeral.unit in ("d", "s")
    return numeral._replace(unit="", status=f" {numeral.unit}") if is_letter else numeral


def _are_status_letters(numerals: Sequence[Numeral]) -> bool:
    """Whether the letters after a column's numbers mark them, and are no part of them.

    In 720p, 1080p and in 22 p, 4.7 u they are part. So some numbers must have none, or else all
    the same one, set apart.
    """
    statuses = {each.status for each in numerals if each.is_number and each.with_point != 0}
    return "" in statuses or (len(statuses) == 1 and not statuses.pop().isalpha())


def _usual_unit(units: Sequence[str]) -> str:
    counts = Counter(units)
    currencies = [unit for unit in counts if re.fullmatch(CURRENCY, unit)]
    if currencies:
        # Accountants put the sign on the first and last rows only.
        return max(currencies, key=counts.__getitem__)
    return max(counts, key=counts.__getitem__, default="")
