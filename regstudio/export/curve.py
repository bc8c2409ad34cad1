"""The fitted curve and its bands as cells, along the X axis of the fit plot."""

from collections.abc import Iterator, Sequence

import numpy as np

from regstudio.charts.curves import Curves
from regstudio.charts.options import COLUMN, ON, Choices, resolve_choices
from regstudio.charts.plot_data import PlotData
from regstudio.charts.registry import PLOTS
from regstudio.data.table import Table
from regstudio.export.cells import cell_of
from regstudio.export.fitted_expression import FittedExpression
from regstudio.export.source import ExportSource
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors, predict
from regstudio.fitting.sampling import MOST_GROUPS
from regstudio.fitting.summary import Summary

DENSITY_POINTS = 400
"""The number of points at which a fitted distribution is tabulated."""

Line = Sequence[str | float]


def curve_cells(source: ExportSource) -> Iterator[Line]:
    """Yield a header, and the fitted curve with its bands at each point of a grid.

    Each line has every predictor, so that it says where the others were held.
    """
    summary = source.summary
    if summary.spec.is_density:
        yield from _density_cells(summary)
        return
    if not summary.fit.sample.model.predictors:
        raise InputError("This model has no predictor for a curve to run along.")
    for number, fit in enumerate(summary.fits):
        within = fit.sample.within
        group_heading = [within.groups.label] if within else []
        group_cell = [within.label] if within else []
        grids = _grids(fit, dict(source.plots).get("fit", {}))
        for part, table in enumerate(grids):
            results = predict(fit, table).columns()
            if number == part == 0:
                yield [*group_heading, *table.by_name, *results]
            for row, values in enumerate(zip(*results.values(), strict=True)):
                given = (cell_of(column, row) for column in table.columns)
                yield [*group_cell, *given, *values]


def _grids(fit: Fit, wanted: Choices) -> list[Table]:
    """Return the predictors' values along each curve of the fit plot, a table for each curve."""
    plot_data = PlotData.drawable(fit)
    chosen = resolve_choices(PLOTS["fit"].options(plot_data), wanted)
    first = (continuous_predictors(fit) or fit.sample.model.predictors)[0]
    name = chosen["x"].removeprefix(COLUMN) if chosen["x"].startswith(COLUMN) else first
    _, axis = plot_data.along(COLUMN + name, chosen["log_x"] == ON)
    return Curves(plot_data, name, axis, plot_data.grouping(name, MOST_GROUPS)).tables


def _density_cells(summary: Summary) -> Iterator[Line]:
    expression = FittedExpression(summary)
    if (distribution := expression.sample.distribution) is None:
        raise InputError("A typed likelihood has no curve.")
    y = (summary.whole or expression.sample).y
    x = np.linspace(y.min(), y.max(), DENSITY_POINTS)
    if distribution.support.discrete:
        x = np.unique(x.round())
    group_heading = [summary.by.label] if summary.by else []
    yield [*group_heading, expression.sample.response.label, "density", "cdf"]
    for level in expression.levels:
        theta = np.array([*expression.values_in(level).values()])
        with np.errstate(all="ignore"):
            columns = x, distribution.densities(x, theta)[0], distribution.cdf(x, *theta)
        group_cell = [level] if summary.by else []
        for line in zip(*columns, strict=True):
            yield [*group_cell, *line]
