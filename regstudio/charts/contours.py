"""Contours, as one broken line."""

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
    generator = contourpy.contour_generator(x, y, heights, line_type="ChunkCombinedNan")
    lines = [np.asarray(line) for at in levels if (line := generator.lines(at)[0][0]) is not None]
    joined = np.vstack([*(np.vstack([line, [np.nan] * 2]) for line in lines), [np.nan] * 2])
    return Line(joined[:, 0], joined[:, 1], "text", width, opacity)
