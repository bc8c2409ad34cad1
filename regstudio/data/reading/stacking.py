"""Several tables as one, matched by column name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regstudio.data.cells import converted
from regstudio.data.limits import check_shape
from regstudio.data.names import unique_names
from regstudio.data.table import Column, Kind, Table, text_column
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed


def stacked(tables: Sequence[Table], labels: Sequence[str]) -> tuple[Table, list[Note]]:
    """The tables one under another, with a last column that says where each row came from."""
    names = list(dict.fromkeys(name for table in tables for name in table.by_name))
    lengths = [len(table) for table in tables]
    check_shape(sum(lengths), len(names))
    columns = [_joined([_part(table, name) for table in tables], labels) for name in names]
    origins = np.repeat(np.arange(len(tables), dtype=np.float64), lengths)
    origin = text_column(unique_names([*names, "file"])[-1], origins, labels)
    notes = []
    for table, label in zip(tables, labels, strict=True):
        absent = [name for name in names if name not in table.by_name]
        if absent:
            message = f"{label} has no {listed(absent, 'or')}; those cells are missing."
            notes.append(Note("columns-differ", message))
    return Table((*columns, origin)), notes


def _part(table: Table, name: str) -> Column:
    return table.by_name.get(name) or Column(name, np.full(len(table), np.nan))


def _joined(parts: Sequence[Column], labels: Sequence[str]) -> Column:
    unit = _common_unit(parts, labels)
    kinds = {part.kind for part in parts if not part.missing.all()} or {Kind.NUMBER}
    kind = kinds.pop() if len(kinds) == 1 else Kind.TEXT
    values = []
    levels: list[str] = []
    unreadable: dict[int, str] = {}
    offset = 0
    for original in parts:
        part = converted(original, kind)
        values.append(part.values + len(levels))
        levels += part.levels
        unreadable |= {offset + row: text for row, text in part.unreadable.items()}
        offset += len(part.values)
    name = parts[0].name
    joined = np.concatenate(values)
    column = text_column(name, joined, levels) if kind is Kind.TEXT else Column(name, joined, kind)
    return replace(column, unit=unit, unreadable=unreadable)


def _common_unit(parts: Sequence[Column], labels: Sequence[str]) -> str:
    units = {part.unit: label for part, label in zip(parts, labels, strict=True) if part.unit}
    if len(units) > 1:
        uses = listed([f"{unit} in {label}" for unit, label in units.items()])
        raise InputError(f"The files cannot be stacked: the unit of {parts[0].name} is {uses}.")
    return next(iter(units), "")
