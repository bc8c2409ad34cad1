"""The log-likelihood of each row, which shows the rows that a model finds surprising."""

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import Axis, Chart, Film, Points, limits_of
from regstudio.charts.dots import ROW_ORDER, Dots
from regstudio.charts.live import Live
from regstudio.charts.options import COLUMN, Choices, Option, column_values


def options(dots: Dots) -> list[Option]:
    against = {ROW_ORDER: "row order", **column_values(dots.fit.sample.table.by_name)}
    drawn = {
        n: dots.fit.sample.table.by_name[n].values[dots.rows] for n in dots.fit.sample.model.columns
    }
    first = max(drawn, key=lambda name: len(np.unique(drawn[name])))
    return [Option("x", "against", COLUMN + first, against, prominent=True)]


def film(dots: Dots, chosen: Choices) -> Film:
    place, x_axis = dots.along(chosen["x"])
    x, prediction, grouping = place(dots.rows), dots.prediction, dots.usual_grouping
    y_axis = Axis("Log-likelihood", limits_of(prediction.at_minimum, margin=0.15))

    def frame(position: float) -> Chart:
        points = grouping.points(x, prediction.at(position))
        return Chart(x_axis, y_axis, tuple(points), "", grouping.legend, dots.caption)

    crowds = grouping.crowds(
        coordinates.placed(dots.fit, place), coordinates.scores(dots.fit), True
    )
    return Live(
        frame, lambda theta: [Points(x, prediction.given(theta), "path", size=0.7)], crowds=crowds
    )
