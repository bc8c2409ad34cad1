"""A film that also answers the pointer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.charts.chart import Box, Chart, Film, Layer, captioned
from regstudio.charts.crowd import WHOLE, Crowd, among_all, gathered
from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress

PAPER_BINS = (330, 230)
Refinement = Callable[[Box, Progress], Film]


class Probe(NamedTuple):
    """What lies under the pointer."""

    theta: Floats
    layers: tuple[Layer, ...]
    text: str


@dataclass(frozen=True, eq=False)
class Live:
    frame: Film
    ghost: Callable[[Floats], Sequence[Layer]] | None = None
    """The model at other parameters, to draw over the chart."""
    probe: Callable[[float, float], Probe | None] | None = None
    refinements: Sequence[Refinement] = ()
    """The same film, computed for what is in view, each more finely than the last."""
    turned: Callable[[float, float], Film] | None = None
    """Seen from another side, after a drag by these shares of the view."""
    crowds: Sequence[Crowd] = ()
    """All the rows, where the film's points are only some of them."""

    @np.errstate(all="ignore")
    def __call__(self, position: float) -> Chart:
        return self.frame(position)

    def sharpened(self, progress: Progress) -> "Live":
        """As fine as it gets, for paper."""
        if self.crowds:
            return Live(
                lambda at: among_all(
                    chart := self(at), gathered(self.crowds, chart, at, WHOLE, PAPER_BINS)
                )
            )
        if not self.refinements:
            return self
        with np.errstate(all="ignore"):
            chart = self(0)
            return Live(self.refinements[-1]((chart.x.limits, chart.y.limits), progress))

    def remarked(self, remark: str) -> "Live":
        def noted(film: Film) -> Film:
            def frame(position: float) -> Chart:
                chart = film(position)
                return replace(chart, caption=captioned(remark, chart.caption))

            return frame

        def refined(refine: Refinement) -> Refinement:
            return lambda box, progress: noted(refine(box, progress))

        turn, finer = self.turned, [*map(refined, self.refinements)]
        turned = (lambda across, up: noted(turn(across, up))) if turn else None
        return replace(self, frame=noted(self.frame), refinements=finer, turned=turned)
