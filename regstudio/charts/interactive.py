"""A chart animation that also responds to the pointer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from regstudio.charts.chart import Box, Chart, ChartAnimation, Layer, captioned
from regstudio.charts.density_source import WHOLE, DensitySource, rasterize, with_raster
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress

PAPER_BINS = (330, 230)
"""The number of bins across and up a density image in an exported figure."""
Refinement = Callable[[Box, Progress], ChartAnimation]
"""A function that computes an animation again for the box that is in view."""


class Probe(NamedTuple):
    """The parameters under the pointer, with the layers and the text to show for them."""

    theta: Floats
    layers: tuple[Layer, ...]
    text: str


@dataclass(frozen=True, eq=False)
class InteractiveChart:
    """A chart animation with what it needs to respond to hovering, zooming and dragging."""

    frame: ChartAnimation
    preview_layers: Callable[[Floats], Sequence[Layer]] | None = None
    """A function that gives the model at other parameters, to draw over the chart."""
    probe: Callable[[float, float], Probe | None] | None = None
    """A function that describes the point (x, y) under the pointer."""
    options_at: Callable[[float], Mapping[str, Any]] | None = None
    """A function that gives the options of the request that a click at some x asks for."""
    refinements: Sequence[Refinement] = ()
    """The same animation, computed for what is in view, each more finely than the last.

    Where there are any, `frame` need give only the axes, since `refined` replaces it.
    """
    rotated: Callable[[float, float], ChartAnimation] | None = None
    """A function that gives the animation as rotated by a drag, in shares of the view."""
    density_sources: Sequence[DensitySource] = ()
    """The sources of all the rows, where the animation's points are only some of them."""
    movable: tuple[str, str] | None = None
    """The columns that change when a point is dragged across and up. Either name may be empty."""

    @quietly
    def __call__(self, position: float) -> Chart:
        return self.frame(position)

    @quietly
    def at_full_resolution(self, progress: Progress) -> "InteractiveChart":
        """Return the animation with all its rows or at its finest grid, for paper."""

        def with_all_rows(position: float) -> Chart:
            chart = self(position)
            raster = rasterize(self.density_sources, chart, position, WHOLE, PAPER_BINS)
            return with_raster(chart, raster)

        if self.density_sources:
            return InteractiveChart(with_all_rows)
        if not self.refinements:
            return self
        return InteractiveChart(self.refinements[-1](self(0).box, progress))

    def refined(self, level: int) -> "InteractiveChart":
        """Return the chart with a refinement as its animation, or the finest that there is."""
        if not self.refinements:
            return self
        refinement = self.refinements[min(level, len(self.refinements) - 1)]
        return replace(self, frame=refinement(self(0).box, Progress()))

    def with_remark(self, remark: str) -> "InteractiveChart":
        """Return a copy whose captions start with the remark."""
        return self.with_each(
            lambda chart: replace(chart, caption=captioned(remark, chart.caption))
        )

    def with_each(self, change: Callable[[Chart], Chart]) -> "InteractiveChart":
        """Return a copy in which a change is made to every chart, also when refined or rotated."""

        def changed(animation: ChartAnimation) -> ChartAnimation:
            return lambda position: change(animation(position))

        def refined(refine: Refinement) -> Refinement:
            return lambda box, progress: changed(refine(box, progress))

        rotate = self.rotated
        finer = [refined(refine) for refine in self.refinements]
        rotated = (lambda across, up: changed(rotate(across, up))) if rotate else None
        return replace(self, frame=changed(self.frame), refinements=finer, rotated=rotated)
