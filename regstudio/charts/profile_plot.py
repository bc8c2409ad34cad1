"""How the fit worsens as one parameter leaves its estimate, with the rest refitted."""

import numpy as np

from regstudio.charts.chart import Axis, Chart, ChartAnimation, Line, level_line, limits_of, still
from regstudio.charts.options import Choices, Option
from regstudio.charts.plot_data import PlotData
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError
from regstudio.fitting.inference.intervals import profile_of, strides
from regstudio.fitting.inference.parameters import can_test, std_errors

POINTS_PER_SIDE = 14


def options(plot_data: PlotData) -> list[Option]:
    names, kept = plot_data.fit.problem.names, plot_data.fit.tangent.kept
    default = names[kept[-1]] if kept.size else names[0]
    return [Option("x", "of", default, dict(zip(names, names, strict=True)), prominent=True)]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    fit, index = plot_data.fit, plot_data.fit.problem.names.index(chosen["x"])
    error, estimate = float(std_errors(fit)[index]), float(fit.path[-1, index])
    if not fit.uncertainty or not can_test(fit) or not error > 0:
        raise InputError(f"A profile needs a converged fit that determines {chosen['x']}.")
    height, critical = profile_of(fit, index), fit.uncertainty.critical
    sides = []
    for side in (-1, 1):
        walked = [
            value for value, _ in strides(fit, index, height, side * error / 2, 1.2 * critical)
        ]
        end = np.clip(
            walked[-1] if walked else estimate, estimate - 30 * error, estimate + 30 * error
        )
        sides.append(np.linspace(estimate, end, POINTS_PER_SIDE))
    x = np.concatenate([sides[0][::-1], sides[1]])
    x_axis = Axis(chosen["x"], limits_of(x))
    y_axis = Axis("Distance from the best fit", (-0.04 * critical, 1.4 * critical))
    layers = (
        level_line(x_axis, critical),
        Line(x, np.abs(x - estimate) / error, "guide", dashed=True),
        Line(x, np.array([*map(height, x)]), width=2),
    )
    caption = f"Level line: the {percent(fit.spec.level)} cutoff · dashed: what Wald assumes"
    return still(Chart(x_axis, y_axis, layers, caption))
