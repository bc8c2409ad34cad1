"""A film that also answers the pointer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regstudio.charts.chart import Box, Chart, Film, Layer
from regstudio.data.table import Floats
from regstudio.feedback.progress import Progress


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
    refinements: Sequence[Callable[[Box, Progress], Film]] = ()
    """The same film, computed for what is in view, each more finely than the last."""
    turned: Callable[[float, float], Film] | None = None
    """Seen from another side, after a drag by these shares of the view."""

    @np.errstate(all="ignore")
    def __call__(self, position: float) -> Chart:
        return self.frame(position)
