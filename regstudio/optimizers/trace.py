"""The recorded steps of a run."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.optimizers.step import Step

MAX_DRAWN = 600
DENSE_STEPS = 10_000
"""Up to twice this many steps are all recorded. After that the gaps grow in proportion."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The step numbers, points and losses that were recorded in a run.

    A position along it is an index into its arrays, and may fall between two.
    """

    steps: Indices
    points: Floats
    losses: Floats

    @property
    def last(self) -> int:
        """The position of the last step."""
        return len(self.steps) - 1

    def thinned(self, most: int = MAX_DRAWN) -> Indices:
        """Return the positions to draw: every early step, then ever fewer."""
        spread = np.geomspace(1, self.last + 1, most).round().astype(np.intp) - 1
        return np.unique(spread) if self.last > most else np.arange(self.last + 1)

    def until(self, index: int) -> "Trace":
        """Return the trace up to and including a position."""
        return Trace(self.steps[: index + 1], self.points[: index + 1], self.losses[: index + 1])


def between(values: Floats, position: float) -> Floats:
    """Return the entry of `values` at a position along the trace, by linear interpolation."""
    index = min(int(position), len(values) - 1)
    share = position - index
    if share == 0 or index + 1 == len(values):
        return np.asarray(values[index])
    return np.asarray(values[index] * (1 - share) + values[index + 1] * share)


class Recorder:
    """A growing record of a run's steps, which holds ever fewer of them in a long run."""

    def __init__(self, start: Step) -> None:
        self._recorded = {0: start}
        self._due = 1
        self.count = 0
        self.latest = start

    def add(self, step: Step) -> None:
        """Count a step, and record it if one is due."""
        self.count += 1
        self.latest = step
        if self.count == self._due:
            self._recorded[self.count] = step
            self._due += max(1, self.count // DENSE_STEPS)

    def trace(self) -> Trace:
        """Return the recorded steps, which always include the latest."""
        recorded = self._recorded | {self.count: self.latest}
        points, losses = zip(*recorded.values(), strict=True)
        return Trace(np.array(list(recorded)), np.array(points), np.array(losses))
