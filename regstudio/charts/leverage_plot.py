"""Standardized residuals against leverage, with the contours of Cook's distance."""

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Label,
    Line,
    level_line,
    limits_of,
    still,
)
from regstudio.charts.coordinates import fixed
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import Choices
from regstudio.charts.plot_data import PlotData
from regstudio.charts.quantile_plot import final_residuals
from regstudio.compute.passes import filled
from regstudio.fitting.inference.influence import cooks_given

COOK_CONTOURS = (0.5, 1.0)
LABELED_ROWS = 3
"""The number of rows, those of greatest Cook's distance, that may get a label."""


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Plot the final standardized residuals against leverage, and label influential rows."""
    fit = plot_data.fit
    leverages = fit.leverages
    residuals = filled(final_residuals(fit), len(leverages), fit.linearization.width)
    x = plot_data.of_fitted(leverages.__getitem__)
    y = plot_data.of_fitted(residuals.__getitem__)
    x_axis = Axis("Leverage", (0.0, 1.15 * float(leverages.max())))
    y_axis = Axis("Residual (SDs)", limits_of(y, -y, margin=0.12))
    grid = np.linspace(0, min(x_axis.limits[1], 1), 200)[1:]
    contours = [
        Line(
            grid,
            sign * np.sqrt(cook * fit.linearization.rank * (1 - grid) / grid),
            "path",
            dashed=True,
        )
        for cook in COOK_CONTOURS
        for sign in (1, -1)
    ]
    worst = np.argsort(-cooks_given(fit, residuals, leverages))[:LABELED_ROWS]
    places = np.column_stack(
        [leverages[worst] / x_axis.limits[1], residuals[worst] / y_axis.limits[1]]
    )
    labels = []
    for rank, index in enumerate(worst):
        # A label is left out where it would overlap that of a more influential row.
        distances = np.abs(places[:rank] - places[rank]).max(axis=1)
        if (distances > 0.12).all():
            row_number = str(fit.frame.rows[index] + 1)
            labels.append(Label(leverages[index], residuals[index], row_number))
    layers = (level_line(x_axis), *contours, *plot_data.usual_grouping.points(x, y), *labels)
    chart = Chart(
        x_axis, y_axis, layers, "Dashed: Cook's distance 0.5 and 1", (), plot_data.caption
    )
    density_sources = plot_data.usual_grouping.density_sources(
        fixed(leverages.__getitem__), fixed(residuals.__getitem__), False
    )
    return InteractiveChart(still(chart), density_sources=density_sources)
