"""Standardized residuals against leverage, with the contours of Cook's distance."""

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    Film,
    Label,
    Line,
    level_line,
    limits_of,
    still,
)
from regstudio.charts.coordinates import fixed
from regstudio.charts.dots import Dots
from regstudio.charts.live import Live
from regstudio.charts.options import Choices
from regstudio.charts.quantile_plot import settled_residuals
from regstudio.compute.passes import filled
from regstudio.fitting.inference.influence import cooks_given

COOK_CONTOURS = (0.5, 1.0)
LABELED_ROWS = 3


def film(dots: Dots, chosen: Choices) -> Film:
    fit = dots.fit
    leverages = fit.leverages
    residuals = filled(settled_residuals(fit), len(leverages), fit.tangent.width)
    x, y = dots.of_fitted(leverages.__getitem__), dots.of_fitted(residuals.__getitem__)
    x_axis = Axis("Leverage", (0.0, 1.15 * float(leverages.max())))
    y_axis = Axis("Residual (SDs)", limits_of(y, -y, margin=0.12))
    grid = np.linspace(0, min(x_axis.limits[1], 1), 200)[1:]
    contours = [
        Line(grid, sign * np.sqrt(cook * fit.tangent.rank * (1 - grid) / grid), "path", dashed=True)
        for cook in COOK_CONTOURS
        for sign in (1, -1)
    ]
    worst = np.argsort(-cooks_given(fit, residuals, leverages))[:LABELED_ROWS]
    places = np.column_stack(
        [leverages[worst] / x_axis.limits[1], residuals[worst] / y_axis.limits[1]]
    )
    apart = [
        n for k, n in enumerate(worst) if (np.abs(places[:k] - places[k]).max(axis=1) > 0.12).all()
    ]
    labels = [Label(leverages[n], residuals[n], str(fit.sample.rows[n] + 1)) for n in apart]
    layers = (level_line(x_axis), *contours, *dots.usual_grouping.points(x, y), *labels)
    chart = Chart(x_axis, y_axis, layers, "Dashed: Cook's distance 0.5 and 1", (), dots.caption)
    crowds = dots.usual_grouping.crowds(
        fixed(leverages.__getitem__), fixed(residuals.__getitem__), False
    )
    return Live(still(chart), crowds=crowds)
