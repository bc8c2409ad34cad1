"""Turns rows of a mean, an SD and n into the n measurements that each stands for.

Under Gaussian noise, a fit depends on a row's measurements only through their mean and SD. So any n
values that have those give the estimates, the errors, the likelihood and the tests of the raw ones,
and the rest of the package needs no formulas of its own for summaries. These stand-ins are never
drawn or listed, and no note is about a single one.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.order import even_shares
from regstudio.data.table import Table
from regstudio.expressions.evaluate import Scope
from regstudio.expressions.tree import Node, Number, names, rewrite, text_of
from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import LARGEST, ModelFrame
from regstudio.fitting.resolve.values import checked_values, refuse_rows
from regstudio.models.factors import Quantity
from regstudio.models.left_sides.registry import left_side_of
from regstudio.models.left_sides.tallies import REPLICATES
from regstudio.models.statement import Statement

MAX_MEASUREMENTS = 2_000_000


def counting_measurements(statement: Statement, table: Table, scope: Scope, rows: Indices) -> Scope:
    """Return the scope in which a mean, or a spline's knots, are those of the raw measurements."""
    form, arguments = left_side_of(statement.response)
    if form is not REPLICATES:
        return scope
    counts = np.ones(scope.length, np.intp)
    counts[rows] = _counts(Quantity.learned(arguments[2], scope), table, scope, rows)
    return replace(scope, counts=counts)


def with_measurements(frame: ModelFrame, scope: Scope) -> ModelFrame:
    """Return the frame of `replicates(mean, sd, n)` with each row n times, as stand-in values."""
    _, sd, count = left_side_of(frame.statement.response).arguments
    _check_weights(frame, sd, count)
    counts = _counts(Quantity.learned(count, scope), frame.table, scope, frame.rows)
    sds = _sds(frame, Quantity.learned(sd, scope), scope, counts)
    places = np.repeat(np.arange(len(frame)), counts)
    repeated = frame.take(places)
    return replace(repeated, y=repeated.y + sds[places] * _scores(places, counts))


def _scores(places: Indices, counts: Indices) -> Floats:
    """Return Gaussian scores in no order, with a mean of 0 and an SD of 1 in each row."""
    numbers = np.arange(len(places)) - (np.cumsum(counts) - counts)[places]
    scores = special.ndtri(even_shares(numbers))
    scores -= (np.bincount(places, scores) / counts)[places]
    sds = np.sqrt(np.bincount(places, scores**2) / np.maximum(counts - 1, 1))
    return np.asarray(scores / np.where(counts > 1, sds, 1.0)[places])


def _counts(count: Quantity, table: Table, scope: Scope, rows: Indices) -> Indices:
    values = checked_values(count, table, scope, rows)
    bad = np.flatnonzero((values < 1) | (values != np.rint(values)))
    if bad.size:
        found = f"it is {values[bad[0]]:g}"
        refuse_rows(rows[bad], f"n must be a whole number from 1, but {found}")
    if values.sum() > MAX_MEASUREMENTS:
        raise InputError(
            f"The rows stand for {values.sum():,.0f} measurements; the limit is "
            f"{MAX_MEASUREMENTS:,}. With so many, fit the means with sigma = SD/sqrt(n)."
        )
    return values.astype(np.intp)


def _sds(frame: ModelFrame, sd: Quantity, scope: Scope, counts: Indices) -> Floats:
    values = np.where(counts > 1, sd.numbers(scope)[frame.rows], 0.0)
    bad = np.flatnonzero(~((values >= 0) & (values <= LARGEST)))
    if bad.size:
        value = "empty" if np.isnan(values[bad[0]]) else f"{values[bad[0]]:g}"
        found = f"{sd.label} is {value}"
        refuse_rows(frame.rows[bad], f"Two or more values have an SD of 0 or more, but {found}")
    return values


def _check_weights(frame: ModelFrame, sd: Node, count: Node) -> None:
    """Refuse weights that are those of the means, which would count each row's n twice."""
    if frame.weighting is None:
        return
    quantity = frame.weighting.quantity
    rest = rewrite(quantity.shown, lambda part: Number(1.0) if part == sd else part)
    if set(names(rest)) & set(names(sd, count)) - set(names(frame.response.shown)):
        raise InputError(
            f"Each row already counts n times, so a weight or a sigma is that of one measurement, "
            f"such as 1/({text_of(sd)})^2. {quantity.label} is that of a mean."
        )
