"""Keeps the density image of all rows up to date with the step and the zoom, in the background."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from regstudio.charts.chart import Chart
from regstudio.charts.density_source import DensitySource, Raster, rasterize, with_raster
from regstudio.feedback.progress import Progress
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.alerts import Alerts

BIN_PIXELS = 1.5
"""The side of one bin of the density image."""


class Rasterizer(QObject):
    """The source of a view's density image, which it computes on a worker.

    A pass is never canceled for a newer one, or an animated chart would never get its image.
    """

    changed = Signal()
    """Emitted when a new image is ready."""

    def __init__(self, alerts: Alerts, view: ChartView) -> None:
        super().__init__(view)
        self._alerts = alerts
        self._view = view
        self._worker = Worker(self, quiet=True)
        self._density_sources: Sequence[DensitySource] = ()
        self._latest: tuple[Chart, float]
        """The chart and the position that were last drawn."""
        self._asked: object = None
        """All that the last pass depended on."""
        self.raster: Raster | None = None

    def follow(self, density_sources: Sequence[DensitySource], keeps_image: bool = False) -> None:
        """Switch to other sources of rows. The old image may stand in until theirs is ready."""
        self._worker.abandon()
        self._density_sources = density_sources
        self._asked = None
        if not keeps_image:
            self.raster = None

    def completed(self, chart: Chart, position: float) -> Chart:
        """Return the chart with the latest image, and request a newer one if that is stale."""
        if self._density_sources:
            self._request(chart, position)
        return with_raster(chart, self.raster) if self.raster else chart

    def _request(self, chart: Chart, position: float) -> None:
        """Start a pass over the rows, unless one is under way or the last was for this picture."""
        self._latest = chart, position
        density_sources = self._density_sources
        box = self._view.shares_shown
        size = self._view.picture.size()
        bins = int(size.width() / BIN_PIXELS), int(size.height() / BIN_PIXELS)
        is_animated = any(source.moves for source in density_sources)
        wanted = (chart.x, chart.y, box, bins, position if is_animated else 0.0)

        def job(progress: Progress) -> Raster:
            return rasterize(density_sources, chart, position, box, bins)

        if wanted != self._asked and not self._worker.progress and self._view.isVisible():
            self._asked = wanted
            self._worker.submit(job, self._adopt, self._alerts.report)

    def _adopt(self, raster: Raster) -> None:
        self.raster = raster
        # The step or the zoom may have changed during the pass.
        self._request(*self._latest)
        self.changed.emit()
