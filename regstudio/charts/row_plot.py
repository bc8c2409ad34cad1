"""The log-likelihood of each row, which shows the rows that a model finds surprising."""

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import Axis, Chart, ChartAnimation, Points, limits_of
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import COLUMN, Choices, Option, column_values
from regstudio.charts.plot_data import ROW_ORDER, PlotData


def options(plot_data: PlotData) -> list[Option]:
    """Return the choice of X axis, by default the model's column with most distinct values."""
    against = {ROW_ORDER: "row order", **column_values(plot_data.fit.frame.table.by_name)}
    drawn = {
        n: plot_data.fit.frame.table.by_name[n].values[plot_data.rows]
        for n in plot_data.fit.frame.statement.columns
    }
    first = max(drawn, key=lambda name: len(np.unique(drawn[name])))
    return [Option("x", "against", COLUMN + first, against, prominent=True)]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate each row's log-likelihood against the chosen column or the row order."""
    place, x_axis = plot_data.along(chosen["x"])
    x = place(plot_data.rows)
    prediction = plot_data.prediction
    grouping = plot_data.by_class if plot_data.fit.frame.classes else plot_data.usual_grouping
    heights = prediction.at_minimum[~plot_data.is_far(prediction.at_minimum)]
    y_axis = Axis("Log-likelihood", limits_of(heights, margin=0.15))

    def chart_at(position: float) -> Chart:
        points = grouping.points(x, prediction.at(position))
        return Chart(x_axis, y_axis, tuple(points), "", grouping.legend, plot_data.caption)

    density_sources = grouping.density_sources(
        coordinates.placed(plot_data.fit, place), coordinates.scores(plot_data.fit), True
    )
    return InteractiveChart(
        chart_at,
        lambda theta: [Points(x, prediction.given(theta), "path", size=0.7)],
        density_sources=density_sources,
    )
