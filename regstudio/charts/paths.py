"""A run's path as a line on some axes, up to any position."""

from collections.abc import Callable

import numpy as np

from regstudio.charts.chart import Chart, Layer, Line, Points
from regstudio.charts.scales import to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.fit import Fit
from regstudio.optimizers.trace import between

MAX_STEP_MARKS = 40
VERTICES = np.union1d(np.arange(300), np.geomspace(300, 3e6, 700).astype(np.intp))
"""The positions through which a path is drawn: every early step, then ever fewer.

They do not depend on the length of the trace, so a path keeps its shape as it grows.
"""
VERTICES_AFTER_A_CHANGE = 200
"""The number of positions after a change of the learning rate that are all drawn."""

PathPlacer = Callable[[Floats, Floats], Floats]
"""A function from θ and the loss at some steps to their places, as `[axis, step]`."""


def vertices_of(fit: Fit) -> Indices:
    """Return the positions through which a fit's path is drawn."""
    changes = fit.trace.steps.searchsorted([one.until for one in fit.spec.earlier_rates])
    return np.union1d(VERTICES, changes[:, None] + np.arange(VERTICES_AFTER_A_CHANGE))


def so_far(values: Floats | Indices, position: float, vertices: Indices = VERTICES) -> Floats:
    """Return the values at the vertices before a position, and then the value at that position."""
    before = vertices[: vertices.searchsorted(min(position, len(values) - 1))]
    return np.append(values[before], between(values, position)).astype(np.float64)


def has_left(chart: Chart) -> bool:
    """Say whether a mark on a chart's path lies outside its axes."""
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.color == "path":
            shares = np.append(to_view(chart.x, layer.x), to_view(chart.y, layer.y))
            if ((shares < 0) | (shares > 1)).any():
                return True
    return False


class PlacedPath:
    """The places of a run's steps on a chart. Those that the run adds are placed as they come."""

    def __init__(self, fit: Fit, place: PathPlacer) -> None:
        self._fit = fit
        self._place = place
        self._vertices = vertices_of(fit)
        self._places = place(fit.path, fit.trace.losses)

    def layers(self, position: float) -> tuple[Layer, ...]:
        """Return the path up to a position, with marks at its start, first steps and end."""
        if not self._fit.model.optimizer.iterative:
            return ()
        x, y = self._reaching(position)
        marked = min(int(position) + 1, MAX_STEP_MARKS)
        return (
            Line(
                so_far(x, position, self._vertices),
                so_far(y, position, self._vertices),
                "path",
                1.8,
            ),
            Points(x[:marked], y[:marked], "path", size=0.7),
            Points(x[:1], y[:1], "path", hollow=True, size=1.7),
            Points(between(x, position)[None], between(y, position)[None], "path", size=1.5),
        )

    def _reaching(self, position: float) -> Floats:
        """Return the places of the steps up to a position, or of all that there are by now."""
        places = self._places
        count = places.shape[1]
        trace = self._fit.latest_trace
        if count - 1 < min(position, trace.last):
            theta = self._fit.loss.theta_at(trace.points[count:])
            places = np.hstack([places, self._place(theta, trace.losses[count:])])
            self._places = places
        return places
