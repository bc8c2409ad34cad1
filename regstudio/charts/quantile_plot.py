"""The normal Q-Q plot of the standardized residuals."""

import numpy as np
from scipy import special

from regstudio.charts.chart import Axis, Chart, ChartAnimation, Line, limits_of, still
from regstudio.charts.density_source import Values
from regstudio.charts.options import Choices
from regstudio.charts.plot_data import PlotData
from regstudio.charts.survival_plots import residual_quantile_animation
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import summed
from regstudio.compute.products import root_weighted
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.influence import standardized


def final_residuals(fit: Fit) -> Values:
    """Return a converged fit's standardized residuals by block, or raise `InputError`."""
    if not fit.converged:
        raise InputError("This plot needs a fit that has converged.")
    if (fit.linearization.is_perfect and not fit.frame.known_sigmas) or not fit.residual_df:
        raise InputError("The fit passes through every row, so there are no residuals to judge.")

    def of(block: slice) -> Floats:
        errors = root_weighted(fit.residuals[block], fit.weights[block])
        return standardized(fit, errors, fit.leverages_at(block))

    return of


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Plot the final standardized residuals against the normal quantiles of their ranks."""
    if not plot_data.fit.family.has_residuals:
        return residual_quantile_animation(plot_data, chosen)
    residuals = final_residuals(plot_data.fit)
    y = plot_data.of_fitted(residuals)
    ranks, count = _ranks(y, residuals, plot_data.fit)
    offset = 3 / 8 if count <= 10 else 1 / 2  # as R's qqnorm
    # Adding 0 * y keeps the excluded rows NaN.
    x = special.ndtri((ranks - offset) / (count + 1 - 2 * offset)) + 0 * y
    x_axis = Axis("Normal quantile", limits_of(x))
    y_axis = Axis("Residual (SDs)", limits_of(x, y))
    diagonal = Line(np.array(x_axis.limits), np.array(x_axis.limits), "guide", 1.5)
    layers = (diagonal, *plot_data.usual_grouping.points(x, y))
    return still(Chart(x_axis, y_axis, layers, thinning=plot_data.caption))


def _ranks(drawn: Floats, values: Values, fit: Fit) -> tuple[Floats, int]:
    """Return the ranks of the drawn values among all values, from 1, and the number of all.

    Tied values are spread over their ranks.
    """
    order = np.argsort(drawn)
    rising = drawn[order]

    def of(block: slice) -> tuple[Indices, Indices, int]:
        own = np.sort(values(block))
        return (
            own.searchsorted(rising),
            own.searchsorted(rising, "right"),
            int(np.isfinite(own).sum()),
        )

    below, through, count = summed(of, len(fit.frame), fit.linearization.width)
    first = rising.searchsorted(rising)
    last = rising.searchsorted(rising, "right")
    ranks = np.empty(len(drawn))
    ranks[order] = (
        below + 0.5 + (through - below) * (np.arange(len(drawn)) - first + 0.5) / (last - first)
    )
    return ranks, count
