"""The loss surface in three dimensions, projected here so that no renderer needs OpenGL."""

import math
from functools import partial

import numpy as np

from regstudio.charts.chart import Axis, Chart, ChartAnimation, Label, Layer, Line, Mesh, captioned
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.loss_contours import chosen_surface, framing, heights_over, surface_options
from regstudio.charts.options import Choices, Option
from regstudio.charts.paths import PlacedPath
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import following
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress

GRID_POINTS = 41
HEIGHT = 1.25
"""The height of the surface's highest part, over a base that runs from −1 to 1."""
AZIMUTH = 0.55
"""The angle by which the surface is turned at first, in radians."""
ELEVATION = 0.6
"""The angle from which the surface is seen at first, in radians above the base."""
VIEW = Axis("", (-1.75, 1.75), hidden=True), Axis("", (-1.5, 1.5), hidden=True)


def options(plot_data: PlotData) -> list[Option]:
    """Return the options that every plot of the loss surface shares."""
    return surface_options(plot_data.fit)


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the optimizer's path over the loss surface in three dimensions."""
    from scipy.ndimage import map_coordinates  # it is slow to import

    if "y" not in chosen:
        raise InputError("A model with one parameter has a loss curve: see Loss surface.")
    fit = plot_data.fit
    surface = chosen_surface(fit, chosen)
    axes = framing(surface, [fit])
    box = axes[0].limits, axes[1].limits
    _, _, root_loss, least, cutoff = heights_over(surface, box, GRID_POINTS, Progress())
    side = np.linspace(-1, 1, GRID_POINTS)
    grid = np.array([*np.meshgrid(side, side), HEIGHT * root_loss**2])
    low, high = np.array(box).T[..., None]
    caption = captioned(fit.loss.name, surface.remark, "drag to turn")

    def in_space(theta: Floats, losses: Floats) -> Floats:
        """Place steps on the mesh. One that lies beyond it is at the height of its own loss."""
        shares = (surface.place_of(theta) - low) / (high - low)
        is_inside = ((shares >= 0) & (shares <= 1)).all(axis=0)
        cells = np.where(is_inside, shares[::-1], 0) * (GRID_POINTS - 1)
        on_the_mesh = map_coordinates(grid[2], cells, order=1, mode="nearest")
        beyond = HEIGHT * (losses - least) / cutoff**2
        return np.array([*(2 * shares - 1), np.where(is_inside, on_the_mesh, beyond)])

    def rotated(across: float, up: float) -> ChartAnimation:
        azimuth = AZIMUTH + 4 * across
        elevation = min(max(ELEVATION - 2 * up, 0.05), 1.5)
        project = partial(_projected, azimuth, elevation)
        path = PlacedPath(fit, lambda theta, losses: project(in_space(theta, losses))[:2])
        backdrop = (*_base_layers(axes, project), _mesh(project(grid), root_loss))
        return lambda position: Chart(*VIEW, (*backdrop, *path.layers(position)), caption)

    return InteractiveChart(rotated(0, 0), rotated=rotated)


def _projected(azimuth: float, elevation: float, points: Floats) -> Floats:
    """Project points to their places across the view, up it, and away from the viewer."""
    x = points[0]
    y = points[1]
    z = points[2] - HEIGHT / 2
    across = x * math.cos(azimuth) - y * math.sin(azimuth)
    back = x * math.sin(azimuth) + y * math.cos(azimuth)
    return np.array([across, back * math.sin(elevation) + z * math.cos(elevation), back])


def _mesh(grid: Floats, root_loss: Floats) -> Mesh:
    def faces(values: Floats) -> Floats:
        corners = (values[:-1, :-1], values[:-1, 1:], values[1:, 1:], values[1:, :-1])
        return np.stack(corners, axis=-1).reshape(-1, 4)

    x, y, depth = map(faces, grid)
    heights = faces(root_loss)
    order = np.argsort(-depth.mean(axis=1))
    order = order[heights[order].min(axis=1) < 1]  # clipped faces are dropped, not drawn flat
    return Mesh(x[order], y[order], 0.9 * np.sqrt(heights[order].mean(axis=1)))


def _base_layers(axes: list[Axis], project: "partial[Floats]") -> list[Layer]:
    """Return the outline of the base, with each axis labeled along the nearer of its two edges."""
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
