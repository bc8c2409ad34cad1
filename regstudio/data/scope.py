"""The bridge by which an expression sees the columns of a table."""

from collections.abc import Iterable, Mapping

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import filled
from regstudio.data.table import Column, Kind, Table, text_column
from regstudio.data.timescale import Timescale
from regstudio.expressions.advice import FOR_NAMES
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.tokens import normalized, quote_name
from regstudio.expressions.tree import Name, Node, Number, names, rewrite
from regstudio.expressions.values import Labels, Moments, Value
from regstudio.feedback.errors import InputError


def resolve(node: Node, table: Table) -> Node:
    """Spell each name in a tree as the table does. An unknown name raises an error at its place."""

    def respell(part: Node) -> Node:
        if not isinstance(part, Name):
            return part
        if part.name in CONSTANTS and part.name not in table.by_name:
            return Number(CONSTANTS[part.name], place=part.place)
        try:
            return Name(table.find(part.name).name, place=part.place)
        except InputError as error:
            raise part.place.error(FOR_NAMES.get(part.name, str(error))) from None

    return rewrite(node, respell)


def parse_over(text: str, table: Table) -> Node:
    """Parse an expression of a table's columns. A column's name alone needs no backticks."""
    name = normalized(text).strip()
    return resolve(parse(quote_name(name) if name in table.by_name else text), table)


def with_ingredients(table: Table, wanted: Iterable[str]) -> set[str]:
    """Return the names of some columns, and of all those that they are computed from."""
    found = set()
    for name in wanted:
        found.add(name)
        if formula := table.by_name[name].formula:
            found |= with_ingredients(table, names(parse_over(formula, table)))
    return found


def scope_of(
    table: Table, included: Mask | None = None, timescales: Mapping[str, Timescale] | None = None
) -> Scope:
    """Make the scope in which names stand for a table's columns.

    `included` marks the rows that aggregates count. `timescales` makes new dates count from the
    same origin as those that were fitted.
    """

    known: dict[str, Value] = {}  # `functools.cache` is slow to set up, and each fit would pay

    def lookup(name: str) -> Value:
        if name not in known:
            known[name] = value_of(name)
        return known[name]

    def value_of(name: str) -> Value:
        column = table.by_name[name]
        if column.kind is Kind.TEXT:
            return Labels(column.values, column.levels)
        timescale = (timescales or {}).get(name) or column.timescale
        if timescale is None:
            return column.values
        return Moments(column.values, _counted(column, timescale), timescale.dated)

    return Scope(lookup, len(table), included)


def column_of(name: str, value: Value) -> Column:
    """Make a column from the value of an expression."""
    if isinstance(value, Labels):
        return text_column(name, value.codes, value.levels)
    if isinstance(value, Moments):
        return Column(name, value.seconds, Kind.DATE if value.dated else Kind.TIME)
    return Column(name, np.ascontiguousarray(value))


def counts_of(column: Column) -> Floats:
    """The numbers that a model sees in a column of numbers, dates or times."""
    return _counted(column, column.timescale) if column.timescale else column.values


def counts_at(column: Column, rows: Indices) -> Floats:
    """The `counts_of` some rows, without the cost of converting all the others."""
    values = column.values[rows]
    return column.timescale.count(values) if column.timescale else values


def _counted(column: Column, timescale: Timescale) -> Floats:
    return filled(lambda rows: timescale.count(column.values[rows]), len(column.values))
