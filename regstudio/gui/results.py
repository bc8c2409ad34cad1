"""The fit and the plots that follow from the document, kept up to date in the background."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from regstudio.charts.registry import plays
from regstudio.compute.arrays import Floats
from regstudio.export.subject import Subject
from regstudio.feedback.notes import Remedy
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import stopped
from regstudio.fitting.fit import Fit
from regstudio.fitting.run import Status
from regstudio.fitting.summary import Summary
from regstudio.gui.alerts import explained
from regstudio.gui.document import Document
from regstudio.gui.playback import Playback
from regstudio.gui.scene import Scene, Staging, scene_of
from regstudio.gui.shelf import Shelf
from regstudio.gui.worker import Worker
from regstudio.models.forms import Form
from regstudio.project.kept_edits import stopped_at
from regstudio.project.manifest import Snapshot
from regstudio.project.results import Question, answer, overlaid_among, questions_of
from regstudio.project.view import View

Trial = Callable[[Fit, Progress], Fit]


class Results(QObject):
    """`scene` is None from the moment that the document changes until its own fit is ready."""

    changed = Signal()
    ghost_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.scene: Scene | None = None
        self.trouble = ""
        """Why there is no fit, once that is known."""
        self.remedy: Remedy | None = None
        self.previewing = False
        """Whether the scene shows values that the user is trying, and not the fit's own run."""
        self._next_preview: Trial | None = None
        self._previews_the_end = False
        self.ghost: Floats | None = None
        """The parameters under the pointer, whose curve is drawn faintly."""
        self.playback = Playback(self)
        self.shelf, self.view = Shelf(document), View()
        self._document = document
        self._question: Question | None = None
        self._worker = Worker(self, patient=True)
        self._summary: Summary | None = None
        self._last_losses = np.empty(0)
        self._is_familiar = False
        """Whether the run was seen before, as a kept or a saved one was, and so does not play."""
        self._columns: frozenset[str] = frozenset()
        document.changed.connect(self._follow)
        document.restored.connect(self._restore)
        self.shelf.filled.connect(self._overlay)

    @property
    def pending(self) -> bool:
        return self._document.project is not None and self.scene is None and not self.trouble

    @property
    def watchable(self) -> bool:
        fit = self.scene and self.scene.fit
        has_path = fit and fit.steps and np.isfinite(fit.trace.losses[-1])
        if not (fit and has_path and fit.spec.optimizer.iterative) or self.previewing:
            return False
        # A search leaves the automatic method only a last polish to do.
        return bool(plays(fit) or fit.spec.start or fit.spec.form is Form.TERMS)

    def refit(self) -> None:
        if question := self._question:
            self.shelf.forget(replace(question, stop=None))
            self._question = None
            if question.stop is None:
                self._follow()
            else:
                self._document.edit("Run again", partial(stopped_at, step=None))

    def stop(self) -> None:
        """End the run where it is, whether that is being computed or being played."""
        if self._summary is None:
            self._worker.interrupt()
        elif self.scene and (project := self._document.project) and not self.playback.at_end:
            step = int(self.scene.fit.trace.steps[self.playback.index])
            job = partial(stopped, self._summary, step, project.origin.notes)
            self._withdraw()
            self._worker.submit(job, self._adopt, self._fail)

    def preview(self, trial: Trial, at_end: bool = False) -> None:
        """Draw a variant of the fit. Those that arrive meanwhile wait, and the last wins."""
        if self._summary is None:
            return
        self._previews_the_end = at_end
        is_drawing = self.previewing and self._worker.progress
        self.previewing, self._next_preview = True, trial if is_drawing else None
        if not is_drawing:
            self._draw(self._summary, trial)

    def haunt(self, theta: Floats | None) -> None:
        self.ghost = theta
        self.ghost_changed.emit()

    def choose_plot(self, pane: int, key: str) -> None:
        self.view = replace(self.view, plots={**self.view.plots, pane: key})
        self._replot()

    def choose(self, pane: int, plot: str, key: str, value: str) -> None:
        self.view = self.view.choosing(pane, plot, key, value)
        self._replot()

    def focus(self, group: str) -> None:
        self.view = replace(self.view, group=group)
        self._replot()

    def subject_job(self) -> Callable[[Progress], Subject] | None:
        """Of the finished fit that is on show now, whenever the job runs."""
        project, summary = self._document.project, self._summary
        if project is None or summary is None:
            return None
        shown = self.shelf.results, self.view.plots_of(summary.fit), self.view.group
        return lambda progress: Subject(project, summary, progress, *shown)

    def _restore(self, snapshot: Snapshot) -> None:
        self.view, self._columns = snapshot.view, snapshot.project.origin.columns

    def _follow(self) -> None:
        if (project := self._document.project) is None:
            return
        if project.origin.columns != self._columns:
            self._columns, self.view = project.origin.columns, View(self.view.plots)
        self.shelf.tidy()
        before, self._question = self._question, questions_of(project)[project.current]
        known = self.shelf.find(self._question)
        if not (before and before.is_same(self._question) and self.scene) or self.previewing:
            self._withdraw()
        if isinstance(known, Summary):
            self._is_familiar = True
            self._plot(known)
        else:
            saved = self.shelf.record_of(self._question)
            self._is_familiar = saved is not None
            self._worker.submit(
                partial(answer, self._question, saved=saved), self._adopt, self._fail
            )

    def _adopt(self, summary: Summary) -> None:
        assert self._question
        cut_short = [fit.steps for fit in summary.fits if fit.status is Status.CANCELLED]
        if cut_short and self._question.stop is None:
            self.shelf.put(replace(self._question, stop=max(cut_short)), summary)
            self._document.edit("Stop the run", partial(stopped_at, step=max(cut_short)))
        else:
            self.shelf.put(self._question, summary)
            self._plot(summary)

    def _overlay(self) -> None:
        if (
            self.scene
            and not self.previewing
            and self.scene.staging != self._staging(self.scene.summary)
        ):
            self._replot()

    def _staging(self, summary: Summary) -> Staging:
        project = self._document.project
        assert project
        others = overlaid_among(project, self.shelf.results)
        return Staging(
            summary, self.view.group, project.titles[project.current] * bool(others), others
        )

    def _withdraw(self, trouble: str = "", remedy: Remedy | None = None) -> None:
        self.previewing, self._next_preview, self.remedy = False, None, remedy
        if self.playback.playing:
            self._last_losses = np.empty(0)  # it was not seen to its end
        self.scene, self._summary, self.trouble, self.ghost = None, None, trouble, None
        self.changed.emit()
        self.playback.go_to(self.playback.index)

    def _replot(self) -> None:
        if self._summary:
            self._plot(self._summary)

    def _plot(self, summary: Summary) -> None:
        self._summary = summary
        self._draw(summary)

    def _draw(self, summary: Summary, trial: Trial | None = None) -> None:
        staging, wanted, before = (
            self._staging(summary),
            self.view.plots_of(summary.fit),
            self.scene,
        )

        def job(progress: Progress) -> Scene:
            if trial is None:
                return scene_of(staging, wanted, before, progress)
            fit = summary.fit_of(staging.group)
            tried = replace(staging, summary=summary.with_run(fit, trial(fit, progress)))
            return scene_of(tried, wanted, None, progress)

        self._worker.submit(job, self._show, self._fail)

    def _show(self, scene: Scene) -> None:
        before, self.scene = self.scene, scene
        if self.previewing:
            self.playback.load(scene.fit.trace, playing=False)
            self.playback.position *= self._previews_the_end
        elif before and before.fit is not scene.fit:
            self.playback.load(scene.fit.trace, playing=False)
        elif before is None:
            losses = scene.fit.trace.losses
            seen = self._is_familiar or np.array_equal(losses, self._last_losses)
            seen = seen or scene.summary.status is Status.CANCELLED
            self.playback.load(scene.fit.trace, self.watchable and plays(scene.fit) and not seen)
            self._last_losses = losses
        self.changed.emit()
        if self._next_preview is not None:
            self.preview(self._next_preview, self._previews_the_end)
        elif not self.previewing:
            self.shelf.fill()
            self._overlay()

    def _fail(self, error: Exception) -> None:
        self._withdraw(explained(error), getattr(error, "remedy", None))
