"""Keeps the picture of all rows up to date with the step and the zoom, in the background."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from regstudio.charts.chart import Chart
from regstudio.charts.crowd import Crowd, Gathering, among_all, gathered
from regstudio.feedback.progress import Progress
from regstudio.gui.alerts import Alerts
from regstudio.gui.plots.view import ChartView
from regstudio.gui.worker import Worker

BIN_PIXELS = 1.5


class Gatherer(QObject):
    """A pass is never cut short for a newer one, or a moving picture would never be drawn."""

    changed = Signal()

    def __init__(self, alerts: Alerts, view: ChartView) -> None:
        super().__init__(view)
        self._alerts, self._view, self._worker = alerts, view, Worker(self, quiet=True)
        self._crowds: Sequence[Crowd] = ()
        self._latest: tuple[Chart, float]
        self._asked: object = None
        self.gathering: Gathering | None = None

    def follow(self, crowds: Sequence[Crowd]) -> None:
        self._worker.abandon()
        self._crowds, self._asked, self.gathering = crowds, None, None

    def completed(self, chart: Chart, position: float) -> Chart:
        """With the latest picture, and asking for a newer one if that is out of date."""
        if not self._crowds:
            return chart
        self._latest = chart, position
        crowds, box, size = self._crowds, self._view.shares_shown, self._view.picture.size()
        bins = int(size.width() / BIN_PIXELS), int(size.height() / BIN_PIXELS)
        wanted = chart.x, chart.y, box, bins, position * any(crowd.moves for crowd in crowds)

        def job(progress: Progress) -> Gathering:
            return gathered(crowds, chart, position, box, bins)

        if wanted != self._asked and not self._worker.progress and self._view.isVisible():
            self._asked = wanted
            self._worker.submit(job, self._adopt, self._alerts.report)
        return among_all(chart, self.gathering) if self.gathering else chart

    def _adopt(self, gathering: Gathering) -> None:
        self.gathering = gathering
        self.completed(*self._latest)
        self.changed.emit()
