"""Censored rows as marks: an arrow from a limit toward the value, and a bar for an interval."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Layer, Line, Points, segments
from regstudio.compute.arrays import Floats, Mask

Limits = tuple[Floats, Floats]
"""The least and the greatest height of each point. An open end is infinite."""


def with_limits(points: Points, low: Floats, high: Floats) -> list[Layer]:
    """Return the layers of points that are known only to lie between these heights."""

    def part(chosen: Mask, y: Floats) -> Points:
        rows = None if points.rows is None else points.rows[chosen]
        return replace(points, x=points.x[chosen], y=y[chosen], rows=rows)

    is_censored = low < high
    is_bar = is_censored & np.isfinite(low) & np.isfinite(high)
    x = points.x[is_bar]
    marks = [
        replace(part(is_censored & np.isinf(high), low), symbol="up"),
        replace(part(is_censored & np.isinf(low), high), symbol="down"),
        replace(part(is_bar, low), symbol="cap"),
        replace(part(is_bar, high), symbol="cap"),
    ]
    bars = Line(*segments(x, low[is_bar], x, high[is_bar]), points.color, 1.2, points.opacity)
    layers: list[Points | Line] = [bars, *marks]
    return [part(~is_censored, points.y), *(one for one in layers if len(one.x))]
