"""Finds the excluded rows that lie so far out that an axis through them would flatten the rest."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Chart, Points, captioned
from regstudio.charts.scales import to_view
from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.feedback.wording import counted, named_rows

FAR = 3
"""The gap that sets a row apart, as a multiple of the range of all the rows before the gap."""


@quietly
def far_excluded(values: Floats, count: int, log: bool = False) -> Mask:
    """Mark the values of excluded rows that lie beyond a wide gap from the others.

    The first `count` values are those of fitted rows. Excluded rows that carry on from the fitted
    ones, such as the tail of a curve, are not far.
    """
    is_far = np.zeros(len(values), bool)
    if len(values) == count:
        return is_far
    values = np.log(values) if log else values
    fitted = values[:count][np.isfinite(values[:count])]
    if not (fitted.size and (span := np.ptp(fitted))):
        return is_far
    for beyond in (values[count:] - fitted.max(), fitted.min() - values[count:]):
        distances = np.sort(np.append(beyond[beyond > 0], 0))
        before_gaps = distances[:-1][np.diff(distances) > FAR * (span + distances[:-1])]
        if before_gaps.size:
            is_far[count:] |= np.isfinite(beyond) & (beyond > before_gaps[0])
    return is_far


def with_far_remark(is_excluded: Mask, chart: Chart) -> Chart:
    """Name in a chart's caption the excluded rows that are off its axes, so that they can be found.

    `is_excluded` has a value for each row of the table.
    """
    found: set[int] = set()
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.rows is not None:
            own = is_excluded[layer.rows]
            shares = np.array([to_view(chart.x, layer.x[own]), to_view(chart.y, layer.y[own])])
            is_off = ((shares < 0) | (shares > 1)).any(axis=0)
            found.update(layer.rows[own][is_off].tolist())
    if not found:
        return chart
    return replace(chart, caption=captioned(chart.caption, far_remark(np.array([*found]))))


def far_remark(rows: Indices) -> str:
    """Name some excluded rows of the table as being off a plot, if there are any."""
    if not rows.size:
        return ""
    named = named_rows(np.sort(rows), len(rows))
    return f"{counted(len(rows), 'excluded row')} off the plot: {named}"
