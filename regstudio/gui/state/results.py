"""The fit and the plots that follow from the document, kept up to date in the background."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from regstudio.charts.registry import plays
from regstudio.compute.arrays import Floats
from regstudio.export.source import ExportSource
from regstudio.feedback.notes import Remedy
from regstudio.feedback.progress import Progress
from regstudio.fitting.result import FitResult
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.document import Document
from regstudio.gui.state.drawing import (
    Drawing,
    PlotInputs,
    PlottedResult,
    Predecessor,
    plot_result,
)
from regstudio.gui.state.playback import Playback
from regstudio.gui.state.result_cache import ResultCache
from regstudio.gui.state.stream import Stream
from regstudio.gui.state.trials import TrialBase, TrialJob, Trials
from regstudio.optimizers.loop import Status
from regstudio.project.fit_edits import with_rate_after
from regstudio.project.manifest import Snapshot
from regstudio.project.project import Project
from regstudio.project.results import (
    FitKey,
    compute_result,
    fit_keys_of,
    overlaid_among,
    result_from,
)
from regstudio.project.saved_fit_edits import stopped_at
from regstudio.project.view import View


class Results(QObject):
    """The current fit's result and plots, recomputed whenever the document changes.

    `plotted` is None from the moment that the document changes until its own fit has ended, so
    nothing stale or unverified can be reported or exported. The panes show `drawing`, which may
    also be of the run under way or of a trial.
    """

    changed = Signal()
    """Emitted when `plotted`, `own_drawing` or `error_message` has been set or cleared."""
    drawing_changed = Signal()
    """Emitted after `changed`, and also when a trial is shown or ended."""
    preview_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.plotted: PlottedResult | None = None
        self.error_message = ""
        """The reason why there is no fit, once that is known."""
        self.remedy: Remedy | None = None
        """The change that would mend the error, if there is one."""
        self.preview_theta: Floats | None = None
        """The parameters under the pointer, whose curve is drawn faintly."""
        self.playback = Playback(self)
        self.cache = ResultCache(document)
        self.trials = Trials(self)
        self.view = View()
        self._document = document
        self._fit_key: FitKey | None = None
        self._worker = Worker(self, waits_after_cancel=True)
        self._fitting = Progress()
        """The progress of the latest job that computes a result."""
        self._stream = Stream(self, self.playback, document.alerts, self._plot_inputs)
        self._result: FitResult | None = None
        self._interrupted: Predecessor | None = None
        """The run from which the current one branched off, by a stop or a change of rate."""
        self._is_branching = False
        self._latest_groups: FitResult | None = None
        """The latest result, if its groups were fitted apart. An edit keeps most of them."""
        self._last_losses = np.empty(0)
        self._was_seen = False
        """Whether the run was seen before, as a cached or a saved one was, and so does not play."""
        self._columns: frozenset[str] = frozenset()
        document.changed.connect(self._follow)
        document.restored.connect(self._restore)
        self.cache.filled.connect(self._overlay)
        self._stream.drawn.connect(self._announce)
        self.trials.drawn.connect(self.drawing_changed)

    # What is on show

    @property
    def pending(self) -> bool:
        """Whether a project is open and its fit has neither arrived nor failed yet."""
        if self._document.project is None:
            return False
        return self.plotted is None and not self.error_message

    @property
    def own_drawing(self) -> Drawing | None:
        """The drawing of the current fit: of its result, or else of its run so far."""
        return self.plotted.drawing if self.plotted else self._stream.drawing

    @property
    def drawing(self) -> Drawing | None:
        """The drawing that the panes show: a trial's, or else the fit's own."""
        return self.trials.shown.drawing if self.trials.shown else self.own_drawing

    @property
    def position(self) -> float:
        """The position along the run of `drawing` that is shown."""
        return self.trials.shown.position if self.trials.shown else self.playback.position

    @property
    def showing_trial(self) -> bool:
        """Whether the plots show something that the user is trying, and not the fit itself."""
        return self.trials.shown is not None

    # The run

    @property
    def watchable(self) -> bool:
        """Whether the fit has a run of steps that is worth playing."""
        if self.own_drawing is None:
            return False
        fit = self.own_drawing.fit
        has_path = fit.is_running or (fit.steps and np.isfinite(fit.trace.losses[-1]))
        if not (has_path and fit.model.optimizer.iterative):
            return False
        # A search leaves the automatic method only a last polish to do.
        return bool(plays(fit) or fit.spec.start or fit.frame.has_terms)

    @property
    def stoppable(self) -> bool:
        """Whether the run is being computed, or has not been played to its end."""
        return self.pending or (self.watchable and not self.playback.at_end)

    @property
    def is_in_mid_run(self) -> bool:
        """Whether the run has left its start, and could go on from the step on show."""
        if not (self.own_drawing and self.watchable and self.playback.step):
            return False
        return not self.playback.at_end or self.own_drawing.fit.status is Status.CANCELLED

    def refit(self) -> None:
        """Discard the current fit's result and run it again, to its end if it was stopped."""
        if fit_key := self._fit_key:
            self.cache.forget(replace(fit_key, stop=None))
            self._fit_key = None
            self._latest_groups = None
            self._last_losses = np.empty(0)
            if fit_key.stop is None:
                self._follow()
            else:
                self._document.edit("Run again", partial(stopped_at, step=None))

    def stop(self) -> None:
        """Make the step on show the result. If none is on show yet, end the run where it is."""
        if self.own_drawing and not self.playback.at_end:
            self._branch("Stop the run", partial(stopped_at, step=self.playback.step))
        elif self._result is None:
            self._worker.interrupt()

    def carry_on_at(self, rate: float | None) -> None:
        """Keep the run up to the step on show, and go on from there at another learning rate."""
        change = partial(with_rate_after, step=self.playback.step, rate=rate)
        self._branch("Change the learning rate in mid-run", change)

    # Trials and previews

    def show_trial(self, job: TrialJob) -> None:
        """Pause the run, and draw a trial in its place until `end_trial` or the next edit."""
        if self.playback.playing:
            self.playback.pause()
        if drawing := self.own_drawing:
            own = Predecessor(drawing, self.playback.position, is_tried_on=True)
            result = self.plotted.result if self.plotted else None
            self.trials.request(job, TrialBase(drawing.fit, result, own))

    def end_trial(self) -> None:
        """Show the fit's own drawing again."""
        was_showing = self.showing_trial
        self.trials.clear()
        if was_showing:
            self.drawing_changed.emit()

    def set_preview(self, theta: Floats | None) -> None:
        """Set the parameters whose curve is drawn faintly. None removes that curve."""
        self.preview_theta = theta
        self.preview_changed.emit()

    # The view

    def choose_plot(self, pane: int, key: str) -> None:
        """Show the plot with this key in a pane."""
        self.view = replace(self.view, plots={**self.view.plots, pane: key})
        self._replot()

    def choose(self, pane: int, plot: str, key: str, value: str) -> None:
        """Set one option of a plot in a pane."""
        self.view = self.view.choosing(pane, plot, key, value)
        self._replot()

    def focus(self, group: str) -> None:
        """Make this group the one that the plots follow."""
        self.view = replace(self.view, group=group)
        self._replot()

    def export_source_job(self) -> Callable[[Progress], ExportSource] | None:
        """Return a job that makes an `ExportSource`, or None if there is no finished fit.

        The source is of the fit that is on show now, whenever the job runs.
        """
        project = self._document.project
        result = self._result
        if project is None or result is None:
            return None
        results = self.cache.results
        plots = self.view.plots_of(result.fit)
        group = self.view.group
        return lambda progress: ExportSource(project, result, progress, results, plots, group)

    # Following the document

    def _restore(self, snapshot: Snapshot) -> None:
        self.view = snapshot.view
        self._columns = snapshot.project.origin.columns

    def _branch(self, label: str, change: Callable[[Project], Project]) -> None:
        """Make an edit that leaves the run as it is up to the step on show."""
        self._is_branching = True
        self._document.edit(label, change)
        self._is_branching = False

    def _follow(self) -> None:
        """Plot the document's current fit, computing it first unless it is cached."""
        project = self._document.project
        if project is None:
            return
        if project.origin.columns != self._columns:
            self._columns = project.origin.columns
            self.view = View(self.view.plots)
        self.cache.tidy()
        before = self._fit_key
        fit_key = self._fit_key = fit_keys_of(project)[project.current]
        if before and before.is_same(fit_key) and self.own_drawing:
            # The edit was to something else, such as a name, and a run under way goes on.
            self.trials.clear()
            self._announce()
            self._replot()
            return

        drawing = self.own_drawing if self._is_branching else None
        self._clear()
        self._interrupted = Predecessor(drawing, self.playback.position) if drawing else None
        known = self.cache.find(fit_key)
        saved = self.cache.record_of(fit_key)
        if known and not isinstance(known, str):
            self._was_seen = True
            self._plot(known)
            return
        self._was_seen = saved is not None
        job = partial(compute_result, fit_key, saved=saved, earlier=self._latest_groups)
        if drawing:
            job = partial(result_from, fit_key, drawing.fit, self.playback.index)
        self._fitting = self._worker.submit(job, self._adopt, self._fail)
        self._stream.watch(self._fitting, self._first_step, self._interrupted)

    @property
    def _first_step(self) -> int | None:
        """The step from which the current run is to be played, or None if it was seen before."""
        if self._was_seen:
            return None
        return self.playback.step if self._interrupted else 0

    def _adopt(self, result: FitResult) -> None:
        """Cache and plot a result. If its run was canceled, record the stop as an edit instead."""
        assert self._fit_key
        self._stream.stop_polling()
        step = max(result.cancelled_steps, default=None) if self._fitting.cancelled else None
        if step in (None, self._fit_key.stop):
            self.cache.put(self._fit_key, result)
            self._plot(result)
        else:
            self.cache.put(replace(self._fit_key, stop=step), result)
            self._branch("Stop the run", partial(stopped_at, step=step))

    def _fail(self, error: Exception) -> None:
        self._clear(explained(error), getattr(error, "remedy", None))

    def _clear(self, error_message: str = "", remedy: Remedy | None = None) -> None:
        if self.playback.playing:
            self._last_losses = np.empty(0)  # it was not seen to its end
        self.trials.clear()
        self._stream.close()
        self.plotted = None
        self._result = None
        self._interrupted = None
        self.error_message = error_message
        self.remedy = remedy
        self.preview_theta = None
        self._announce()
        self.playback.pause()

    def _announce(self) -> None:
        self.changed.emit()
        self.drawing_changed.emit()

    # Plotting a result

    def _plot_inputs(self) -> PlotInputs:
        project = self._document.project
        assert project
        others = overlaid_among(project, self.cache.results)
        title = project.titles[project.current] if others else ""
        return PlotInputs(self.view, title, others)

    def _overlay(self) -> None:
        """Plot again if the results of the overlaid fits have changed."""
        if self.plotted and self.plotted.drawing.inputs != self._plot_inputs():
            self._replot()

    def _replot(self) -> None:
        if self._result:
            self._plot(self._result)

    def _plot(self, result: FitResult) -> None:
        """Prepare a result's plots in the background, on the axes of its run if that is on show."""
        self._result = result
        self._latest_groups = result if result.whole else None
        streamed = self._stream.drawing
        predecessor = self._interrupted
        # A run that ends before its first step is played is better framed by its result alone.
        if streamed and self.playback.index:
            predecessor = Predecessor(streamed, self.playback.position)
        job = partial(plot_result, result, self._plot_inputs(), self.plotted, predecessor)
        self._worker.submit(job, self._show, self._fail)

    def _show(self, plotted: PlottedResult) -> None:
        before = self.plotted
        self.plotted = plotted
        if before is None:
            self._start_playback(plotted)
        elif before.fit is not plotted.fit:
            self.playback.load(plotted.fit.trace.steps)
        self._stream.close()
        self._interrupted = None
        self._announce()
        self.cache.fill()
        self._overlay()

    def _start_playback(self, plotted: PlottedResult) -> None:
        """Play a new result from as far as its run has been seen, which may be to its end."""
        trace = plotted.fit.trace
        was_seen = self._was_seen or np.array_equal(trace.losses, self._last_losses)
        self._last_losses = trace.losses
        is_streamed = self._stream.drawing is not None
        if plotted.result.status is Status.CANCELLED or not (self.watchable and plays(plotted.fit)):
            self.playback.load(trace.steps)
        elif is_streamed and not (was_seen and self.playback.playing):
            self.playback.extend(trace.steps)
        else:
            self.playback.load(trace.steps, from_step=None if was_seen else self._first_step)
