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
from regstudio.fitting.analysis import stopped
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.document import Document
from regstudio.gui.state.playback import Playback
from regstudio.gui.state.plotted_result import PlotInputs, PlottedResult, plot_result
from regstudio.gui.state.result_cache import ResultCache
from regstudio.optimizers.loop import Status
from regstudio.project.manifest import Snapshot
from regstudio.project.results import FitKey, compute_result, fit_keys_of, overlaid_among
from regstudio.project.saved_fit_edits import stopped_at
from regstudio.project.view import View

Trial = Callable[[Fit, Progress], Fit]
"""A job that makes a variant of a fit, such as one at values that the user is trying."""


class Results(QObject):
    """The current fit's result and plots, recomputed whenever the document changes.

    `plotted` is None from the moment that the document changes until its own fit is ready.
    """

    changed = Signal()
    """Emitted when `plotted` or `error_message` has been set or cleared."""
    preview_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.plotted: PlottedResult | None = None
        self.error_message = ""
        """The reason why there is no fit, once that is known."""
        self.remedy: Remedy | None = None
        """The change that would mend the error, if there is one."""
        self.showing_trial = False
        """Whether the plots show values that the user is trying, and not the fit's own run."""
        self._next_trial: Trial | None = None
        self._trial_at_end = False
        self.preview_theta: Floats | None = None
        """The parameters under the pointer, whose curve is drawn faintly."""
        self.playback = Playback(self)
        self.cache = ResultCache(document)
        self.view = View()
        self._document = document
        self._fit_key: FitKey | None = None
        self._worker = Worker(self, waits_after_cancel=True)
        self._result: FitResult | None = None
        self._last_losses = np.empty(0)
        self._was_seen = False
        """Whether the run was seen before, as a cached or a saved one was, and so does not play."""
        self._columns: frozenset[str] = frozenset()
        document.changed.connect(self._follow)
        document.restored.connect(self._restore)
        self.cache.filled.connect(self._overlay)

    @property
    def pending(self) -> bool:
        """Whether a project is open and its fit has neither arrived nor failed yet."""
        if self._document.project is None:
            return False
        return self.plotted is None and not self.error_message

    @property
    def watchable(self) -> bool:
        """Whether the fit on show has a run of steps that is worth playing."""
        if self.plotted is None or self.showing_trial:
            return False
        fit = self.plotted.fit
        has_path = fit.steps and np.isfinite(fit.trace.losses[-1])
        if not (has_path and fit.model.optimizer.iterative):
            return False
        # A search leaves the automatic method only a last polish to do.
        return bool(plays(fit) or fit.spec.start or fit.frame.has_terms)

    def refit(self) -> None:
        """Discard the current fit's result and run it again, to its end if it was stopped."""
        if fit_key := self._fit_key:
            self.cache.forget(replace(fit_key, stop=None))
            self._fit_key = None
            if fit_key.stop is None:
                self._follow()
            else:
                self._document.edit("Run again", partial(stopped_at, step=None))

    def stop(self) -> None:
        """End the run where it is, whether it is being computed or being played."""
        project = self._document.project
        if self._result is None:
            self._worker.interrupt()
        elif self.plotted and project and not self.playback.at_end:
            step = int(self.plotted.fit.trace.steps[self.playback.index])
            job = partial(stopped, self._result, step, project.origin.notes)
            self._clear()
            self._worker.submit(job, self._adopt, self._fail)

    def show_trial(self, trial: Trial, at_end: bool = False) -> None:
        """Draw a variant of the fit, at its first step or, with `at_end`, at its last.

        While one variant is being drawn, only the latest of those that arrive waits its turn.
        """
        if self._result is None:
            return
        self._trial_at_end = at_end
        is_drawing = self.showing_trial and self._worker.progress
        self.showing_trial = True
        if is_drawing:
            self._next_trial = trial
        else:
            self._next_trial = None
            self._draw(self._result, trial)
        if not is_drawing:
            self._draw(self._result, trial)

    def set_preview(self, theta: Floats | None) -> None:
        """Set the parameters whose curve is drawn faintly. None removes that curve."""
        self.preview_theta = theta
        self.preview_changed.emit()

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

    def _restore(self, snapshot: Snapshot) -> None:
        self.view = snapshot.view
        self._columns = snapshot.project.origin.columns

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
        self._fit_key = fit_keys_of(project)[project.current]
        known = self.cache.find(self._fit_key)
        is_same_fit = before and before.is_same(self._fit_key)
        if not (is_same_fit and self.plotted) or self.showing_trial:
            self._clear()
        if known and not isinstance(known, str):
            self._was_seen = True
            self._plot(known)
        else:
            saved = self.cache.record_of(self._fit_key)
            self._was_seen = saved is not None
            self._worker.submit(
                partial(compute_result, self._fit_key, saved=saved), self._adopt, self._fail
            )

    def _adopt(self, result: FitResult) -> None:
        """Cache and plot a result. If its run was canceled, record the stop as an edit instead."""
        assert self._fit_key
        cut_short = result.cancelled_steps
        if cut_short and self._fit_key.stop is None:
            self.cache.put(replace(self._fit_key, stop=max(cut_short)), result)
            self._document.edit("Stop the run", partial(stopped_at, step=max(cut_short)))
        else:
            self.cache.put(self._fit_key, result)
            self._plot(result)

    def _overlay(self) -> None:
        """Plot again if the results of the overlaid fits have changed."""
        if self.plotted is None or self.showing_trial:
            return
        if self.plotted.inputs != self._plot_inputs(self.plotted.result):
            self._replot()

    def _plot_inputs(self, result: FitResult) -> PlotInputs:
        project = self._document.project
        assert project
        others = overlaid_among(project, self.cache.results)
        title = project.titles[project.current] if others else ""
        return PlotInputs(result, self.view.group, title, others)

    def _clear(self, error_message: str = "", remedy: Remedy | None = None) -> None:
        self.showing_trial = False
        self._next_trial = None
        self.remedy = remedy
        if self.playback.playing:
            self._last_losses = np.empty(0)  # it was not seen to its end
        self.plotted = None
        self._result = None
        self.error_message = error_message
        self.preview_theta = None
        self.changed.emit()
        self.playback.go_to(self.playback.index)

    def _replot(self) -> None:
        if self._result:
            self._plot(self._result)

    def _plot(self, result: FitResult) -> None:
        self._result = result
        self._draw(result)

    def _draw(self, result: FitResult, trial: Trial | None = None) -> None:
        """Prepare the plots of a result, or of a trial variant of it, in the background."""
        inputs = self._plot_inputs(result)
        wanted = self.view.plots_of(result.fit)
        before = self.plotted

        def job(progress: Progress) -> PlottedResult:
            if trial is None:
                return plot_result(inputs, wanted, before, progress)
            fit = result.fit_of(inputs.group)
            tried = replace(inputs, result=result.with_run(fit, trial(fit, progress)))
            return plot_result(tried, wanted, None, progress)

        self._worker.submit(job, self._show, self._fail)

    def _show(self, plotted: PlottedResult) -> None:
        """Publish prepared plots, and start playback if their run has not been seen yet."""
        before = self.plotted
        self.plotted = plotted
        if self.showing_trial:
            self.playback.load(plotted.fit.trace, playing=False)
            if not self._trial_at_end:
                self.playback.position = 0.0
        elif before and before.fit is not plotted.fit:
            self.playback.load(plotted.fit.trace, playing=False)
        elif before is None:
            losses = plotted.fit.trace.losses
            was_seen = (
                self._was_seen
                or np.array_equal(losses, self._last_losses)
                or plotted.result.status is Status.CANCELLED
            )
            should_play = self.watchable and plays(plotted.fit) and not was_seen
            self.playback.load(plotted.fit.trace, playing=should_play)
            self._last_losses = losses
        self.changed.emit()
        if self._next_trial is not None:
            self.show_trial(self._next_trial, self._trial_at_end)
        elif not self.showing_trial:
            self.cache.fill()
            self._overlay()

    def _fail(self, error: Exception) -> None:
        self._clear(explained(error), getattr(error, "remedy", None))
