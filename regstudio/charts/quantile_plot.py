"""The normal Q-Q plot of the standardized residuals."""

import numpy as np
from scipy import special

from regstudio.charts.chart import Axis, Chart, Film, Line, limits_of, still
from regstudio.charts.dots import Dots
from regstudio.charts.options import Choices
from regstudio.data.table import Floats
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.influence import standardized_residuals


def settled_residuals(fit: Fit) -> Floats:
    if not fit.converged:
        raise InputError("This plot needs a fit that has converged.")
    residuals = standardized_residuals(fit)
    if not np.isfinite(residuals).any():
        raise InputError("The fit passes through every row, so there are no residuals to judge.")
    return residuals


def film(dots: Dots, chosen: Choices) -> Film:
    residuals = settled_residuals(dots.fit)
    count = int(np.isfinite(residuals).sum())
    ranks = np.empty(len(residuals))
    ranks[np.argsort(residuals)] = np.arange(1, len(residuals) + 1)
    offset = 3 / 8 if count <= 10 else 1 / 2  # as R's qqnorm
    expected = special.ndtri((ranks - offset) / (count + 1 - 2 * offset))
    x, y = dots.of_fitted(expected), dots.of_fitted(residuals)
    x_axis = Axis("Normal quantile", limits_of(x))
    y_axis = Axis("Residual (SDs)", limits_of(x, y))
    diagonal = Line(np.array(x_axis.limits), np.array(x_axis.limits), "guide", 1.5)
    return still(Chart(x_axis, y_axis, (diagonal, *dots.usual_grouping.points(x, y)), dots.caption))
