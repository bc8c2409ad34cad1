"""Keeps a plot's axes still while its contents are replaced, as when a run's result arrives."""

from dataclasses import dataclass, replace

import numpy as np

from regstudio.charts.chart import Axis, Chart
from regstudio.charts.scales import from_view, to_view

OVERHANG = 0.05
"""The share of an axis by which new limits may pass its end. They have a wider margin than this."""
HEADROOM = 0.15
"""The share of its length by which an axis is widened past what it must hold, for what is next."""
LEAST_SHARE = 0.3
"""The share of an axis below which new limits are too narrow to be read on it."""


@dataclass(frozen=True)
class HeldAxes:
    """The axes of an earlier chart, which a later one keeps as far as its contents allow."""

    x: Axis
    y: Axis
    rigid: bool = False
    """Whether the limits are kept whatever the contents, as they must be under a dragged point."""

    def applied_to(self, chart: Chart) -> Chart:
        """Return a chart on the held axes."""
        if self.rigid:
            return replace(chart, x=self.x, y=self.y)
        return replace(chart, x=steadied(chart.x, self.x), y=steadied(chart.y, self.y))


def steadied(axis: Axis, earlier: Axis) -> Axis:
    """Return the earlier axis in place of a new one, widened where the new limits pass its ends.

    The new one is returned if it is exact, of another kind, or of quite another length.
    """
    if axis.is_exact or replace(axis, limits=earlier.limits) != earlier:
        return axis
    low, high = to_view(earlier, np.array(axis.limits))
    if not LEAST_SHARE <= high - low <= 1 / LEAST_SHARE:
        return axis
    lower = from_view(earlier, low - HEADROOM) if low < -OVERHANG else earlier.limits[0]
    upper = from_view(earlier, high + HEADROOM) if high > 1 + OVERHANG else earlier.limits[1]
    return replace(earlier, limits=(lower, upper))
