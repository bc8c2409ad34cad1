"""Text from the clipboard as cells. A spreadsheet writes it with the system's decimal mark.

12.500 is twelve and a half under a decimal point, and twelve thousand five hundred under a comma.
The other numbers of a paste decide which it is, and if they do not, the system's mark does.
"""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from regstudio.data.escaping import unescaped
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.numbers import Numerals, other_mark, parse_numeral
from regstudio.data.parsing.spellings import tidy
from regstudio.data.table import Kind, Table
from regstudio.feedback.errors import InputError

_THREE_DIGITS = re.compile(r"(?<=\d)([.,])(\d{3})(?!\d)")
"""A mark that may be a decimal mark or a thousands mark, and the digits after it."""


@dataclass(frozen=True)
class PastedBlock:
    """Cells to type into a table, in which no number can be read in two ways."""

    texts: list[list[str]]
    remark: str = ""
    """What to tell the user, if a mark was taken for a thousands mark."""


def pasted_block(text: str, table: Table, row: int, column: int, local_mark: str) -> PastedBlock:
    """Split tab-separated text into the cells that it gives from one corner in a table."""
    try:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter="\t")
        lines = [[*map(unescaped, line or [""])] for line in reader]
    except csv.Error as error:
        raise InputError(f"The clipboard's text cannot be split into cells: {error}.") from None
    if _begins_with_names(lines, table, row, column):
        del lines[0]
    if not _needs_a_mark(text, local_mark):
        return PastedBlock(lines)

    places = _number_places(lines, table, column)
    texts = list(dict.fromkeys(line[place] for line, place in places))
    numerals = _numerals(texts)
    ambiguous = [one for numeral, one in zip(numerals.ambiguous, texts, strict=True) if numeral]
    if not ambiguous:
        return PastedBlock(lines)
    if numerals.needing(".").any() and numerals.needing(",").any():
        raise InputError(
            f"The pasted numbers have both decimal points and decimal commas, so {ambiguous[0]} "
            "can be read in two ways. Paste numbers with one kind of mark at a time."
        )
    mark = numerals.evident_mark or local_mark
    plain = {one: _unmistakable(one, mark) for one in ambiguous}
    for line, place in places:
        line[place] = plain.get(line[place], line[place])
    grouped = next((one for one in ambiguous if mark not in one), None)
    if grouped is None:
        return PastedBlock(lines)
    name = "point" if mark == "." else "comma"
    return PastedBlock(lines, f"Pasted {grouped} as {plain[grouped]}, under a decimal {name}.")


def options_for_paste(text: str, local_mark: str) -> ReadOptions:
    """Return the options for reading pasted text as a new table.

    They give the system's decimal mark if a number can be read in two ways and none speaks against
    it. Lines without tabs may be a CSV file's, which do not follow the system.
    """
    has_cells = "\t" in text or "," not in _THREE_DIGITS.sub("", text)
    if has_cells and _needs_a_mark(text, local_mark):
        numerals = _numerals(set(re.split(r"[\t\r\n]", text)))
        if numerals.ambiguous.any() and not numerals.needing(other_mark(local_mark)).any():
            return ReadOptions(decimal=local_mark)
    return ReadOptions()


def _needs_a_mark(text: str, local_mark: str) -> bool:
    """Return whether the reading of a text may depend on the system's mark. It is a quick test."""
    return "," in (local_mark + text) and bool(_THREE_DIGITS.search(text))


def _begins_with_names(lines: list[list[str]], table: Table, row: int, column: int) -> bool:
    """Return whether the first line holds names, as it does in a copy of whole columns."""
    if len(lines) < 2:
        return False
    names = lines[0]
    targets = table.columns[column : column + len(names)]
    if names == [one.name for one in targets if one.name not in one.levels]:
        return True
    fills_columns = row == 0 and len(lines) == len(table) + 1
    return fills_columns and all(name in table.by_name for name in names)


def _number_places(
    lines: list[list[str]], table: Table, column: int
) -> list[tuple[list[str], int]]:
    """Return the line, and the place in it, of each cell that goes to a column of numbers."""
    places = []
    for place in range(max(map(len, lines))):
        reaching = [line for line in lines if place < len(line)]
        target = table.columns[column + place] if column + place < len(table.columns) else None
        if target is None or target.missing.all():
            kind = Draft.of("", [line[place] for line in reaching]).kind
        else:
            kind = target.kind
        if kind is Kind.NUMBER:
            places += [(line, place) for line in reaching]
    return places


def _numerals(texts: Iterable[str]) -> Numerals:
    """Read texts as numbers, each by itself, since they come from columns with different units."""
    parsed = np.array([parse_numeral(tidy(text))[:2] for text in texts], float).reshape(-1, 2)
    return Numerals({".": parsed[:, 0], ",": parsed[:, 1]}, "", np.zeros(len(parsed), bool))


def _unmistakable(text: str, mark: str) -> str:
    """Write 12.500 as 12.5000 if its mark is the decimal mark, and otherwise as 12500."""
    return _THREE_DIGITS.sub(r"\g<0>0" if mark in text else r"\2", text)
