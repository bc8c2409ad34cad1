"""Turns a response of two classes into 0 and 1."""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.order import distinct
from regstudio.data.scope import column_of
from regstudio.data.table import Column, Kind
from regstudio.expressions.evaluate import Scope, evaluate
from regstudio.expressions.tree import Number, Operation, String
from regstudio.expressions.values import Labels
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.wording import listed, named_rows, suggestion
from regstudio.models.factors import Quantity


def binary(
    response: Quantity, scope: Scope, rows: Indices, event: str | None
) -> tuple[Quantity, tuple[str, str]]:
    """Return the response as 0 or 1, and the two classes in that order: the event is the second."""
    column = column_of(response.label, evaluate(response.node, scope))
    if column.timescale:
        raise InputError(f"{column.name} holds {column.kind}s, but two classes are needed.")
    if column.has_missing:
        undefined = rows[column.missing[rows]]
        if undefined.size:
            where = named_rows(undefined, undefined.size)
            raise InputError(f"{column.name} is undefined in {where}.")
    values = _two_values(column, rows)
    if event is not None and _place_of(event, column, values) == 0:
        values = values[::-1]
    other, chosen = map(column.show, values)
    wanted = String(chosen) if column.kind is Kind.TEXT else Number(float(values[1]))
    return Quantity(response.shown, Operation("==", (response.node, wanted))), (other, chosen)


def check_is_not_binary(response: Quantity, scope: Scope) -> None:
    """Refuse a text response of two classes, and offer a logistic model instead."""
    labels = response.example(scope)
    if isinstance(labels, Labels) and len(labels.levels) == 2:
        raise MendableError(
            f"{response.label} holds text ({listed(labels.levels)}), but numbers are needed. "
            "For two classes, use the family binomial.",
            Remedy("Fit a logistic model", {"family": "binomial"}),
        )


def _two_values(column: Column, rows: Indices) -> Floats:
    """Return the two distinct values of a column in the rows used. Refuse any other number."""
    values = distinct(lambda part: column.values[rows[part]], len(rows))
    if len(values) == 1:
        raise InputError(
            f"{column.name} is {column.show(values[0])} in every row used, from row {rows[0] + 1} "
            "on, but two classes are needed."
        )
    if len(values) > 2:
        _, firsts, counts = np.unique(column.values[rows], return_index=True, return_counts=True)
        commonest = np.lexsort((firsts, -counts))
        classes = listed([column.show(v) for v in values[commonest[:6]]], total=len(values))
        third = commonest[2]
        raise InputError(
            f"{column.name} must have two classes, but it has {len(values):,}: {classes}. "
            f"The third, {column.show(values[third])}, is in row {rows[firsts[third]] + 1}. "
            "Correct or exclude such rows, or make the response a condition. "
            "For k events out of n trials, write cbind(k, n - k)."
        )
    return values


def _place_of(event: str, column: Column, values: Floats) -> int:
    """Return which of the two values the user's `event` names. An exact match of case wins."""
    labels = [column.show(value) for value in values]
    if column.kind is Kind.NUMBER:
        event = {"true": "1", "false": "0"}.get(event.casefold(), event.removesuffix(".0"))
    for spelled in (str, str.casefold):
        wanted = spelled(event.strip())
        spellings = [spelled(label) for label in labels]
        if wanted in spellings:
            return spellings.index(wanted)
    hint = suggestion(event, labels, "classes")
    raise InputError(f"No row used has {event} for {column.name}. {hint}")
