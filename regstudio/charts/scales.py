"""Conversions between a chart's units and the view from 0 to 1 that renderers draw in."""

import math

import numpy as np

from regstudio.charts.chart import Axis
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly

FARTHEST = 1e4
"""Coordinates are clipped to this many views away: Qt stalls on lines that run to 1e300."""


@quietly
def to_view(axis: Axis, values: Floats) -> Floats:
    """Convert values in an axis's units to shares of the view.

    A library's own transforms fail on data as small as nanomoles or as far out as timestamps.
    """
    low, high = axis.limits
    if axis.log:
        values = np.where(values == 0, axis.zero_at, values)
        values = np.log(np.where(values > -axis.shift, values + axis.shift, np.nan))
        low = math.log(low + axis.shift)
        high = math.log(high + axis.shift)
    shares = (values - low) / (high - low)
    return np.asarray(np.minimum(np.maximum(shares, -FARTHEST), FARTHEST))


def from_view(axis: Axis, share: float) -> float:
    """Convert a share of the view to a value in an axis's units."""
    low, high = axis.limits
    if axis.log:
        low = math.log(low + axis.shift)
        high = math.log(high + axis.shift)
        exponent = min(max(low + share * (high - low), -700), 700)  # exp overflows near 710
        return math.exp(exponent) - axis.shift
    return low + share * (high - low)


def off_log_axes(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    """Say how many points a log axis cannot show, or nothing if it shows all."""
    off_x = x_axis.log & (x <= 0) & (not x_axis.zero_at)
    off_y = y_axis.log & (y <= 0)
    hidden = np.count_nonzero(off_x | off_y)
    return f"{hidden:,} at or below 0 not drawn" if hidden else ""
