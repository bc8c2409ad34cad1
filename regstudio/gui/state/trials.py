"""Draws what the user is only trying, such as a dragged slider's value or a dragged point."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from regstudio.charts.registry import PlotSeries
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.drawing import Drawing, Predecessor, draw
from regstudio.project.project import Project
from regstudio.project.what_if import quick_result


@dataclass(frozen=True, eq=False)
class Trial:
    """A drawing that is shown in place of the fit's own, and is no part of the project."""

    title: str
    drawing: Drawing
    position: float
    """The position along its run at which it is shown."""
    result: FitResult | None = None
    """Its estimates, if it is a whole fit."""


TrialJob = Callable[[Predecessor, FitResult | None, Progress], Trial]
"""A job that makes a trial from the fit's own drawing, and from its result if it has one yet."""


def of_run(variant: Callable[[Fit, Progress], Fit], at_end: bool = False) -> TrialJob:
    """Return the job that draws a variant of the fit's run, at its first step or at its last."""

    def job(own: Predecessor, result: FitResult | None, progress: Progress) -> Trial:
        inputs = own.drawing.inputs
        fit = variant(own.drawing.fit, progress)
        if result:
            series = PlotSeries.of(result.with_run(own.drawing.fit, fit), inputs.view.group)
        else:
            series = PlotSeries.of_one(fit)
        drawing = draw(fit, series, inputs, progress, own)
        return Trial("Trying values", drawing, fit.trace.last if at_end else 0)

    return job


def of_data(changed: Callable[[], Project]) -> TrialJob:
    """Return the job that fits the same model to a project whose data have been changed."""

    def job(own: Predecessor, result: FitResult | None, progress: Progress) -> Trial:
        inputs = own.drawing.inputs
        group = inputs.view.group
        tried = quick_result(changed(), own.drawing.fit, progress)
        fit = tried.fit_of(group)
        drawing = draw(fit, PlotSeries.of(tried, group), inputs, progress, own)
        return Trial("What if", drawing, fit.trace.last, tried)

    return job


class Trials(QObject):
    """The trial on show, and the next one. Of those asked for meanwhile, only the latest waits.

    A trial is never cancelled for a newer one, or a steady drag would never get a picture.
    """

    drawn = Signal()
    """Emitted when `shown` has been set."""
    failed = Signal(object)
    """Emitted with the error of a trial that could not be made. The last one stays on show."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: Trial | None = None
        self._waiting: Callable[[Progress], Trial] | None = None
        self._worker = Worker(self, quiet=True, urgent=True)

    def request(self, job: Callable[[Progress], Trial]) -> None:
        """Make a trial in the background and show it."""
        self._waiting = job
        if not self._worker.progress:
            self._start_next()

    def clear(self) -> None:
        """Drop the trial on show, and any that is being made."""
        self._worker.abandon()
        self._waiting = None
        self.shown = None

    def _start_next(self) -> None:
        job = self._waiting
        self._waiting = None
        if job:
            self._worker.submit(job, self._adopt, self._fail)

    def _adopt(self, trial: Trial) -> None:
        self.shown = trial
        self._start_next()
        self.drawn.emit()

    def _fail(self, error: Exception) -> None:
        self._start_next()
        self.failed.emit(error)
