"""One step of gradient descent from a place on the surface, as an arrow and in numbers."""

import numpy as np

from regstudio.charts.chart import Arrow, Axis, Layer, Points
from regstudio.charts.interactive import Probe
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.digits import short
from regstudio.optimizers.gradient_descent import descent
from regstudio.studies.surface import Surface

SHORTEST = 0.09
"""The least length of an arrow, as a share of the view. A dot marks where the step lands."""
LONGEST = 0.35
"""The greatest length of an arrow, as a share of the view."""


class Prober:
    """A callable that shows one step of gradient descent from a place on a loss surface."""

    def __init__(self, surface: Surface, x_axis: Axis, y_axis: Axis) -> None:
        self._surface = surface
        self._fit = surface.fit
        self._spans = np.array([np.ptp(axis.limits) for axis in (x_axis, y_axis)])

    @quietly
    def __call__(self, x: float, y: float) -> Probe | None:
        """Describe the step from (x, y), or return None where the loss is undefined."""
        surface = self._surface
        loss = surface.descent_loss
        theta, height = surface.parameters_at(*(x, y)[: len(surface.indices)])
        if np.isnan(height):
            return None
        theta = self._without_redundancy(theta)
        point = loss.point_of(theta)
        gradient = loss.steepest(point)
        rates = np.ones(len(point)) * (self._fit.spec.learning_rate or loss.modest_rate(point))
        after = point + descent(loss, point, rates)
        places = surface.place_of(loss.theta_at(np.array([point, loss.confined(after)])))
        step = np.append(places[:, 1] - places[:, 0], 0)[:2]
        tail = np.array([x, y if len(places) == 2 else height])
        start, slope, end = (_tuple(values[surface.indices]) for values in (point, gradient, after))
        rate = _tuple(rates[surface.indices] if np.ptp(rates) else rates[:1])
        units = "Standardized θ" if self._fit.spec.standardize else "θ"
        return Probe(
            theta, self._arrow(tail, step), f"{units} − α∇ = {start} − {rate}·{slope} = {end}"
        )

    def _arrow(self, tail: Floats, step: Floats) -> tuple[Layer, ...]:
        length = float(np.linalg.norm(step / self._spans))
        head = tail + step * np.clip(length, SHORTEST, LONGEST) / (length or 1)
        x, y = np.transpose([tail, head])
        ends_x, ends_y = np.transpose([tail, tail + step])
        return Arrow(x, y), Points(ends_x, ends_y, "text", size=0.7)

    def _without_redundancy(self, theta: Floats) -> Floats:
        """Return the same fit, with what an aliased column adds moved into those that it equals."""
        columns = self._fit.factorization
        if not columns:
            return theta
        for places in self._fit.frame.column_places:
            for index in columns.redundant:
                theta[places[columns.estimable]] += (
                    columns.combination(index) * theta[places[index]]
                )
                theta[places[index]] = 0
        return theta


def _tuple(values: Floats) -> str:
    text = ", ".join(short(value, 4) for value in values)
    return f"({text})" if len(values) > 1 or text.startswith("−") else text
