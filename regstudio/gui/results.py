"""The fit and the plots that follow from the document, kept up to date in the background."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from regstudio.charts.dots import Dots
from regstudio.charts.options import Choices
from regstudio.charts.registry import Reel, default_plots, plays, plots_for, prepare
from regstudio.data.table import Floats
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit, fit_table
from regstudio.fitting.run import Status
from regstudio.fitting.summary import Summary, summarize
from regstudio.gui.alerts import explained
from regstudio.gui.document import Document
from regstudio.gui.playback import Playback
from regstudio.gui.worker import Worker
from regstudio.models.forms import Form
from regstudio.project.fit_edits import in_effect
from regstudio.project.project import Project

Trial = Callable[[Fit, Progress], Fit]


@dataclass(frozen=True, eq=False)
class Scene:
    summary: Summary
    wanted: list[tuple[str, Choices]]
    reels: tuple[Reel, ...]
    rates: tuple[float, float]
    """The automatic learning rate at the start, and the limit of stability at the minimum."""

    @property
    def fit(self) -> Fit:
        return self.summary.fit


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
        self._document = document
        self._worker = Worker(self)
        self._summary: Summary | None = None
        self._last_losses = np.empty(0)
        self._plots: dict[int, str] = {}
        self._choices: dict[tuple[int, str], Choices] = {}
        self._columns: frozenset[str] = frozenset()
        document.changed.connect(self.refit)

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
        if project := self._document.project:
            if project.origin.columns != self._columns:
                self._columns, self._choices = project.origin.columns, {}
            self._withdraw()
            self._worker.submit(partial(_fit, project), self._plot, self._fail)

    def stop(self) -> None:
        """End the run where it is, whether that is being computed or being played."""
        if self._summary is None:
            self._worker.interrupt()
        elif self.scene and (project := self._document.project) and not self.playback.at_end:
            fit = self.scene.fit.stopped_at(self.playback.index)
            self._withdraw()
            self._worker.submit(
                partial(_stopped, fit, project.origin.notes), self._plot, self._fail
            )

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
        self._plots[pane] = key
        self._replot()

    def choose(self, pane: int, plot: str, key: str, value: str) -> None:
        self._choices[pane, plot] = {**self._choices.get((pane, plot), {}), key: value}
        self._replot()

    def _withdraw(self, trouble: str = "", remedy: Remedy | None = None) -> None:
        self.previewing, self._next_preview, self.remedy = False, None, remedy
        if self.playback.playing:
            self._last_losses = np.empty(0)  # it was not seen to its end
        self.scene, self._summary, self.trouble, self.ghost = None, None, trouble, None
        self.playback.go_to(self.playback.index)
        self.changed.emit()

    def _replot(self) -> None:
        if self._summary:
            self._plot(self._summary)

    def _plot(self, summary: Summary) -> None:
        self._summary = summary
        self._draw(summary)

    def _draw(self, summary: Summary, trial: Trial | None = None) -> None:
        suitable, defaults = plots_for(summary.fit), enumerate(default_plots(summary.fit))
        chosen = {pane: key for pane, key in self._plots.items() if key in suitable}
        keys = [chosen.get(pane, key) for pane, key in defaults]
        wanted = [(key, self._choices.get((pane, key), {})) for pane, key in enumerate(keys)]
        before = self.scene

        def job(progress: Progress) -> Scene:
            shown = replace(summary, fit=trial(summary.fit, progress)) if trial else summary
            return _scene(shown, wanted, before, progress)

        self._worker.submit(job, self._show, self._fail)

    def _show(self, scene: Scene) -> None:
        is_new, self.scene = self.scene is None, scene
        if self.previewing:
            self.playback.load(scene.fit.trace, playing=False)
            self.playback.position *= self._previews_the_end
        elif is_new:
            losses = scene.fit.trace.losses
            seen = np.array_equal(losses, self._last_losses) or scene.fit.status is Status.CANCELLED
            self.playback.load(scene.fit.trace, self.watchable and plays(scene.fit) and not seen)
            self._last_losses = losses
        self.changed.emit()
        if self._next_preview is not None:
            self.preview(self._next_preview, self._previews_the_end)

    def _fail(self, error: Exception) -> None:
        self._withdraw(explained(error), getattr(error, "remedy", None))


def _fit(project: Project, progress: Progress) -> Summary:
    fit = fit_table(project.table, in_effect(project.spec), project.excluded, progress)
    return summarize(fit, project.origin.notes, progress)


def _stopped(fit: Fit, notes: tuple[Note, ...], progress: Progress) -> Summary:
    return summarize(fit, notes, progress)


def _scene(
    summary: Summary, wanted: list[tuple[str, Choices]], before: Scene | None, progress: Progress
) -> Scene:
    """A plot that has not changed is taken over from the scene before."""
    dots, reels = Dots.drawable(summary.fit), list[Reel]()
    for pane, plot in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if before and before.summary is summary and before.wanted[pane] == plot:
            reels.append(before.reels[pane])
        else:
            reels.append(prepare(plot[0], dots, plot[1]))
    return Scene(summary, wanted, tuple(reels), _rates(summary.fit))


def _rates(fit: Fit) -> tuple[float, float]:
    if not fit.spec.optimizer.takes_rate:
        return math.nan, math.nan
    with np.errstate(all="ignore"):
        modest = fit.problem.modest_rate(fit.problem.start)
        return math.nan if np.ndim(modest) else float(modest), fit.problem.stable_rate(fit.best)
