"""Standardized residuals against leverage, with the contours of Cook's distance."""

import numpy as np

from regstudio.charts.chart import Axis, Chart, Film, Label, Line, level_line, limits_of, still
from regstudio.charts.dots import Dots, captioned
from regstudio.charts.options import Choices
from regstudio.charts.quantile_plot import settled_residuals
from regstudio.fitting.inference.influence import cooks_distances

COOK_CONTOURS = (0.5, 1.0)
LABELED_ROWS = 3


def film(dots: Dots, chosen: Choices) -> Film:
    fit = dots.fit
    residuals, leverages = settled_residuals(fit), fit.leverages
    x, y = dots.of_fitted(leverages), dots.of_fitted(residuals)
    x_axis = Axis("Leverage", (0.0, 1.15 * float(leverages.max())))
    y_axis = Axis("Residual (SDs)", limits_of(y, -y, margin=0.12))
    grid = np.linspace(0, min(x_axis.limits[1], 1), 200)[1:]
    contours = [
        Line(grid, sign * np.sqrt(cook * fit.tangent.rank * (1 - grid) / grid), "path", dashed=True)
        for cook in COOK_CONTOURS
        for sign in (1, -1)
    ]
    worst = np.argsort(-cooks_distances(fit))[:LABELED_ROWS]
    places = np.column_stack(
        [leverages[worst] / x_axis.limits[1], residuals[worst] / y_axis.limits[1]]
    )
    apart = [
        n for k, n in enumerate(worst) if (np.abs(places[:k] - places[k]).max(axis=1) > 0.12).all()
    ]
    labels = [Label(leverages[n], residuals[n], str(fit.sample.rows[n] + 1)) for n in apart]
    layers = (level_line(x_axis), *contours, *dots.usual_grouping.points(x, y), *labels)
    caption = captioned("Dashed: Cook's distance 0.5 and 1", dots.caption)
    return still(Chart(x_axis, y_axis, layers, caption))
