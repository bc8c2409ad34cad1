"""The status bar: passing remarks, and the progress of whatever runs in the background."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alerts
from regstudio.gui.widgets.basic import button, frame, label, row

POLL_MILLISECONDS = 150
REMARK_MILLISECONDS = 8000


class Activity(QStatusBar):
    def __init__(self, alerts: Alerts, workers: list[Worker]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workers: list[Worker] = []
        self._label, self._bar = label(role="muted"), QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self.cancel_button = button("Cancel", self._cancel)
        self.cancel_button.setStyleSheet("padding: 0 8px")
        self.gauge = frame("panel", row(None, self._label, self._bar, self.cancel_button))
        self.addPermanentWidget(self.gauge)
        self.setFixedHeight(self.fontMetrics().height() + 9)
        self.gauge.hide()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        alerts.remarked.connect(self._remark)
        self.watch(workers)

    def watch(self, workers: list[Worker]) -> None:
        for worker in (one for one in workers if not one.quiet):
            self._workers.append(worker)
            worker.busy_changed.connect(self._watch)

    def _remark(self, text: str) -> None:
        self.showMessage(text, REMARK_MILLISECONDS)

    def _watch(self) -> None:
        """A job that ends before the first poll never shows the gauge."""
        if not any(worker.progress for worker in self._workers):
            self._timer.stop()
            self.gauge.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _poll(self) -> None:
        if progress := next(filter(None, (worker.progress for worker in self._workers)), None):
            self._label.setText("Stopping…" if progress.cancelled else progress.label)
            self._bar.setMaximum(0 if progress.fraction is None else 1000)
            self._bar.setValue(round(1000 * (progress.fraction or 0)))
            self.gauge.show()

    def _cancel(self) -> None:
        for worker in self._workers:
            worker.cancel()
        self._poll()
