"""How the playing time of a run is shared out among its steps. The slider follows that time."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

LONGEST_SECONDS = 10.0
"""The longest time that the steps at one learning rate take to play at normal speed."""
FIRST_STEPS_PER_SECOND = 2.0
"""The rate at which playback starts, at normal speed."""


class Pace:
    """A mapping between the share of the playing time and the step of a run.

    Playback starts slowly, and again at each of the `changes`: the steps at which the learning rate
    changed. So the steps after a late change have as much of the slider as the first ones.
    """

    def __init__(self, steps: int, changes: Iterable[int] = ()) -> None:
        self._firsts = [0, *(step for step in changes if 0 < step < steps)]
        self._stretches = [_Stretch(end - first) for first, end in pairwise([*self._firsts, steps])]
        *self._times, self.seconds = accumulate((one.seconds for one in self._stretches), initial=0)

    def step_at(self, share: float) -> float:
        """Return the fractional step that is reached after this share of the playing time."""
        time = share * self.seconds
        index = bisect_right(self._times, time) - 1
        return self._firsts[index] + self._stretches[index].step_at(time - self._times[index])

    def share_at(self, step: float) -> float:
        """Return the share of the playing time, from 0 to 1, at which this step is reached."""
        index = bisect_right(self._firsts, step) - 1
        time = self._times[index] + self._stretches[index].time_at(step - self._firsts[index])
        return time / self.seconds


class _Stretch:
    """Steps whose speed grows exponentially, just fast enough to end in `LONGEST_SECONDS`."""

    def __init__(self, steps: int) -> None:
        self._steps = max(steps, 1)
        self.seconds = min(LONGEST_SECONDS, self._steps / FIRST_STEPS_PER_SECOND)
        speedup = self._steps / (FIRST_STEPS_PER_SECOND * self.seconds)
        self._growth = max(math.log(speedup), 1e-9)
        for _ in range(50):  # solves (eᵍ − 1)/g = speedup
            self._growth = math.log1p(speedup * self._growth)

    def step_at(self, time: float) -> float:
        growth = self._growth
        return self._steps * math.expm1(growth * time / self.seconds) / math.expm1(growth)

    def time_at(self, step: float) -> float:
        growth = self._growth
        return self.seconds * math.log1p(step / self._steps * math.expm1(growth)) / growth
