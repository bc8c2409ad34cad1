"""What to read, how to read it, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regstudio.data.cell_range import CellRange
from regstudio.data.table import Table, number_text
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.option_help import option_help
from regstudio.feedback.wording import listed

SEPARATOR_WORDS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";"}
"""The separators that may be given by name."""
DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
HOURS_MINUTES = "h:mm"
MINUTES_SECONDS = "m:ss"
TIME_FORMATS = (HOURS_MINUTES, MINUTES_SECONDS)
NO_POINTING = {
    "table": None,
    "cells": None,
    "header_line": None,
    "units_line": None,
    "transpose": False,
}
"""The options that say where a table and its header are, unset. Plates take none of them."""
NAMES_SHOWN = 3
"""The number of its names by which a listed table is described."""


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of the reader's guesses. None leaves a guess to the reader. Lines count from 1."""

    sheet: str | int | None = field(
        default=None, metadata=option_help("a workbook's sheet, by name or by number from 1")
    )
    table: int | None = field(
        default=None,
        metadata=option_help(
            "one of the tables that a note lists; or, by its NAME, one of a project's tables", "N"
        ),
    )
    """Here it is always a number from 1. The command line takes a name for itself."""
    cells: str | None = field(
        default=None,
        metadata=option_help("the cells of the table, such as B5:D20, B5:D or 5:20", "RANGE"),
    )
    """A range takes the place of `table`."""
    transpose: bool = field(default=False, metadata=option_help("make each row a column"))
    """With it, `header_line` and `units_line` count the file's columns."""
    plates: bool = field(
        default=False, metadata=option_help("read a plate's grids, as a row for each well")
    )
    replicates: bool = field(
        default=False, metadata=option_help("make rows of replicates side by side")
    )
    rollover: bool | None = field(
        default=None, metadata=option_help("let times count on past midnight")
    )

    encoding: str | None = field(default=None, metadata=option_help("such as utf-8 or shift_jis"))
    separator: str | None = field(
        default=None, metadata=option_help("one character, or tab or space")
    )
    decimal: str | None = field(default=None, metadata=option_help("a point or a comma", "MARK"))
    header_line: int | None = field(
        default=None, metadata=option_help("the line with the names; 0 for none", "N")
    )
    units_line: int | None = field(
        default=None, metadata=option_help("the line with the units; 0 for none", "N")
    )
    missing: tuple[str, ...] = field(
        default=(), metadata=option_help("also means missing; may be repeated", "TEXT")
    )
    date_order: str | None = field(default=None, metadata=option_help("dmy, mdy or ymd", "ORDER"))
    time_format: str | None = field(
        default=None, metadata=option_help("what 0:30 means: h:mm or m:ss", "FORMAT")
    )

    file_numbers: tuple[str, ...] = ()
    """The keys of the numbers that become columns, from each file's name or its first lines."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", _spellings(self.missing))
        object.__setattr__(self, "file_numbers", _keys(self.file_numbers))
        if not isinstance(self.sheet, str):
            _check_count("The sheet must be a name or a number from 1", self.sheet, least=1)
        _check_count("The header line must be a line number, or 0 for none", self.header_line, 0)
        _check_count("The units line must be a line number, or 0 for none", self.units_line, 0)
        _check_count("The table must be a number from 1", self.table, least=1)
        if self.units_line and self.units_line == self.header_line:
            raise InputError(f"Line {self.units_line} cannot hold both the names and the units.")
        if self.cells is not None:
            CellRange.parse(self.cells)
        for name in ("transpose", "plates", "replicates"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {value!r}.")
        if self.plates and any(getattr(self, name) for name in NO_POINTING):
            raise InputError(
                "A plate's grids are found by their letters and numbers, so no table, cells, names "
                "or units can be chosen, and it cannot be transposed."
            )
        if self.plates and self.replicates:
            raise InputError("A plate has a row for each well, so it has no replicates to stack.")
        if not isinstance(self.rollover, bool | None):
            raise InputError(f"rollover must be True or False, not {self.rollover!r}.")
        _check_choice("decimal mark", self.decimal, DECIMAL_MARKS)
        _check_choice("date order", self.date_order, DATE_ORDERS)
        _check_choice("time format", self.time_format, TIME_FORMATS)
        _check_encoding(self.encoding)
        _check_separator(self.separator)

    @property
    def separator_character(self) -> str | None:
        """The separator as a character, even if it was given by name."""
        return self.separator and SEPARATOR_WORDS.get(self.separator, self.separator)


@dataclass(frozen=True)
class Pasted:
    """Text from the clipboard."""

    text: str


Source = Path | Pasted
"""Where a table comes from: a file, or pasted text."""


@dataclass(frozen=True)
class FileNumber:
    """A number that each of several files has, in its name or on a line above its table."""

    key: str
    """Where it stands, as `ReadOptions.file_numbers` says it."""
    name: str
    unit: str
    place: str
    """Where it stands, in words."""
    values: tuple[float, ...]
    is_plain: bool = False
    """Whether it has a unit and only one reading, so that it can be taken unasked."""

    def shown(self, value: float) -> str:
        """Write one of its values with the unit."""
        return f"{number_text(value)} {self.unit}".strip()

    def __str__(self) -> str:
        first = ", ".join(map(number_text, self.values[:NAMES_SHOWN]))
        more = "…" if self.values[NAMES_SHOWN:] else ""
        return f"{self.name}: {first}{more} {self.unit}".strip()


@dataclass(frozen=True)
class Reading:
    """A table, with what was skipped or reinterpreted on the way to it."""

    table: Table
    notes: tuple[Note, ...]
    guessed: ReadOptions
    """The options that were used, whether given or guessed. None where one played no part."""
    cells: CellRange | None = None
    """Where the rows of data stand in the first source, if it is text or a workbook."""
    header_lines: tuple[int, ...] = ()
    """The lines there that gave the names and the units."""
    preamble: tuple[str, ...] = ()
    """The text of the lines there that stand above the table."""
    file_numbers: tuple[FileNumber, ...] = ()
    """The numbers that were taken from the files, and then those that could be."""


@dataclass(frozen=True)
class FoundTable:
    """One of the tables in a file or a sheet."""

    cells: CellRange
    """Where it stands, with its header."""
    names: tuple[str, ...]
    header_line: int
    """The line on which its header begins, or 0 if it has none."""
    first_line: int
    """The line on which its data begin."""

    def __str__(self) -> str:
        names = [name for name in self.names if name]
        shown = ", ".join([*names[:NAMES_SHOWN], "…"] if names[NAMES_SHOWN:] else names)
        return f"{self.cells} ({shown})" if shown else str(self.cells)


@dataclass(frozen=True)
class Contents:
    """What a source holds, for the user to choose from."""

    rows: Sequence[Sequence[str]] = ()
    """The cells of the first lines, in the rows and columns by which a range counts."""
    is_whole: bool = True
    """Whether those lines are all that there are."""
    tables: Sequence[FoundTable] = ()
    sheets: tuple[str, ...] = ()


def _spellings(missing: object) -> tuple[str, ...]:
    if missing is None:
        return ()
    spellings = missing if isinstance(missing, list | tuple | set | frozenset) else [missing]
    if not all(isinstance(spelling, str | int | float) for spelling in spellings):
        raise InputError(f"The spellings of a missing cell must be texts, not {missing!r}.")
    return tuple(str(spelling).strip() for spelling in spellings)


def _keys(keys: object) -> tuple[str, ...]:
    if not (isinstance(keys, list | tuple) and all(isinstance(key, str) for key in keys)):
        raise InputError(f"file_numbers must be a list of texts, not {keys!r}.")
    return tuple(dict.fromkeys(keys))


def _check_count(rule: str, value: object, least: int) -> None:
    if value is not None and (type(value) is not int or value < least):
        raise InputError(f"{rule}, not {value!r}.")


def _check_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        allowed = listed([repr(choice) for choice in choices], "or")
        raise InputError(f"The {what} must be {allowed}, not {value!r}.")


def _check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"There is no text encoding named {encoding!r}. Examples are utf-8, cp1250 and gbk."
        ) from None


def _check_separator(separator: object) -> None:
    if separator is None:
        return
    if isinstance(separator, str):
        character = SEPARATOR_WORDS.get(separator, separator)
        if len(character) == 1 and not character.isalnum() and character not in '"\r\n\0':
            return
    words = listed(list(SEPARATOR_WORDS), "or")
    raise InputError(f"The separator must be one punctuation mark, {words}, not {separator!r}.")
