"""The loss on test rows along a run, and the step at which it is least."""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.inference.held_out import HeldOut


class HeldOutLosses:
    """The test loss at some positions along a run. Those that the run adds are scored as asked."""

    def __init__(self, held_out: HeldOut, positions: Indices) -> None:
        self._held_out = held_out
        self._positions = positions
        self._known: dict[int, float] = {}

    def until(self, position: float) -> tuple[Floats, Floats]:
        """Return the steps and their test losses, up to the recorded step at a position."""
        trace = self._held_out.fit.latest_trace
        last = min(int(position), trace.last)
        places = [*self._positions[: self._positions.searchsorted(last)].tolist(), last]
        for place in places:
            if place not in self._known:
                self._known[place] = self._held_out.loss_at(place)
        losses = np.array([self._known[place] for place in places])
        return trace.steps[places].astype(np.float64), losses

    def least(self) -> tuple[int, float]:
        """Return the step with the least test loss so far, and that loss."""
        steps, losses = self.until(self._held_out.fit.latest_trace.last)
        best = int(np.argmin(np.where(np.isnan(losses), np.inf, losses)))
        return int(steps[best]), float(losses[best])
