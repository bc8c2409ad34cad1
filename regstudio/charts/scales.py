"""Between a chart's units and a view that runs from 0 to 1, which is what renderers draw in."""

import math

import numpy as np

from regstudio.charts.chart import Axis
from regstudio.compute.arrays import Floats

FARTHEST = 1e4
"""Coordinates are clipped to this many views away: Qt stalls on lines that run to 1e300."""


def to_view(axis: Axis, values: Floats) -> Floats:
    """A library's own transforms fail on data as small as nanomoles or as far out as timestamps."""
    low, high = axis.limits
    with np.errstate(all="ignore"):
        if axis.log:
            values = np.where(values == 0, axis.zero_at, values)
            values = np.log(np.where(values > -axis.shift, values + axis.shift, np.nan))
            low, high = math.log(low + axis.shift), math.log(high + axis.shift)
        return np.asarray(
            np.minimum(np.maximum((values - low) / (high - low), -FARTHEST), FARTHEST)
        )


def from_view(axis: Axis, share: float) -> float:
    low, high = axis.limits
    if axis.log:
        low, high = math.log(low + axis.shift), math.log(high + axis.shift)
        return math.exp(min(max(low + share * (high - low), -700), 700)) - axis.shift
    return low + share * (high - low)
