"""Replicates that stand side by side under one name, and the table with a row for each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from regstudio.compute.quiet import quietly
from regstudio.data.names import unique_names
from regstudio.data.table import Column, Kind, Table, text_column
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed

GROUP = "group"
REPLICATE = "replicate"
VALUE = "value"
_UNNAMED = re.compile(r"col\d+")
_NUMBERED = re.compile(
    r"(?P<stem>.+?)[\s_.:#-]+(?P<word>rep(?:licate)?|[rny]|trial|run)?[\s_.#-]*\(?(?P<n>\d+)\)?",
    re.IGNORECASE,
)


def group_names(names: Sequence[str]) -> list[str]:
    """Return the name under which each of some neighboring columns stands.

    A column goes with the one before it if it had no name, or had the same name. So do those of a
    run that is numbered from 1, as Drug 1 and Drug 2 are, unless that is the only run.
    """
    groups: list[str] = []
    for name in names:
        is_more = groups and (_UNNAMED.fullmatch(name) or name in _next_names(groups))
        groups.append(groups[-1] if is_more else name)
    if groups != list(names):
        return groups
    groups = []
    for stem, run in groupby(names, _stem):
        members = list(run)
        numbers = [int(match["n"]) for name in members if (match := _NUMBERED.fullmatch(name))]
        is_counted = len(members) > 1 and numbers == list(range(1, len(members) + 1))
        groups += [stem] * len(members) if is_counted else members
    return groups if len(_repeated(groups)) > 1 else list(names)


def _next_names(groups: list[str]) -> tuple[str, str]:
    """Return what our readers and pandas would call one more column with the last group's name."""
    count = groups.count(groups[-1])
    return f"{groups[-1]}_{count + 1}", f"{groups[-1]}.{count}"


def with_replicates_as_rows(table: Table) -> Table:
    """Make a row of each replicate, with its `group`. The columns before the first group repeat."""
    groups = _groups_of(table)
    if not groups:
        raise InputError(
            "It has no replicates side by side. Those follow a first column such as the dose, "
            "under one name or under names such as Drug 1 and Drug 2."
        )
    if _begins_with_their_numbers(table, groups):
        table = table.take(np.arange(1, len(table)))
        groups = _groups_of(table)
    parts = [column for members in groups.values() for column in members]
    if len(units := {part.unit for part in parts if part.unit}) > 1:
        raise InputError(f"Its replicates are in different units: {listed(sorted(units))}.")
    rest = Table(tuple(column for column in table.columns if column not in parts))
    rest = rest.take(np.tile(np.arange(len(table)), len(parts)))
    sizes = [len(members) for members in groups.values()]
    codes = np.repeat(np.arange(len(groups), dtype=np.float64), sizes)
    replicates = np.concatenate([np.arange(1.0, size + 1) for size in sizes])
    group, replicate, value = unique_names([*rest.by_name, GROUP, REPLICATE, VALUE])[-3:]
    return Table(
        (
            *rest.columns,
            text_column(group, np.repeat(codes, len(table)), list(groups)),
            Column(replicate, np.repeat(replicates, len(table))),
            replace(end_to_end(value, parts), unit=next(iter(units), "")),
        )
    )


def end_to_end(name: str, parts: Sequence[Column]) -> Column:
    """Put columns of numbers of one length one under another."""
    unreadable = {
        place * len(part.values) + row: text
        for place, part in enumerate(parts)
        for row, text in part.unreadable.items()
    }
    unit = parts[0].unit if len({part.unit for part in parts}) == 1 else ""
    values = np.concatenate([part.values for part in parts])
    return Column(name, values, unit=unit, unreadable=unreadable)


def replicate_notes(table: Table) -> list[Note]:
    """Offer to read replicates as rows, if a table seems to have them side by side."""
    groups = _groups_of(table)
    if not (groups and _are_alike(groups)):
        return []
    message = (
        f"The replicates of {listed(list(groups))} seem to stand side by side. "
        "To get a row for each, use --replicates (in Python, replicates=True)."
    )
    return [Note("replicates", message, Remedy("Make a row of each", {"replicates": True}))]


def has_plain_replicates(table: Table) -> bool:
    """Say whether columns can only be replicates. Sensor 1 and Sensor 2 may be something else."""
    groups = _groups_of(table)
    if len(groups) < 2 or not _are_alike(groups):
        return False
    return all(
        members[1:] and (members[0].name == name or _says_replicate(members[0].name))
        for name, members in groups.items()
    )


def _begins_with_their_numbers(table: Table, groups: dict[str, list[Column]]) -> bool:
    """Say whether the first row only counts the replicates under each name, and has no X."""
    firsts = ([column.values[:1].sum() for column in members] for members in groups.values())
    are_counts = all(first == list(range(1, len(first) + 1)) for first in firsts)
    return are_counts and bool(table.columns[0].missing[0])


def _stem(name: str) -> str:
    match = _NUMBERED.fullmatch(name)
    return match["stem"] if match else name


def _says_replicate(name: str) -> bool:
    match = _NUMBERED.fullmatch(name)
    return bool(match and match["word"])


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, run in groupby(names) if len(list(run)) > 1]


def _groups_of(table: Table) -> dict[str, list[Column]]:
    """Return the columns of numbers by their group, from the first that has replicates on."""
    names = group_names(list(table.by_name))
    repeated = _repeated(names)
    if not repeated or names[0] == repeated[0]:
        return {}
    groups: dict[str, list[Column]] = {}
    for name, column in list(zip(names, table.columns, strict=True))[names.index(repeated[0]) :]:
        if column.kind is Kind.NUMBER:
            groups.setdefault(name, []).append(column)
        elif name in repeated:
            return {}
    return groups


@quietly
def _are_alike(groups: dict[str, list[Column]]) -> bool:
    """Say whether replicates agree better than a mean does with its SD, or an X with its Y."""
    firsts = [members[0].values for members in groups.values() for _ in members[1:]]
    others = [column.values for members in groups.values() for column in members[1:]]
    pairs = np.array([np.concatenate(firsts), np.concatenate(others)])
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.shape[1] < 2:
        return False
    spreads = pairs.std(axis=1)
    shift = abs(np.mean(pairs[0] - pairs[1]))
    return bool(shift < spreads.min() and spreads.max() < 2 * spreads.min())
