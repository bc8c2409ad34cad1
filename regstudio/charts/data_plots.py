"""Plots of a table's columns alone, which take the place of a fit's while there is none."""

from collections.abc import Iterator, Sequence

import numpy as np

from regstudio.charts.chart import Axis, Chart, Points, bars, limits_of
from regstudio.charts.density_source import MAX_POINTS, marks
from regstudio.charts.placing import MAX_CATEGORIES, category_limits, jittered
from regstudio.compute.arrays import Floats, Indices, Mask, scattered
from regstudio.data.table import Column, Kind

MAX_BINS = 30


def data_charts(columns: Sequence[Column], excluded: Mask) -> Iterator[Chart]:
    """Yield the first column against each other one and against the row, then their histograms.

    Only some rows of a large table are drawn, so the time does not grow with it.
    """
    count = len(excluded)
    if not (columns and count):
        return
    rows = scattered(count, MAX_POINTS)
    thinning = f"{len(rows):,} of {count:,} rows drawn" if len(rows) < count else ""
    response, *predictors = columns
    y, y_axis = _placed(response, rows)
    is_out = excluded[rows]

    def scatter(x: Floats, x_axis: Axis) -> Chart:
        included = marks(x[~is_out], y[~is_out], "data", rows[~is_out], len(rows))
        hollow = Points(x[is_out], y[is_out], "guide", rows[is_out], True, included.size)
        return Chart(x_axis, y_axis, (included, hollow), thinning=thinning)

    for predictor in predictors:
        yield scatter(*_placed(predictor, rows))
    numbers = (rows + 1).astype(np.float64)
    yield scatter(numbers, Axis("Row", limits_of(numbers)))
    for column in columns:
        yield _histogram(column, rows[~is_out], thinning)


def _placed(column: Column, rows: Indices) -> tuple[Floats, Axis]:
    """Return the places of some rows along a column, and its axis. Categories are jittered."""
    values = column.values[rows]
    if column.kind is not Kind.TEXT:
        return values, Axis(column.label, limits_of(values), kind=column.kind)
    levels = column.levels[:MAX_CATEGORIES]
    axis = Axis(column.name, category_limits(max(len(levels), 1)), categories=levels)
    return jittered(values, rows), axis


def _histogram(column: Column, rows: Indices, thinning: str) -> Chart:
    places, axis = _placed(column, rows)
    if axis.categories:
        edges = np.arange(-0.5, len(axis.categories), dtype=np.float64)
    else:
        bins = int(np.clip(np.sqrt(len(rows)), 5, MAX_BINS))
        edges = np.linspace(*axis.limits, bins + 1)
    counts = np.histogram(places[np.isfinite(places)], edges)[0].astype(np.float64)
    y_axis = Axis("Rows", (0, 1.1 * max(counts.max(), 1)))
    return Chart(axis, y_axis, tuple(bars(edges, counts, "data", 0.22, 0.6)), thinning=thinning)
