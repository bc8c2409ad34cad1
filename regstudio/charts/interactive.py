"""A chart animation that also responds to the pointer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.charts.chart import Box, Chart, ChartAnimation, Layer, captioned
from regstudio.charts.density_source import WHOLE, DensitySource, rasterize, with_raster
from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress

PAPER_BINS = (330, 230)
Refinement = Callable[[Box, Progress], ChartAnimation]


class Probe(NamedTuple):
    """What lies under the pointer."""

    theta: Floats
    layers: tuple[Layer, ...]
    text: str


@dataclass(frozen=True, eq=False)
class InteractiveChart:
    frame: ChartAnimation
    preview_layers: Callable[[Floats], Sequence[Layer]] | None = None
    """The model at other parameters, to draw over the chart."""
    probe: Callable[[float, float], Probe | None] | None = None
    refinements: Sequence[Refinement] = ()
    """The same animation, computed for what is in view, each more finely than the last."""
    rotated: Callable[[float, float], ChartAnimation] | None = None
    """Seen from another side, after a drag by these shares of the view."""
    density_sources: Sequence[DensitySource] = ()
    """All the rows, where the animation's points are only some of them."""

    @np.errstate(all="ignore")
    def __call__(self, position: float) -> Chart:
        return self.frame(position)

    def at_full_resolution(self, progress: Progress) -> "InteractiveChart":
        """As fine as it gets, for paper."""
        if self.density_sources:
            return InteractiveChart(
                lambda at: with_raster(
                    chart := self(at), rasterize(self.density_sources, chart, at, WHOLE, PAPER_BINS)
                )
            )
        if not self.refinements:
            return self
        with np.errstate(all="ignore"):
            chart = self(0)
            return InteractiveChart(
                self.refinements[-1]((chart.x.limits, chart.y.limits), progress)
            )

    def with_remark(self, remark: str) -> "InteractiveChart":
        def noted(animation: ChartAnimation) -> ChartAnimation:
            def frame(position: float) -> Chart:
                chart = animation(position)
                return replace(chart, caption=captioned(remark, chart.caption))

            return frame

        def refined(refine: Refinement) -> Refinement:
            return lambda box, progress: noted(refine(box, progress))

        rotate, finer = self.rotated, [*map(refined, self.refinements)]
        rotated = (lambda across, up: noted(rotate(across, up))) if rotate else None
        return replace(self, frame=noted(self.frame), refinements=finer, rotated=rotated)
