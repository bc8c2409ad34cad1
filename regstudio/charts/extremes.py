"""Finds the rows that a random subsample for a plot must not miss."""

import numpy as np

from regstudio.charts.density_source import MAX_POINTS
from regstudio.compute.arrays import Indices
from regstudio.compute.passes import blocks, mapped
from regstudio.fitting.fit import Fit

MAX_OUTLIERS = 110
"""The greatest number of large residuals that are added to a random subsample."""
OUTLYING = 8
"""The multiple of the median absolute residual that makes an outlier: over 5 SD.

Adding milder extremes to a subsample would draw a false second band.
"""


def extreme_places(fit: Fit) -> Indices:
    """Return the places in the sample of the largest residuals and the first columns' extremes."""
    frame = fit.frame
    residuals = fit.best_residuals
    columns = [frame.table.by_name[name].values for name in frame.statement.columns[:10]]
    ordinary = OUTLYING * np.median(np.abs(residuals[:: len(frame) // MAX_POINTS + 1]))

    def of(block: slice) -> Indices:
        sizes = np.abs(residuals[block])
        rows = frame.rows[block]
        large = np.flatnonzero(sizes > ordinary)
        largest = large[np.argsort(sizes[large])[-MAX_OUTLIERS:]]
        ends = [np.argmin(sizes), np.argmax(sizes)]
        for column in columns:
            values = column[rows]
            ends += [np.argmin(values), np.argmax(values)]
        return np.append(largest, ends) + (block.start or 0)

    places = np.concatenate(mapped(of, blocks(len(frame))))
    sizes = np.abs(residuals[places])
    worst = np.argsort(sizes)[-MAX_OUTLIERS:]
    outliers = worst[sizes[worst] > ordinary]
    ends = []
    for column in columns:
        values = column[frame.rows[places]]
        ends += [np.argmin(values), np.argmax(values)]
    chosen = np.concatenate([outliers, worst[-1:], np.array(ends, np.intp)])
    return np.asarray(places[chosen])
