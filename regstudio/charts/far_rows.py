"""Finds the excluded rows that lie so far out that an axis through them would flatten the rest."""

import numpy as np

from regstudio.charts.chart import Axis
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.feedback.wording import counted

FAR = 3
"""The gap that sets a row apart, as a multiple of the range of all the rows before the gap."""


@quietly
def far_excluded(plot_data: PlotData, heights: Floats, log: bool = False) -> Mask:
    """Mark those of the drawn rows that are excluded, and lie beyond a wide gap from the others.

    Excluded rows that carry on from the fitted ones, such as the tail of a curve, are not far.
    Nor is any row of a group, since another group may well reach that far.
    """
    is_far = np.zeros(len(heights), bool)
    if not plot_data.excluded.size or plot_data.fit.frame.within:
        return is_far
    values = np.log(heights) if log else heights
    count = len(plot_data.places)
    fitted = values[:count][np.isfinite(values[:count])]
    if not (fitted.size and (span := np.ptp(fitted))):
        return is_far
    for beyond in (values[count:] - fitted.max(), fitted.min() - values[count:]):
        distances = np.sort(np.append(beyond[beyond > 0], 0))
        before_gaps = distances[:-1][np.diff(distances) > FAR * (span + distances[:-1])]
        if before_gaps.size:
            is_far[count:] |= np.isfinite(beyond) & (beyond > before_gaps[0])
    return is_far


def far_remark(is_far: Mask, heights: Floats, axis: Axis) -> str:
    """Say how many of the far rows are off an axis, or nothing if none is."""
    low, high = axis.limits
    count = int(np.count_nonzero(is_far & ((heights < low) | (heights > high))))
    return f"{counted(count, 'excluded row')} off the plot" if count else ""
