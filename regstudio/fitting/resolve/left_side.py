"""Reads the left side of a model, which may be made of several columns."""

from functools import reduce

import numpy as np

from regstudio.compute.arrays import Indices
from regstudio.data.table import Column
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Node, label_of, names
from regstudio.models.distributions.distribution import Details
from regstudio.models.factors import Quantity
from regstudio.models.left_sides.registry import left_side_of
from regstudio.models.statement import Statement


def needed_columns(statement: Statement, columns: list[Column], others: list[str]) -> list[Column]:
    """Return the columns in which a row must have a value, of all that a request uses.

    `others` names those of the weights and the groups. A left side that may have empty cells
    counts as one column, which is empty where all of its own are.
    """
    form, arguments = left_side_of(statement.response)
    if form:
        optional = form.optional_columns(arguments) - {*statement.predictors, *others}
        columns = [column for column in columns if column.name not in optional]
    if not (form and form.may_be_empty):
        return columns
    left = names(statement.response)
    either = reduce(np.fmax, [column.values for column in columns if column.name in left])
    optional = set(left) - {*statement.predictors, *others}
    needed = [column for column in columns if column.name not in optional]
    return [Column(label_of(statement.response), either), *needed]


def weights_of_left_side(statement: Statement) -> list[Node]:
    """Return the expression for the weights if the left side settles them, or else nothing."""
    form, arguments = left_side_of(statement.response)
    weight = form.weight(arguments) if form else None
    return [weight] if weight else []


def read_left_side(statement: Statement, scope: Scope, rows: Indices) -> tuple[Quantity, Details]:
    """Return the response, and what else the left side says of some rows."""
    form, arguments = left_side_of(statement.response)
    if form is None:
        return Quantity.learned(statement.response, scope), {}
    value = Quantity.learned(form.value(arguments), scope)
    return Quantity(form.shown(arguments), value.node), form.details(arguments, scope, rows)
