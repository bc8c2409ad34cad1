"""Contour lines of heights on a grid."""

from collections.abc import Iterable

import contourpy
import numpy as np

from regstudio.charts.chart import Line
from regstudio.compute.arrays import Floats


def contour_lines(
    x: Floats,
    y: Floats,
    heights: Floats,
    levels: Iterable[float],
    width: float = 1.0,
    opacity: float = 1.0,
) -> Line:
    """Return the contours of `heights` [y, x] at all the levels, as one line broken by NaN."""
    generator = contourpy.contour_generator(x, y, heights, line_type="ChunkCombinedNan")
    gap = np.full((1, 2), np.nan)
    pieces = []
    for level in levels:
        vertices = generator.lines(level)[0][0]
        if vertices is not None:
            pieces += [np.asarray(vertices), gap]
    joined = np.vstack([*pieces, gap])
    return Line(joined[:, 0], joined[:, 1], "text", width, opacity)
