"""The recorded steps of a run."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.optimizers.step import Step

DENSE_STEPS = 10_000
"""Up to twice this many steps are all recorded. After that the gaps grow in proportion.

Each tenfold lengthening of a run then adds 23,000 entries, so 10⁸ steps make about 110,000.
"""
FIRST_CAPACITY = 32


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

    def thinned(self, most: int) -> Indices:
        """Return at most this many positions: every early step, then ever fewer."""
        spread = np.geomspace(1, self.last + 1, most).round().astype(np.intp) - 1
        return np.unique(spread) if self.last > most else np.arange(self.last + 1)

    def step_at(self, index: int) -> Step:
        """Return the point and the loss of one entry."""
        return Step(self.points[index].copy(), float(self.losses[index]))

    def until(self, index: int) -> "Trace":
        """Return the trace up to and including a position."""
        return Trace(self.steps[: index + 1], self.points[: index + 1], self.losses[: index + 1])


def between(values: Floats | Indices, position: float) -> Floats:
    """Return the entry of `values` at a position along the trace, by linear interpolation."""
    index = min(int(position), len(values) - 1)
    share = position - index
    if share == 0 or index + 1 == len(values):
        return np.asarray(values[index])
    return np.asarray(values[index] * (1 - share) + values[index + 1] * share)


def position_of(steps: Indices, step: float) -> float:
    """Return the position of a step, which may be fractional, among rising step numbers."""
    index = int(steps.searchsorted(int(step), side="right")) - 1
    if index + 1 == len(steps):
        return float(index)
    return index + float((step - steps[index]) / (steps[index + 1] - steps[index]))


class Recorder:
    """A growing record of a run's steps, which holds ever fewer of them in a long run.

    Entries are only ever appended. Another thread may therefore read `so_far` while the run goes
    on, and a position in one such trace means the same step in every later one.
    """

    def __init__(self, start: Step) -> None:
        self.count = 0
        """The number of steps that have been taken."""
        self.start = start
        self.latest = start
        self._steps = np.zeros(FIRST_CAPACITY, np.intp)
        self._points = np.empty((FIRST_CAPACITY, len(start.point)))
        self._losses = np.empty(FIRST_CAPACITY)
        self._points[0] = start.point
        self._losses[0] = start.loss
        self._size = 1
        self._due = 1

    @classmethod
    def resuming(cls, trace: Trace) -> "Recorder":
        """Return a recorder in the state that one had when it gave this trace."""
        recorder = cls(trace.step_at(0))
        if trace.last:
            # The last entry may be a step that was not due, so it is added as any step is.
            recorder._reserve(trace.until(trace.last - 1))
            recorder._size = trace.last
            recorder._due = _due_after(int(trace.steps[-2]))
            recorder.count = int(trace.steps[-1]) - 1
            recorder.add(trace.step_at(trace.last))
        return recorder

    def add(self, step: Step) -> None:
        """Count a step, and record it if one is due."""
        self.count += 1
        self.latest = step
        if self.count < self._due:
            return
        size = self._size
        if size == len(self._steps):
            self._reserve(self.so_far())
        self._steps[size] = self.count
        self._points[size] = step.point
        self._losses[size] = step.loss
        self._size = size + 1  # only now may another thread see the entry
        self._due = _due_after(self.count)

    def so_far(self) -> Trace:
        """Return the steps that have been recorded, without copying them."""
        size = self._size
        return Trace(self._steps[:size], self._points[:size], self._losses[:size])

    def trace(self) -> Trace:
        """Return a copy of the recorded steps that ends with the latest, whether due or not."""
        recorded = self.so_far()
        if recorded.steps[-1] == self.count:
            return Trace(recorded.steps.copy(), recorded.points.copy(), recorded.losses.copy())
        return Trace(
            np.concatenate([recorded.steps, [self.count]]),
            np.concatenate([recorded.points, [self.latest.point]]),
            np.concatenate([recorded.losses, [self.latest.loss]]),
        )

    def _reserve(self, trace: Trace) -> None:
        """Replace the arrays with ones that start with a trace, and have as much room again."""
        self._steps = np.concatenate([trace.steps, trace.steps])
        self._points = np.concatenate([trace.points, trace.points])
        self._losses = np.concatenate([trace.losses, trace.losses])


def _due_after(step: int) -> int:
    """Return the number of the next step to be recorded."""
    return step + (step // DENSE_STEPS or 1)
