"""The loss surface in three dimensions, projected here so that no renderer needs OpenGL."""

import math
from functools import partial

import numpy as np

from regstudio.charts.chart import Axis, Chart, ChartAnimation, Label, Layer, Line, Mesh, captioned
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.loss_contours import chosen_surface, framing, heights_over, surface_options
from regstudio.charts.options import Choices, Option
from regstudio.charts.plot_data import PlotData
from regstudio.charts.surface_plot import path_layers
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import following
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress

GRID_POINTS = 41
HEIGHT = 1.25
"""Of the walls, over a floor that runs from −1 to 1."""
AZIMUTH, ELEVATION = 0.55, 0.6
VIEW = Axis("", (-1.75, 1.75), hidden=True), Axis("", (-1.5, 1.5), hidden=True)


def options(plot_data: PlotData) -> list[Option]:
    return surface_options(plot_data.fit)


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    from scipy.ndimage import map_coordinates  # it is slow to import

    if "y" not in chosen:
        raise InputError("A model with one parameter has a loss curve: see Loss surface.")
    fit, surface = plot_data.fit, chosen_surface(plot_data.fit, chosen)
    axes = framing(surface, [fit])
    box = axes[0].limits, axes[1].limits
    *_, rise = heights_over(surface, box, GRID_POINTS, Progress())
    grid = np.array([*np.meshgrid(*[np.linspace(-1, 1, GRID_POINTS)] * 2), HEIGHT * rise**2])
    low, high = np.array(box).T[..., None]
    shares = np.clip(np.nan_to_num((surface.place_of(fit.path) - low) / (high - low)), 0, 1)
    on_top = map_coordinates(grid[2], shares[::-1] * (GRID_POINTS - 1), order=1, mode="nearest")
    path = np.array([*(2 * shares - 1), on_top])
    caption = captioned(fit.problem.loss_name, surface.remark, "drag to turn")

    def rotated(across: float, up: float) -> ChartAnimation:
        angles = AZIMUTH + 4 * across, min(max(ELEVATION - 2 * up, 0.05), 1.5)
        project = partial(_projected, *angles)
        x, y, _ = project(path)
        figure_content = (*_floor(axes, project), _mesh(project(grid), rise))
        return lambda position: Chart(
            *VIEW, (*figure_content, *path_layers(fit, x, y, position)), caption
        )

    return InteractiveChart(rotated(0, 0), rotated=rotated)


def _projected(azimuth: float, elevation: float, points: Floats) -> Floats:
    """Across the view, up it, and away from the viewer."""
    x, y, z = points[0], points[1], points[2] - HEIGHT / 2
    across = x * math.cos(azimuth) - y * math.sin(azimuth)
    back = x * math.sin(azimuth) + y * math.cos(azimuth)
    return np.array([across, back * math.sin(elevation) + z * math.cos(elevation), back])


def _mesh(grid: Floats, rise: Floats) -> Mesh:
    def faces(values: Floats) -> Floats:
        corners = (values[:-1, :-1], values[:-1, 1:], values[1:, 1:], values[1:, :-1])
        return np.stack(corners, axis=-1).reshape(-1, 4)

    x, y, depth = map(faces, grid)
    heights = faces(rise)
    order = np.argsort(-depth.mean(axis=1))
    order = order[heights[order].min(axis=1) < 1]  # the walls are cut off, and not flattened
    return Mesh(x[order], y[order], 0.9 * np.sqrt(heights[order].mean(axis=1)))


def _floor(axes: list[Axis], project: "partial[Floats]") -> list[Layer]:
    """Each axis is named along whichever of its two edges is nearer."""
    outline = project(np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1], [0] * 5], np.float64))
    layers: list[Layer] = [Line(outline[0], outline[1], "guide")]
    for number, axis in enumerate(axes):
        edges = [np.array([[-0.8, 0, 0.8], [side] * 3, [0] * 3]) for side in (-1.12, 1.12)]
        edges = [project(edge[[1, 0, 2]] if number else edge) for edge in edges]
        x, y, _ = min(edges, key=lambda edge: edge[2, 1])
        low, high = axis.limits
        first, last = (following(low + share * (high - low), high - low) for share in (0.1, 0.9))
        layers += [
            Label(x[n], y[n] - 0.06, text, strong=n == 1, leftward=bool(x[1] < 0))
            for n, text in enumerate((first, axis.label, last))
        ]
    return layers
