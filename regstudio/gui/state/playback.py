"""A cursor that moves along the steps of a run, which may still be growing."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from regstudio.compute.arrays import Indices
from regstudio.fitting.fit import Fit
from regstudio.gui.background.priority import FrameBudget, note_work
from regstudio.gui.state.pace import Pace
from regstudio.optimizers.trace import between, position_of

FRAME_MILLISECONDS = 16
GROWING_FRAME_MILLISECONDS = 30
"""The time between frames while a run is being computed, which leaves it most of the GIL."""
NO_STEPS = np.zeros(1, np.intp)
"""The step numbers of a run that has only its start."""


class Playback(QObject):
    """A position among a run's recorded steps that can be played, paused and stepped.

    While playing, the position moves continuously between steps. When paused, it is on one. If it
    catches up with a run that is still being computed, it stays at the newest step and plays on.
    """

    moved = Signal()
    """Emitted when the position changes, which is once a frame while playing."""
    state_changed = Signal()
    """Emitted when playback starts, stops or jumps, and when a run is loaded or has ended."""
    grown = Signal()
    """Emitted when more steps have been recorded, unless the next frame will show them anyway."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.position = 0.0
        """The fractional index into the recorded steps."""
        self.speed = 1.0
        """The playing speed, as a multiple of the normal one."""
        self.unit = "Step"
        """What the caption calls one step."""
        self.growing = False
        """Whether the run is still being computed."""
        self._steps = NO_STEPS
        self._changes: Sequence[int] = ()
        """The steps at which the learning rate changed."""
        self._pace = Pace(0)
        self._budget = FrameBudget()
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
    def step(self) -> int:
        """The number of the recorded step at or just before the position."""
        return int(self._steps[self.index])

    @property
    def fractional_step(self) -> float:
        """The position, counted in steps."""
        return float(between(self._steps, self.position))

    @property
    def at_end(self) -> bool:
        """Whether the run has ended, and the position has reached its last step."""
        return not self.growing and self.position >= self.last

    @property
    def share(self) -> float:
        """The share of the playing time that has passed, from 0 to 1."""
        return self._pace.share_at(self.fractional_step)

    @property
    def recorded_share(self) -> float:
        """The share of the playing time for which there are steps, from 0 to 1."""
        return self._pace.share_at(float(self._steps[-1]))

    @property
    def caption(self) -> str:
        """The step and the number of steps, in words."""
        caption = f"{self.unit} {self.step:,} of {self._steps[-1]:,}"
        return f"{caption} so far" if self.growing else caption

    def load(
        self,
        steps: Indices,
        limit: int | None = None,
        from_step: int | None = None,
        changes: Sequence[int] = (),
    ) -> None:
        """Switch to a run, and play it from a step. With no step, go to its end.

        `limit` is the number of steps that the run may take, if it is still being computed. The
        caller draws the new position, with the plots that go with it.
        """
        self._changes = changes
        self._set_steps(steps, limit)
        self.position = float(self.last) if from_step is None else position_of(steps, from_step)
        self._set_playing(not self.at_end)
        self.state_changed.emit()

    def load_run(self, fit: Fit, from_step: int | None = None) -> None:
        """Switch to the run of a fit, which may be under way, as `load` does."""
        limit = fit.step_limit if fit.is_running else None
        changes = [earlier.until for earlier in fit.spec.earlier_rates]
        self.load(fit.latest_trace.steps, limit, from_step, changes)

    def extend(self, steps: Indices, limit: int | None = None) -> None:
        """Take more steps of the same run, and stay in place. With no `limit`, it has ended."""
        was_growing = self.growing
        self._set_steps(steps, limit)
        self.position = min(self.position, self.last)
        if self.growing != was_growing:
            self.state_changed.emit()
        if not self.playing:
            self.grown.emit()

    def end_here(self) -> None:
        """Take the steps so far for all that there will be."""
        self.extend(self._steps)

    def toggle(self) -> None:
        """Pause if playing, and otherwise play. At the end of the run, play it from the start."""
        if self.playing:
            self.pause()
            return
        if self.at_end:
            self.position = 0.0
        self._set_playing(not self.at_end)
        self.state_changed.emit()

    def pause(self) -> None:
        """Pause at the recorded step that was last passed."""
        self.go_to(self.index)

    def go_to(self, index: int) -> None:
        """Pause at the recorded step with this index, or at the nearest that there is."""
        self._jump(index, playing=False)

    def go_to_end(self) -> None:
        """Go to the last step. While the run is being computed, keep up with it from there."""
        self._jump(self.last, playing=self.growing)

    def scrub(self, share: float) -> None:
        """Pause at the recorded step that is nearest to this share of the playing time."""
        self.go_to(round(position_of(self._steps, self._pace.step_at(share))))

    def _set_steps(self, steps: Indices, limit: int | None) -> None:
        self._steps = steps
        if self.growing != (limit is not None):
            self.growing = limit is not None
            self._timer.setInterval(
                GROWING_FRAME_MILLISECONDS if self.growing else FRAME_MILLISECONDS
            )
        # A run under way is paced by its limit, so that the slider's scale stays the same.
        self._pace = Pace(int(steps[-1]) if limit is None else limit, self._changes)

    def _jump(self, index: int, playing: bool) -> None:
        self._set_playing(playing)
        self.position = float(min(max(index, 0), self.last))
        self.moved.emit()
        self.state_changed.emit()

    def _set_playing(self, running: bool) -> None:
        self._clock.start()
        if running:
            self._timer.start()
        else:
            self._timer.stop()

    def _tick(self) -> None:
        if self.growing and not self._budget.take_frame():
            return
        note_work()
        elapsed_seconds = self._clock.restart() / 1000
        share = self.share + elapsed_seconds * self.speed / self._pace.seconds
        if share >= 1 and not self.growing:
            self.go_to_end()
            return
        position = position_of(self._steps, self._pace.step_at(min(share, 1)))
        if position != self.position:
            self.position = position
            self.moved.emit()
