"""Every row of a large sample in one picture: a density, or points once few enough are in view."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regstudio.charts.chart import Axis, Box, Chart, DensityImage, Layer, Points
from regstudio.charts.palette import Color
from regstudio.charts.scales import from_view, to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import blocks, in_turn, mapped
from regstudio.compute.quiet import quietly

MAX_POINTS = 4000
"""The greatest number of rows that are drawn as separate points."""
MAX_BINS = 160_000
"""The greatest number of cells in a source's grid of counts, over all its colors."""
LONE_OPACITY = 0.45
"""The opacity of a cell that holds a single row."""
ZOOM_HINT = "; zoom in for points"
WHOLE: Box = ((0.0, 1.0), (0.0, 1.0))
"""The whole chart, as a box in shares of the view."""

Values = Callable[[slice], Floats]
"""A function that gives one value for each row in a block of the fitted rows."""
Coordinate = Callable[[float], Values]
"""A function from a position along the trace to the values for any block of the fitted rows."""


@dataclass(frozen=True, eq=False)
class DensitySource:
    """The coordinates and colors of all the fitted rows, computed block by block."""

    rows: Indices
    x: Coordinate
    y: Coordinate
    moves: bool
    """Whether the coordinates change along the trace."""
    colors: tuple[Color, ...] = ("data",)
    codes: Callable[[slice], Indices] | None = None
    """A function that gives the index into `colors` of each row in a block."""
    opacity: float = 0.95
    is_x_fixed: bool = False
    """Whether x is the same at every step, so that its bins can be cached."""

    def within(
        self, box: Box, position: float, axes: tuple[Axis, Axis]
    ) -> tuple[Indices, Indices, Floats, Floats]:
        """Return the rows in a box of the view, with their color codes and coordinates."""
        x_values = self.x(position)
        y_values = self.y(position)

        def of(block: slice) -> tuple[Indices, Indices, Floats, Floats]:
            x = x_values(block)
            y = y_values(block)
            inside = np.flatnonzero(
                (_bins(x, axes[0], box[0], 1) == 1) & (_bins(y, axes[1], box[1], 1) == 1)
            )
            codes = self.codes(block)[inside] if self.codes else np.zeros(len(inside), np.intp)
            return self.rows[block][inside], codes, x[inside], y[inside]

        parts = mapped(of, blocks(len(self.rows)))
        rows, codes, x, y = map(np.concatenate, zip(*parts, strict=True))
        return rows, codes, x, y

    def counts(self, box: Box, position: float, chart: Chart, bins: tuple[int, int]) -> Floats:
        """Count the rows in each cell of a grid over the box, as [color, y, x].

        The work keeps to one core, and leaves the other to the window.
        """
        x_values = self.x(position)
        y_values = self.y(position)
        # An extra bin at each end counts the rows that are out of view.
        shape = len(self.colors), bins[0] + 2, bins[1] + 2
        total = np.zeros(math.prod(shape), np.intp)
        key = (chart.x, box[0], shape[1])
        cached = self._columns.get(key, {})
        for number, block in enumerate(in_turn(blocks(len(self.rows)))):
            columns = cached.get(number)
            if columns is None:
                columns = _bins(x_values(block), chart.x, box[0], bins[0])
                columns += self.codes(block) * shape[1] if self.codes else 0
                if self.moves and self.is_x_fixed:
                    cached[number] = columns.astype(np.uint16)
            places = _bins(y_values(block), chart.y, box[1], bins[1])
            places += np.multiply(columns, shape[2], dtype=np.int32)
            total += np.bincount(places, minlength=len(total))
        self._columns.clear()
        self._columns[key] = cached
        return total.reshape(shape)[:, 1:-1, 1:-1].swapaxes(1, 2).astype(np.float64)

    @cached_property
    def _columns(self) -> dict[object, dict[int, Indices]]:
        """The bins along X of each block, which need not be found again for each step."""
        return {}


class Raster(NamedTuple):
    """The layers that show all the rows in view, and the caption that describes them."""

    layers: tuple[Layer, ...]
    caption: str


@quietly
def rasterize(
    density_sources: Sequence[DensitySource],
    chart: Chart,
    position: float,
    box: Box,
    bins: tuple[int, int],
) -> Raster:
    """Draw all the rows in view: as points if they are few, and otherwise as density images.

    `box` is the part of the chart that is in view, in shares of it.
    """
    most_colors = max(len(source.colors) for source in density_sources)
    coarser = max(1.0, math.sqrt(most_colors * math.prod(bins) / MAX_BINS))
    bins = max(int(bins[0] / coarser), 1), max(int(bins[1] / coarser), 1)
    grids = [source.counts(box, position, chart, bins) for source in density_sources]
    shown = int(sum(grid.sum() for grid in grids))
    count = sum(len(source.rows) for source in density_sources)
    if shown <= MAX_POINTS:
        points = []
        for source in density_sources:
            points += _points(source, chart, position, box)
        return Raster(tuple(points), f"All {shown:,} rows in view, of {count:,}")
    (left, right), (bottom, top) = box
    edges = (
        (from_view(chart.x, left), from_view(chart.x, right)),
        (from_view(chart.y, bottom), from_view(chart.y, top)),
    )
    images = (
        DensityImage(_opacities(counts) * density_source.opacity, edges, color)
        for density_source, grid in zip(density_sources, grids, strict=True)
        for counts, color in zip(grid, density_source.colors, strict=True)
    )
    return Raster(tuple(images), f"Density of all {count:,} rows{ZOOM_HINT}")


def with_raster(chart: Chart, raster: Raster) -> Chart:
    """Put a raster in the place of the chart's subsample.

    Under a density image the subsample stays, unseen, so that an outlier can be clicked.
    """
    layers: list[Layer] = []
    waiting = raster.layers
    is_image = any(isinstance(layer, DensityImage) for layer in waiting)
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.is_subsample:
            layers += waiting
            if is_image:
                layers.append(replace(layer, opacity=0))
            waiting = ()
        else:
            layers.append(layer)
    return replace(chart, layers=tuple(layers), thinning=raster.caption)


def _bins(values: Floats, axis: Axis, shares: tuple[float, float], count: int) -> Indices:
    """Return each value's bin: from 1 to `count` in view, and 0 or `count` + 1 outside it."""
    low, high = shares
    if axis.log:
        values = to_view(axis, values)
    else:
        low = from_view(axis, low)
        high = from_view(axis, high)
    places = values - (low - (high - low) / count)
    places *= count / (high - low)
    whole = places.astype(np.int32)  # what is NaN or far out of view lands at one end or the other
    return np.asarray(np.clip(whole, 0, count + 1))


def _points(density_source: DensitySource, chart: Chart, position: float, box: Box) -> list[Points]:
    rows, codes, x, y = density_source.within(box, position, (chart.x, chart.y))
    members = (codes == code for code in range(len(density_source.colors)))
    return [
        marks(x[own], y[own], color, rows[own], len(rows))
        for color, own in zip(density_source.colors, members, strict=True)
    ]


def marks(x: Floats, y: Floats, color: Color, rows: Indices, among: int) -> Points:
    """Return points that are smaller and fainter the more rows they are drawn `among`."""
    crowding = float(np.interp(np.log10(max(among, 1)), [1.3, 3.5], [0, 1]))
    return Points(x, y, color, rows, size=1.15 - 0.65 * crowding, opacity=0.85 - 0.4 * crowding)


def _opacities(counts: Floats) -> Floats:
    """Turn counts into opacities, spreading each row to a small disk so that a lone one shows."""
    padded = np.pad(counts, 1)
    across = padded[:, :-2] + padded[:, 2:]
    spread = (
        counts
        + across[1:-1]
        + padded[:-2, 1:-1]
        + padded[2:, 1:-1]
        + 0.4 * (across[:-2] + across[2:])
    )
    depth = np.sqrt(np.maximum(spread - 1, 0) / max(spread.max(), 12))
    return np.asarray(np.minimum(spread, 1) * (LONE_OPACITY + (1 - LONE_OPACITY) * depth))
