"""A cursor that moves along a recorded trace."""

import math

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from regstudio.optimizers.trace import Trace

LONGEST_SECONDS = 10.0
"""The longest time that any trace takes to play at normal speed."""
FIRST_STEPS_PER_SECOND = 2.0
"""The rate at which playback starts, at normal speed."""
FRAME_MILLISECONDS = 16


class Pace:
    """A mapping between the share of the playing time and the step of a run.

    The speed grows exponentially from `FIRST_STEPS_PER_SECOND`, just fast enough to end in
    `LONGEST_SECONDS`.
    """

    def __init__(self, steps: int) -> None:
        self.steps = max(steps, 1)
        self.seconds = min(LONGEST_SECONDS, self.steps / FIRST_STEPS_PER_SECOND)
        speedup = self.steps / (FIRST_STEPS_PER_SECOND * self.seconds)
        self._growth = max(math.log(speedup), 1e-9)
        for _ in range(50):  # solves (eᵍ − 1)/g = speedup
            self._growth = math.log1p(speedup * self._growth)

    def step_at(self, share: float) -> float:
        """Return the fractional step that is reached after this share of the playing time."""
        return self.steps * math.expm1(self._growth * share) / math.expm1(self._growth)

    def share_at(self, step: float) -> float:
        """Return the share of the playing time, from 0 to 1, at which this step is reached."""
        return math.log1p(step / self.steps * math.expm1(self._growth)) / self._growth


class Playback(QObject):
    """A position in a fit's trace that can be played, paused and stepped.

    While playing, the position moves continuously between steps. When paused, it is on one.
    """

    moved = Signal()
    """Emitted when the position changes, which is once a frame while playing."""
    state_changed = Signal()
    """Emitted when playback starts, stops or jumps."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.position = 0.0
        """The fractional index into the trace's recorded steps."""
        self.speed = 1.0
        """The playing speed, as a multiple of the normal one."""
        self._steps = np.zeros(1, np.intp)
        self._pace = Pace(0)
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        """Whether the position is advancing."""
        return self._timer.isActive()

    @property
    def index(self) -> int:
        """The index of the recorded step at or just before the position."""
        return int(self.position)

    @property
    def last(self) -> int:
        """The index of the last recorded step."""
        return len(self._steps) - 1

    @property
    def at_end(self) -> bool:
        """Whether the position has reached the last recorded step."""
        return self.position >= self.last

    @property
    def share(self) -> float:
        """The share of the playing time that has passed, from 0 to 1."""
        step = np.interp(self.position, np.arange(len(self._steps)), self._steps)
        return self._pace.share_at(float(step))

    def load(self, trace: Trace, playing: bool) -> None:
        """Switch to a trace, and either play it from its start or rest at its end.

        No signal is emitted: the caller announces the trace, with the plots that go with it.
        """
        self._steps = trace.steps
        self._pace = Pace(int(trace.steps[-1]))
        self.position = 0.0 if playing else float(self.last)
        self._set_playing(not self.at_end)

    def toggle(self) -> None:
        """Pause if playing, and otherwise play. At the end of the trace, play it from the start."""
        if self.playing:
            self.go_to(self.index)
            return
        if self.at_end:
            self.position = 0.0
        self._set_playing(not self.at_end)
        self.state_changed.emit()

    def go_to(self, index: int) -> None:
        """Pause at the recorded step with this index, clamped to the trace."""
        self._set_playing(False)
        self.position = float(min(max(index, 0), self.last))
        self.moved.emit()
        self.state_changed.emit()

    def scrub(self, share: float) -> None:
        """Pause at the recorded step that is nearest to this share of the playing time."""
        self.go_to(round(self._position_at(share)))

    def _set_playing(self, running: bool) -> None:
        self._clock.start()
        if running:
            self._timer.start()
        else:
            self._timer.stop()

    def _position_at(self, share: float) -> float:
        step = self._pace.step_at(share)
        return float(np.interp(step, self._steps, np.arange(len(self._steps))))

    def _tick(self) -> None:
        elapsed_seconds = self._clock.restart() / 1000
        share = self.share + elapsed_seconds * self.speed / self._pace.seconds
        if share >= 1:
            self.go_to(self.last)
        else:
            self.position = self._position_at(share)
            self.moved.emit()
