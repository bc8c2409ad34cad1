"""A cursor that moves along a recorded trace."""

import math

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from regstudio.fitting.trace import Trace

LONGEST_SECONDS = 10.0
FIRST_STEPS_PER_SECOND = 2.0
FRAME_MILLISECONDS = 16


class Pace:
    """Maps the share of the playing time to a step. The speed grows exponentially from
    `FIRST_STEPS_PER_SECOND`, just fast enough to end in `LONGEST_SECONDS`."""

    def __init__(self, steps: int) -> None:
        self.steps = max(steps, 1)
        self.seconds = min(LONGEST_SECONDS, self.steps / FIRST_STEPS_PER_SECOND)
        speedup = self.steps / (FIRST_STEPS_PER_SECOND * self.seconds)
        self._growth = max(math.log(speedup), 1e-9)
        for _ in range(50):  # solves (eᵍ − 1)/g = speedup
            self._growth = math.log1p(speedup * self._growth)

    def step_at(self, share: float) -> float:
        return self.steps * math.expm1(self._growth * share) / math.expm1(self._growth)

    def share_at(self, step: float) -> float:
        return math.log1p(step / self.steps * math.expm1(self._growth)) / self._growth


class Playback(QObject):
    """While it plays, the position glides between steps; at rest it is on one."""

    moved = Signal()
    state_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.position = 0.0
        self.speed = 1.0
        self._steps = np.zeros(1, np.intp)
        self._pace = Pace(0)
        self._clock = QElapsedTimer()
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def index(self) -> int:
        return int(self.position)

    @property
    def last(self) -> int:
        return len(self._steps) - 1

    @property
    def at_end(self) -> bool:
        return self.position >= self.last

    @property
    def share(self) -> float:
        """Of the playing time that has passed."""
        step = np.interp(self.position, np.arange(len(self._steps)), self._steps)
        return self._pace.share_at(float(step))

    def load(self, trace: Trace, playing: bool) -> None:
        """This is silent: whoever loads a trace announces it, with the plots that go with it."""
        self._steps, self._pace = trace.steps, Pace(int(trace.steps[-1]))
        self.position = 0.0 if playing else float(self.last)
        self._run(not self.at_end)

    def toggle(self) -> None:
        if self.playing:
            self.go_to(self.index)
            return
        self.position = 0.0 if self.at_end else self.position
        self._run(not self.at_end)
        self.state_changed.emit()

    def go_to(self, index: int) -> None:
        self._run(False)
        self.position = float(min(max(index, 0), self.last))
        self.moved.emit()
        self.state_changed.emit()

    def scrub(self, share: float) -> None:
        self.go_to(round(self._position_at(share)))

    def _run(self, running: bool) -> None:
        self._clock.start()
        (self._timer.start if running else self._timer.stop)()

    def _position_at(self, share: float) -> float:
        return float(np.interp(self._pace.step_at(share), self._steps, np.arange(len(self._steps))))

    def _tick(self) -> None:
        share = self.share + self._clock.restart() / 1000 * self.speed / self._pace.seconds
        if share >= 1:
            self.go_to(self.last)
        else:
            self.position = self._position_at(share)
            self.moved.emit()
