"""Several tables as one, matched by column name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regstudio.data.cells import converted
from regstudio.data.limits import check_shape
from regstudio.data.names import unique_names
from regstudio.data.table import Column, Kind, Table, text_column
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import MOST_LISTED, listed


def stacked(tables: Sequence[Table], labels: Sequence[str]) -> tuple[Table, list[Note]]:
    """The tables one under another, with a last column that says where each row came from."""
    names = list(dict.fromkeys(name for table in tables for name in table.by_name))
    lengths = [len(table) for table in tables]
    check_shape(sum(lengths), len(names))
    columns = [_joined([_part(table, name) for table in tables], labels) for name in names]
    origins = np.repeat(np.arange(len(tables), dtype=np.float64), lengths)
    origin = text_column(unique_names([*names, "file"])[-1], origins, labels)
    return Table((*columns, origin)), _absence_notes(tables, labels, names)


def merged_notes(notes: Sequence[Sequence[Note]], labels: Sequence[str]) -> list[Note]:
    """Make one note of the notes that several files have alike, with the first as the example."""
    alike: dict[tuple[str, str], list[tuple[str, Note]]] = defaultdict(list)
    for label, of_file in zip(labels, notes, strict=True):
        for note in of_file:
            alike[note.code, _subject(note)].append((label, note))
    merged = []
    for (label, note), *others in alike.values():
        message = f"{label}: {note.message}"
        if files := list(dict.fromkeys(other for other, _ in others if other != label)):
            message += f" Likewise in {listed(files)}."
        # A remedy applies to all the files, so it must be the same for all that have the note.
        is_shared = all(other.remedy == note.remedy for _, other in others)
        if note.remedy and "cells" in note.remedy.options:
            is_shared &= len(others) + 1 == len(labels)  # a range would cut the other files short
        merged.append(Note(note.code, message, note.remedy if is_shared else None))
        merged += [
            replace(other, message=f"{label}: {other.message}")
            for other_label, other in others
            if other_label == label
        ]
    return merged


def _subject(note: Note) -> str:
    """How a note begins, without the numbers and quotations that differ from file to file."""
    if note.code == "other-sheets":
        return ""
    opening = re.split(r': |[("]', note.message)[0]
    return re.sub(r"\d[\d,:]*|s\b", "", opening)


def _absence_notes(
    tables: Sequence[Table], labels: Sequence[str], names: Sequence[str]
) -> list[Note]:
    """One note on the columns that some files lack."""
    lacking = defaultdict(list)
    for table, label in zip(tables, labels, strict=True):
        if absent := tuple(name for name in names if name not in table.by_name):
            lacking[absent].append(label)
    if not lacking:
        return []
    parts = [
        f"{listed(files)} {'has' if len(files) == 1 else 'have'} no {listed(absent, 'or')}"
        for absent, files in lacking.items()
    ]
    if len(parts) > MOST_LISTED:
        parts[MOST_LISTED:] = ["more files lack others"]
    return [Note("columns-differ", f"{'; '.join(parts)}. Those cells are missing.")]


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
