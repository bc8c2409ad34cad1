"""Takes the response's cells such as `<0.05` as limits, and checks the limits of any response."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.data.cells import cell_texts, parsed
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.limits import limits_in, numeral_after_sign
from regstudio.data.remarks import cell_notes
from regstudio.data.scope import scope_of
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tree import Name, names
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed, named_rows, why_it_is_text
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.left_side import read_left_side
from regstudio.fitting.resolve.rows import exclusion_of
from regstudio.models.distributions.distribution import Details
from regstudio.models.factors import Quantity
from regstudio.models.statement import Statement
from regstudio.models.terms import Formula

PROBES = 17
"""At how many of a column's values a transform of it must keep, or reverse, their order."""
HOW = "To use them as limits, use --censored (in Python, censored=True)."
USE_LIMITS = Remedy("Use them as limits", {"censored": True})


def with_limits_filled(
    table: Table, statement: Statement, spec: FitSpec, others: Collection[str] = ()
) -> Table:
    """Give the limits of the response their values, if they are to be used. They keep their text.

    `others` names the columns of the weights and the groups.
    """
    if not spec.censored:
        return table
    own = names(statement.response)
    table = Table(tuple(_filled(one) if one.name in own else one for one in table.columns))
    for name in own:
        if name in (*statement.predictors, *others) and limits_in(table.by_name[name]):
            raise InputError(f"{name} has limits, which cannot serve as predictors or weights.")
    return table


def notes_on_cells(columns: list[Column], statement: Statement, spec: FitSpec) -> Iterator[Note]:
    """Yield the notes on cells. That on a response's limits offers to use them."""
    own = names(statement.response)
    count = 0
    for column in columns:
        is_response = statement.response == Name(column.name)
        if is_response and _is_text_with_limits(column) and spec.allows(censored=True):
            message = f"{column.name} holds limits, such as <0.05, so it is text. {HOW}"
            raise MendableError(message, USE_LIMITS)
        yield from _notes_on_words(column, statement)
        limits = limits_in(column) if column.name in own else {}
        count += len(limits)
        if spec.censored:
            rest = {row: text for row, text in column.unreadable.items() if row not in limits}
            yield from cell_notes([replace(column, unreadable=rest)])
        elif limits and spec.allows(censored=True):
            for note in cell_notes([column]):
                message = f"{note.message} Leaving limits out biases the fit. {HOW}"
                yield Note(note.code, message, USE_LIMITS)
        else:
            yield from cell_notes([column])
    if spec.censored and not count:
        message = f"No cell of {listed(own, 'or')} is a limit such as <0.05, so every row is exact."
        if any(column.has_missing for column in columns if column.name in own):
            message += (
                " Its empty cells may have been limits: a computed column loses them, and so does "
                "regstudio.read(). Fit the column itself, or the file."
            )
        yield Note("unused-option", message)


def limits_of_cells(response: Quantity, table: Table, rows: Indices) -> Details:
    """Return the limits of some rows of a filled table, on the scale of the response."""
    y = response.numbers(scope_of(table))
    sides = np.zeros(len(table))
    is_used = np.zeros(len(table), bool)
    is_used[rows] = True
    for name in names(response.node):
        limits = {row: one for row, one in limits_in(table.by_name[name]).items() if is_used[row]}
        if not limits:
            continue
        marked = np.array(list(limits))
        if sides[marked].any():
            raise InputError(f"{response.label} is made of two limits in one row, so it has none.")
        directions = _directions(response, table, name, marked, rows)
        sides[marked] = directions * [limit.side for limit in limits.values()]
    low = np.where(sides < 0, -np.inf, y)
    high = np.where(sides > 0, np.inf, y)
    return {"low": low[rows], "high": high[rows]}


def limits_at(frame: ModelFrame, spec: FitSpec, table: Table, rows: Indices) -> Details:
    """Return the limits of rows that were not fitted, in a table whose limits are filled."""
    if spec.censored:
        return limits_of_cells(frame.response, table, rows)
    return read_left_side(frame.statement, frame.scope_for(table), rows)[1]


def check_limits(frame: ModelFrame, ends: tuple[float, float]) -> None:
    """Refuse limits that are undefined or in the wrong order, or that all face one way."""
    low, high = frame.limits
    label = frame.response.label
    for is_bad, fault in (
        (np.isnan(low) | np.isnan(high), "is undefined"),
        (low > high, "has its low end above its high end"),
    ):
        if (bad := frame.rows[is_bad]).size:
            message = f"{label} {fault} in {named_rows(bad, bad.size)}."
            raise InputError(message) if is_bad.all() else MendableError(message, exclusion_of(bad))
    for is_open, side, way in (
        (high >= ends[1], "above", "higher"),
        (low <= ends[0], "below", "lower"),
    ):
        if is_open.all() and (low < high).all():
            raise InputError(
                f"Every row is censored: {label} is known only to lie {side} a limit. "
                f"A {way} fit is always better, so no estimate exists."
            )


def _is_text_with_limits(column: Column) -> bool:
    """Say whether a column has limits, and too few plain numbers to have been read as numbers."""
    return any(map(numeral_after_sign, column.levels))


def _notes_on_words(column: Column, statement: Statement) -> Iterator[Note]:
    """Say so if a few words make a category of a term that was not asked to be one."""
    terms = statement.terms if isinstance(statement, Formula) else ()
    is_a_plain_term = any(Name(column.name) in term for term in terms)
    if is_a_plain_term and (cause := why_it_is_text(column.name, column.levels)):
        message = f"{cause} So it is fitted as a category, with no slope."
        yield Note("level-or-missing", message, columns=(column.name,))


def _filled(column: Column) -> Column:
    if _is_text_with_limits(column):
        as_numbers = parsed(Draft.of(column.name, cell_texts(column)), Kind.NUMBER)
        column = replace(as_numbers, unit=column.unit or as_numbers.unit)
    limits = limits_in(column)
    if not limits:
        return column
    values = column.values.copy()
    values[list(limits)] = [limit.value for limit in limits.values()]
    return replace(column, values=values)


@quietly
def _directions(
    response: Quantity, table: Table, name: str, marked: Indices, rows: Indices
) -> Floats:
    """Return 1 for each marked row where the response rises with a column, and −1 where it falls.

    It must do one or the other over the column's values, and a little beyond them.
    """
    values = table.by_name[name].values[rows]
    probes = np.unique(np.nanquantile(values, np.linspace(0, 1, PROBES), method="nearest"))
    room = np.abs(probes[[0, -1]]) / 8 + (probes[[0, -1]] == 0) * 1e-3
    some = Table(tuple(table.by_name[one].take(marked) for one in names(response.node)))
    heights = []
    for probe in (probes[0] - room[0], *probes, probes[-1] + room[1]):
        moved = Column(name, np.full(len(marked), probe))
        columns = tuple(moved if one.name == name else one for one in some.columns)
        heights.append(response.numbers(scope_of(Table(columns))))
    steps = np.diff(heights, axis=0)
    rises = (steps > 0).any(axis=0)
    falls = (steps < 0).any(axis=0)
    if ((rises & falls) | (steps == 0).any(axis=0)).any():
        raise InputError(
            f"{response.label} neither rises nor falls steadily with {name}, so a limit of {name} "
            "is no limit of it."
        )
    return np.where(falls, -1.0, 1.0)
