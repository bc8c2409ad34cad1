"""Places rows along an axis: by their order, by a column's categories or by its numbers."""

from collections.abc import Callable

import numpy as np

from regstudio.charts.chart import Axis, limits_of
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import blocks, mapped
from regstudio.data.table import Column

MAX_CATEGORIES = 10_000
"""The most categories that an axis names."""
JITTER_WIDTH = 0.3
"""The width over which the rows of a category are spread. Categories stand 1 apart."""

Placer = Callable[[Indices], Floats]
"""A function from row numbers of the table to places along an axis."""


def along_rows(spanned: Indices, log: bool) -> tuple[Placer, Axis]:
    """Place rows by their numbers from 1, on an axis that spans some of them."""
    return _numbered, Axis("Row", limits_of(_numbered(spanned), log=log), log)


def along_categories(column: Column, levels: Floats) -> tuple[Placer, Axis]:
    """Place rows by their category, with jitter. `levels` are the sorted stored values."""

    def place(rows: Indices) -> Floats:
        values = column.values[rows]
        places = np.where(np.isfinite(values), np.searchsorted(levels, values), np.nan)
        return jittered(places, rows)

    labels = tuple(map(column.show, levels[:MAX_CATEGORIES]))
    return place, Axis(column.name, category_limits(len(levels)), categories=labels)


def category_limits(count: int) -> tuple[float, float]:
    """Return the limits of an axis on which so many categories stand at 0, 1, 2 and so on."""
    return -0.6, count - 0.4


def along_numbers(column: Column, spanned: Floats, log: bool) -> tuple[Placer, Axis]:
    """Place rows by their values, on an axis that spans some values.

    A log axis puts a control at 0 one decade below the least positive value.
    """
    has_control = log and (spanned == 0).any() and (spanned > 0).any() and not (spanned < 0).any()
    zero_at = float(spanned[spanned > 0].min()) / 10 if has_control else 0.0
    control = np.array([zero_at] if zero_at else [])
    limits = limits_of(spanned, control, log=log)
    return column.values.__getitem__, Axis(column.label, limits, log, column.kind, zero_at=zero_at)


def extreme_values(column: Column, rows: Indices) -> list[Floats]:
    """Return the least value, the least above 0 and the greatest, for each block of some rows."""

    def of(block: slice) -> Floats:
        values = column.values[rows[block]]
        least_positive = values.min(initial=np.inf, where=values > 0)
        return np.array([np.fmin.reduce(values), least_positive, np.fmax.reduce(values)])

    return mapped(of, blocks(len(rows)))


def jitter(rows: Indices) -> Floats:
    """Return an offset from −0.5 to 0.5 for each row, always the same for that row."""
    # Multiples of the golden ratio spread evenly modulo 1.
    return np.asarray(rows * 0.6180339887 % 1 - 0.5)


def jittered(places: Floats, rows: Indices) -> Floats:
    """Spread some rows about the places of their categories."""
    return np.asarray(places + JITTER_WIDTH * jitter(rows))


def _numbered(rows: Indices) -> Floats:
    return (rows + 1).astype(np.float64)
