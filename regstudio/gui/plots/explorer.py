"""Lets the pointer explore a chart: probe it, set the start on it, turn it, zoom into it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from regstudio.charts.chart import Chart, ChartAnimation
from regstudio.charts.interactive import InteractiveChart, Probe
from regstudio.compute.quiet import quietly
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.pointer import Drag
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.project.fit_edits import restarted

ZOOM_DELAY_MILLISECONDS = 90
"""How long zooming must pause before the chart is computed again for the new limits."""
LEAST_TILT = -0.5
MOST_TILT = 0.3
"""How far a surface can be dragged down and up, as shares of the view's height."""


class Explorer(QObject):
    """The controller that probes, rotates and refines an `InteractiveChart` in a view."""

    changed = Signal()
    """Emitted when the chart needs to be drawn again."""

    def __init__(self, context: Context, view: ChartView) -> None:
        super().__init__(view)
        self._document = context.document
        self._results = context.results
        self._view = view
        self._interactive: InteractiveChart | None = None
        self._animation: ChartAnimation | None = None
        self._probe: Probe | None = None
        self._rotation = (0.0, 0.0)
        self._prober = Worker(self)
        self._refiner = Worker(self)
        self._starter = Worker(self)
        self._zoom_timer = QTimer(self, singleShot=True, interval=ZOOM_DELAY_MILLISECONDS)
        self._zoom_timer.timeout.connect(self._refine)
        view.zoomed.connect(self._zoom_timer.start)
        self._document.began.connect(self._forget_rotation)
        view.pointer.hovered.connect(self._hover)
        view.pointer.dragged.connect(self._drag)
        self._results.trials.preview_changed.connect(self._redraw_preview)

    def explore(self, interactive: InteractiveChart | None) -> None:
        """Switch to another chart, or to none, and abandon all work on the previous one."""
        for worker in (self._prober, self._refiner, self._starter):
            worker.abandon()
        self._zoom_timer.stop()
        self._interactive = interactive
        self._animation = interactive
        self._probe = None
        if interactive and interactive.rotated:
            self._view.pointer.grab_drags(Qt.CursorShape.OpenHandCursor, "Drag to turn the surface")
            self._animation = interactive.rotated(*self._rotation)
        elif interactive and interactive.probe:
            self._view.pointer.grab_drags(
                Qt.CursorShape.CrossCursor, "Click or drag to set the start"
            )
        elif interactive and interactive.options_at:
            self._view.pointer.grab_drags(
                Qt.CursorShape.PointingHandCursor, "Click to choose this value"
            )

    def start_refining(self) -> None:
        """Start the chart's further refinements, once its first picture is on show."""
        self._refine(level=1)

    @quietly
    def chart_at(self, position: float) -> Chart | None:
        """Return the chart at a playback position, with the layers of any probe or preview."""
        if self._interactive is None or self._animation is None:
            return None
        chart = self._animation(position)
        theta = self._results.trials.preview_theta
        if self._probe:
            return replace(chart, layers=(*chart.layers, *self._probe.layers))
        if self._interactive.preview_layers and theta is not None:
            return replace(chart, layers=(*chart.layers, *self._interactive.preview_layers(theta)))
        return chart

    @property
    def reading(self) -> str:
        """The text that describes the point under the pointer, or "" if none is probed."""
        return self._probe.text if self._probe else ""

    def _refine(self, level: int = 0) -> None:
        """Compute the refinements for the visible limits, from this level on, one at a time."""
        if self._interactive is None or not self._view.chart:
            return
        if level >= len(self._interactive.refinements):
            return
        refinement = quietly(self._interactive.refinements[level])

        def adopt(animation: ChartAnimation) -> None:
            self._animation = animation
            self.changed.emit()
            self._refine(level + 1)

        box = self._view.window_shown
        self._refiner.submit(partial(refinement, box), adopt, self._document.alerts.report)

    def _hover(self, place: tuple[float, float] | None) -> None:
        if not self._can_probe:
            return
        if place is None:
            self._prober.abandon()
            self._show_probe(None)
        else:
            self._probe_at(place, self._prober, self._show_probe)

    @property
    def _can_probe(self) -> bool:
        has_probe = self._interactive is not None and self._interactive.probe is not None
        return has_probe and not self._results.showing_trial

    def _probe_at(
        self, place: tuple[float, float], worker: Worker, adopt: Callable[[Probe | None], None]
    ) -> None:
        assert self._interactive and self._interactive.probe
        probe = self._interactive.probe
        worker.submit(lambda _: probe(*place), adopt, self._document.alerts.report)

    def _show_probe(self, probe: Probe | None) -> None:
        self._probe = probe
        self._results.trials.set_preview(probe.theta if probe else None)
        self.changed.emit()

    def _move_start(self, probe: Probe | None) -> None:
        drawing = self._results.own_drawing
        if probe and drawing:
            start = drawing.fit.start_at(probe.theta)
            self._document.edit("Move the start", partial(restarted, start=start))

    def _drag(self, drag: Drag) -> None:
        if self._interactive and self._interactive.rotated:
            turn, tilt = self._rotation
            turn += drag.across
            tilt = min(max(tilt + drag.up, LEAST_TILT), MOST_TILT)
            self._rotation = (turn, tilt)
            self._animation = self._interactive.rotated(turn, tilt)
            self.changed.emit()
        elif self._interactive and self._interactive.options_at:
            if drag.ended:
                options = self._interactive.options_at(drag.x)
                self._document.set_options("Choose a value on the plot", **options)
        elif not drag.ended:
            self._hover((drag.x, drag.y))
        elif self._can_probe:  # on a worker of its own, or the next hover would replace it
            self._probe_at((drag.x, drag.y), self._starter, self._move_start)

    def _forget_rotation(self) -> None:
        self._rotation = (0.0, 0.0)

    def _redraw_preview(self) -> None:
        if self._interactive and self._interactive.preview_layers:
            self.changed.emit()
