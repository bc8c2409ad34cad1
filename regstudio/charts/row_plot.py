"""The log-likelihood of each row, which shows the rows that a model finds surprising."""

from regstudio.charts.chart import Axis, Chart, Film, Points, limits_of
from regstudio.charts.dots import ROW_ORDER, Dots
from regstudio.charts.live import Live
from regstudio.charts.options import COLUMN, Choices, Option, column_values


def options(dots: Dots) -> list[Option]:
    against = {ROW_ORDER: "row order", **column_values(dots.fit.sample.table.by_name)}
    first = max(dots.fit.sample.model.columns, key=lambda name: len(dots.levels(name)))
    return [Option("x", "against", COLUMN + first, against, prominent=True)]


def film(dots: Dots, chosen: Choices) -> Film:
    (x, x_axis), prediction, grouping = (
        dots.along(chosen["x"]),
        dots.prediction,
        dots.usual_grouping,
    )
    y_axis = Axis("Log-likelihood", limits_of(prediction.at_minimum, margin=0.15))

    def frame(position: float) -> Chart:
        points = grouping.points(x, prediction.at(position))
        return Chart(x_axis, y_axis, tuple(points), dots.caption, grouping.legend)

    return Live(frame, lambda theta: [Points(x, prediction.given(theta), "path", size=0.7)])
