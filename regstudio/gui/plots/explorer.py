"""Lets the pointer explore a live film: probe it, set the start on it, turn it, zoom into it."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from regstudio.charts.chart import Box, Chart, Film
from regstudio.charts.live import Live, Probe
from regstudio.feedback.progress import Progress
from regstudio.gui.context import Context
from regstudio.gui.plots.view import ChartView, Drag
from regstudio.gui.worker import Worker
from regstudio.project.fit_edits import restarted

SETTLE_MILLISECONDS = 90


class Explorer(QObject):
    changed = Signal()

    def __init__(self, context: Context, view: ChartView) -> None:
        super().__init__(view)
        self._document, self._results, self._view = context.document, context.results, view
        self._live: Live | None = None
        self._film: Film | None = None
        self._probe: Probe | None = None
        self._turn = (0.0, 0.0)
        self._prober, self._refiner, self._starter = Worker(self), Worker(self), Worker(self)
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._refine)
        view.zoomed.connect(self._settle.start)
        view.hovered.connect(self._hover)
        view.dragged.connect(self._drag)
        self._results.ghost_changed.connect(self._haunt)

    def explore(self, live: Live | None) -> None:
        for worker in (self._prober, self._refiner, self._starter):
            worker.abandon()
        self._settle.stop()
        self._live, self._film, self._probe = live, live, None
        if live and live.turned:
            self._view.grab_drags(Qt.CursorShape.OpenHandCursor, "Drag to turn the surface")
            self._film = live.turned(*self._turn)
        elif live and live.probe:
            self._view.grab_drags(Qt.CursorShape.CrossCursor, "Click or drag to set the start")

    def sharpen(self) -> None:
        """Go on from the first picture, once that is on show."""
        self._refine(level=1)

    @np.errstate(all="ignore")
    def chart_at(self, position: float) -> Chart | None:
        if self._live is None or self._film is None:
            return None
        chart, ghost = self._film(position), self._results.ghost
        if self._probe:
            return replace(chart, layers=(*chart.layers, *self._probe.layers))
        if self._live.ghost and ghost is not None:
            return replace(chart, layers=(*chart.layers, *self._live.ghost(ghost)))
        return chart

    @property
    def reading(self) -> str:
        return self._probe.text if self._probe else ""

    def _refine(self, level: int = 0) -> None:
        if self._live is None or level >= len(self._live.refinements) or not self._view.chart:
            return
        refinement = self._live.refinements[level]

        @np.errstate(all="ignore")
        def job(box: Box, progress: Progress) -> Film:
            return refinement(box, progress)

        def adopt(film: Film) -> None:
            self._film = film
            self.changed.emit()
            self._refine(level + 1)

        self._refiner.submit(
            partial(job, self._view.window_shown), adopt, self._document.alerts.report
        )

    def _hover(self, place: tuple[float, float] | None, starting: bool = False) -> None:
        if self._live is None or (probe := self._live.probe) is None or self._results.previewing:
            return
        if place is None:
            self._prober.abandon()
            self._show_probe(None)
        elif starting:  # on a worker of its own, or the next hover would replace it
            self._starter.submit(lambda _: probe(*place), self._start, self._document.alerts.report)
        else:
            report = self._document.alerts.report
            self._prober.submit(lambda _: probe(*place), self._show_probe, report)

    def _show_probe(self, probe: Probe | None) -> None:
        self._probe = probe
        self._results.haunt(probe.theta if probe else None)
        self.changed.emit()

    def _start(self, probe: Probe | None) -> None:
        if probe and (scene := self._results.scene):
            start = scene.fit.start_at(probe.theta)
            self._document.edit("Move the start", partial(restarted, start=start))

    def _drag(self, drag: Drag) -> None:
        if self._live and self._live.turned:
            self._turn = self._turn[0] + drag.across, min(max(self._turn[1] + drag.up, -0.5), 0.3)
            self._film = self._live.turned(*self._turn)
            self.changed.emit()
        else:
            self._hover((drag.x, drag.y), starting=drag.ended)

    def _haunt(self) -> None:
        if self._live and self._live.ghost:
            self.changed.emit()
