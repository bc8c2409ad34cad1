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

MAX_POINTS = 4000
MAX_BINS = 160_000
LONE_OPACITY = 0.45
WHOLE: Box = ((0.0, 1.0), (0.0, 1.0))

Values = Callable[[slice], Floats]
Coordinate = Callable[[float], Values]
"""At a position along the trace, the values for any block of the fitted rows."""


@dataclass(frozen=True, eq=False)
class DensitySource:
    rows: Indices
    x: Coordinate
    y: Coordinate
    moves: bool
    colors: tuple[Color, ...] = ("data",)
    codes: Callable[[slice], Indices] | None = None
    """Which of the colors each row has."""
    opacity: float = 0.95
    is_x_fixed: bool = False

    def within(
        self, box: Box, position: float, axes: tuple[Axis, Axis]
    ) -> tuple[Indices, Indices, Floats, Floats]:
        """The rows in a box of the view, with their codes and coordinates."""
        along, up = self.x(position), self.y(position)

        def of(block: slice) -> tuple[Indices, Indices, Floats, Floats]:
            x, y = along(block), up(block)
            inside = np.flatnonzero(
                (_bins(x, axes[0], box[0], 1) == 1) & (_bins(y, axes[1], box[1], 1) == 1)
            )
            codes = self.codes(block)[inside] if self.codes else np.zeros(len(inside), np.intp)
            return self.rows[block][inside], codes, x[inside], y[inside]

        rows, codes, x, y = map(
            np.concatenate, zip(*mapped(of, blocks(len(self.rows))), strict=True)
        )
        return rows, codes, x, y

    def counts(self, box: Box, position: float, chart: Chart, bins: tuple[int, int]) -> Floats:
        """As [color, y, x]. It keeps to one core, and leaves the other to the window."""
        along, up = self.x(position), self.y(position)
        shape = len(self.colors), bins[0] + 2, bins[1] + 2  # the rim takes what is out of view
        total, key = np.zeros(math.prod(shape), np.intp), (chart.x, box[0], shape[1])
        cached = self._columns.get(key, {})
        for number, block in enumerate(in_turn(blocks(len(self.rows)))):
            if (columns := cached.get(number)) is None:
                columns = _bins(along(block), chart.x, box[0], bins[0])
                columns += self.codes(block) * shape[1] if self.codes else 0
                if self.moves and self.is_x_fixed:
                    cached[number] = columns.astype(np.uint16)
            places = _bins(up(block), chart.y, box[1], bins[1])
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
    layers: tuple[Layer, ...]
    caption: str


@np.errstate(all="ignore")
def rasterize(
    density_sources: Sequence[DensitySource],
    chart: Chart,
    position: float,
    box: Box,
    bins: tuple[int, int],
) -> Raster:
    """`box` is the part of the chart that is in view, in shares of it."""
    coarser = max(
        1.0, math.sqrt(max(len(c.colors) for c in density_sources) * math.prod(bins) / MAX_BINS)
    )
    bins = max(int(bins[0] / coarser), 1), max(int(bins[1] / coarser), 1)
    grids = [
        density_source.counts(box, position, chart, bins) for density_source in density_sources
    ]
    shown, count = (
        int(sum(grid.sum() for grid in grids)),
        sum(len(density_source.rows) for density_source in density_sources),
    )
    if shown <= MAX_POINTS:
        points = (
            one
            for density_source in density_sources
            for one in _points(density_source, chart, position, box)
        )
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
    return Raster(tuple(images), f"Density of all {count:,} rows; zoom in for points")


def with_raster(chart: Chart, raster: Raster) -> Chart:
    """Under a density image the subsample stays, unseen, so that an outlier can be clicked."""
    layers, waiting = list[Layer](), raster.layers
    is_image = any(isinstance(layer, DensityImage) for layer in waiting)
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.is_subsample:
            layers += [*waiting, *[replace(layer, opacity=0)] * is_image]
            waiting = ()
        else:
            layers.append(layer)
    return replace(chart, layers=tuple(layers), thinning=raster.caption)


def _bins(values: Floats, axis: Axis, shares: tuple[float, float], count: int) -> Indices:
    """From 1 to `count` for what is in view."""
    low, high = shares
    if axis.log:
        values = to_view(axis, values)
    else:
        low, high = from_view(axis, low), from_view(axis, high)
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
    """The more there are, the smaller and fainter."""
    crowding = float(np.interp(np.log10(max(among, 1)), [1.3, 3.5], [0, 1]))
    return Points(x, y, color, rows, size=1.15 - 0.65 * crowding, opacity=0.85 - 0.4 * crowding)


def _opacities(counts: Floats) -> Floats:
    """Each row is spread to a small disk, which is plain to see even when it is alone."""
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
