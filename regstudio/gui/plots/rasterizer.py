"""Keeps the picture of all rows up to date with the step and the zoom, in the background."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from regstudio.charts.chart import Chart
from regstudio.charts.density_source import DensitySource, Raster, rasterize, with_raster
from regstudio.feedback.progress import Progress
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.alerts import Alerts

BIN_PIXELS = 1.5


class Rasterizer(QObject):
    """A pass is never cut short for a newer one, or a moving picture would never be drawn."""

    changed = Signal()

    def __init__(self, alerts: Alerts, view: ChartView) -> None:
        super().__init__(view)
        self._alerts, self._view, self._worker = alerts, view, Worker(self, quiet=True)
        self._density_sources: Sequence[DensitySource] = ()
        self._latest: tuple[Chart, float]
        self._asked: object = None
        self.raster: Raster | None = None

    def follow(self, density_sources: Sequence[DensitySource]) -> None:
        self._worker.abandon()
        self._density_sources, self._asked, self.raster = density_sources, None, None

    def completed(self, chart: Chart, position: float) -> Chart:
        """With the latest picture, and asking for a newer one if that is out of date."""
        if not self._density_sources:
            return chart
        self._latest = chart, position
        density_sources, box, size = (
            self._density_sources,
            self._view.shares_shown,
            self._view.picture.size(),
        )
        bins = int(size.width() / BIN_PIXELS), int(size.height() / BIN_PIXELS)
        wanted = (
            chart.x,
            chart.y,
            box,
            bins,
            position * any(density_source.moves for density_source in density_sources),
        )

        def job(progress: Progress) -> Raster:
            return rasterize(density_sources, chart, position, box, bins)

        if wanted != self._asked and not self._worker.progress and self._view.isVisible():
            self._asked = wanted
            self._worker.submit(job, self._adopt, self._alerts.report)
        return with_raster(chart, self.raster) if self.raster else chart

    def _adopt(self, raster: Raster) -> None:
        self.raster = raster
        self.completed(*self._latest)
        self.changed.emit()
