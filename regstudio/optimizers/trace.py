"""The recorded steps of a run."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.optimizers.step import Step

MOST_DRAWN = 600
DENSE_STEPS = 10_000
"""Up to twice this many steps are all kept. After that the gaps grow in proportion."""


@dataclass(frozen=True, eq=False)
class Trace:
    """A position along it is an index into its arrays, and may fall between two."""

    steps: Indices
    points: Floats
    losses: Floats

    @property
    def last(self) -> int:
        return len(self.steps) - 1

    def thinned(self, most: int = MOST_DRAWN) -> Indices:
        """Every early step, then ever fewer."""
        spread = np.geomspace(1, self.last + 1, most).round().astype(np.intp) - 1
        return np.unique(spread) if self.last > most else np.arange(self.last + 1)

    def until(self, index: int) -> "Trace":
        return Trace(self.steps[: index + 1], self.points[: index + 1], self.losses[: index + 1])


def between(values: Floats, position: float) -> Floats:
    """The entry of `values` at a position along the trace."""
    index = min(int(position), len(values) - 1)
    share = position - index
    if share == 0 or index + 1 == len(values):
        return np.asarray(values[index])
    return np.asarray(values[index] * (1 - share) + values[index + 1] * share)


class Recorder:
    def __init__(self, start: Step) -> None:
        self._kept = {0: start}
        self._due = 1
        self.count, self.latest = 0, start

    def add(self, step: Step) -> None:
        self.count, self.latest = self.count + 1, step
        if self.count == self._due:
            self._kept[self.count] = step
            self._due += max(1, self.count // DENSE_STEPS)

    def trace(self) -> Trace:
        kept = self._kept | {self.count: self.latest}
        points, losses = zip(*kept.values(), strict=True)
        return Trace(np.array(list(kept)), np.array(points), np.array(losses))
