"""Draws a run while it is being computed."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QElapsedTimer, QObject, QTimer, Signal

from regstudio.charts.prepared import PlotSeries
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alerts
from regstudio.gui.state.drawing import Drawing, PlotInputs, Predecessor, draw, redraw
from regstudio.gui.state.playback import GROWING_FRAME_MILLISECONDS, Playback
from regstudio.optimizers.loop import SHORT_RUN

FIRST_POLL_MILLISECONDS = 5
"""The interval at which a job is polled until its run is on show."""
PATIENCE_MILLISECONDS = 45
"""How long a run that is still short is given to end, so that only its result need be drawn."""
REFRAME_MILLISECONDS = 1000
"""The interval at which a run is checked for having outgrown its plots."""
REFRAME_GROWTH = 2
"""The least factor by which a run grows before its plots are prepared again."""


class Stream(QObject):
    """An observer of the run that a job has published, which it draws and feeds to a playback.

    The job is polled and sends no signals. Its plots read the steps from the run's own recorder,
    so a new step costs the window nothing until the playback reaches it.
    """

    drawn = Signal()
    """Emitted when `drawing` has been set."""

    def __init__(
        self,
        parent: QObject,
        playback: Playback,
        alerts: Alerts,
        plot_inputs: Callable[[], PlotInputs],
    ) -> None:
        super().__init__(parent)
        self.drawing: Drawing | None = None
        """The plots of the run, once they are ready."""
        self._playback = playback
        self._alerts = alerts
        self._plot_inputs = plot_inputs
        self._job = Progress()
        self._predecessor: Predecessor | None = None
        self._from_step: int | None = 0
        self._age = QElapsedTimer()
        self._worker = Worker(self, quiet=True, urgent=True)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)

    def watch(self, job: Progress, from_step: int | None, predecessor: Predecessor | None) -> None:
        """Wait for a job to publish a run, and play that from a step, or else from its newest."""
        self.close()
        self._job = job
        self._from_step = from_step
        self._predecessor = predecessor
        self._age.start()
        self._timer.start(FIRST_POLL_MILLISECONDS)

    def stop_polling(self) -> None:
        """Leave the drawing as it is, since the job has ended."""
        self._timer.stop()
        self._worker.abandon()
        self._job = Progress()
        self._predecessor = None

    def close(self) -> None:
        """Stop polling, and drop the drawing."""
        self.stop_polling()
        self.drawing = None

    def _poll(self) -> None:
        drawing = self.drawing
        if drawing:
            self._playback.extend(drawing.fit.latest_trace.steps, drawing.fit.step_limit)
        published = cast(Fit | None, self._job.published)
        if published is None or self._worker.progress:
            return
        if drawing is None:
            if self._is_due(published):
                self._draw(published, self._predecessor)
        elif published.recorder is not drawing.fit.recorder:
            # This is another group's run, whose turn comes once the last has been seen.
            if self._playback.playing and self._playback.index == self._playback.last:
                self._from_step = 0
                self._draw(published, None)
        elif drawing.inputs != self._plot_inputs():
            job = partial(redraw, drawing, self._plot_inputs())
            self._worker.submit(job, self._adopt, self._fail)
        elif self._age.hasExpired(REFRAME_MILLISECONDS):
            self._age.start()
            has_grown = published.latest_trace.steps[-1] > REFRAME_GROWTH * drawing.fit.steps
            if has_grown and drawing.is_outgrown:
                self._draw(published, Predecessor(drawing, self._playback.position))

    def _is_due(self, published: Fit) -> bool:
        """Say whether it is time for the first drawing of a run."""
        new_steps = int(published.latest_trace.steps[-1]) - (self._from_step or 0)
        if new_steps < 0:  # groups that are carried on have to get back to where they were
            return False
        return new_steps > SHORT_RUN or self._age.hasExpired(PATIENCE_MILLISECONDS)

    def _draw(self, published: Fit, predecessor: Predecessor | None) -> None:
        inputs = self._plot_inputs()

        def job(progress: Progress) -> Drawing:
            fit = published.caught_up()
            return draw(fit, PlotSeries.of_one(fit), inputs, progress, predecessor)

        self._worker.submit(job, self._adopt, self._fail)

    def _adopt(self, drawing: Drawing) -> None:
        before = self.drawing
        fit = drawing.fit
        self.drawing = drawing
        self._age.start()
        self._timer.start(GROWING_FRAME_MILLISECONDS)
        if before is None or before.fit.recorder is not fit.recorder:
            self._playback.load_run(fit, self._from_step)
        self.drawn.emit()

    def _fail(self, error: Exception) -> None:
        self.stop_polling()
        self._alerts.report(error)
