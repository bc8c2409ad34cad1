"""The status bar, which shows brief messages and the progress of background jobs."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alerts
from regstudio.gui.widgets.basic import button, frame, label, row

POLL_MILLISECONDS = 150
REMARK_MILLISECONDS = 8000
"""The time for which a message stays in the status bar."""


class Activity(QStatusBar):
    """A status bar with a progress bar and a Cancel button for the workers that it watches."""

    def __init__(self, alerts: Alerts, workers: list[Worker]) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workers: list[Worker] = []
        self._label = label(role="muted")
        self._bar = QProgressBar(textVisible=False)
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
        """Show the progress of these workers too, except for those that are quiet."""
        for worker in workers:
            if not worker.quiet:
                self._workers.append(worker)
                worker.busy_changed.connect(self._update_polling)

    def _remark(self, text: str) -> None:
        self.showMessage(text, REMARK_MILLISECONDS)

    def _update_polling(self) -> None:
        """Poll while any worker is busy. A job that ends before the first poll shows no gauge."""
        if not any(worker.progress for worker in self._workers):
            self._timer.stop()
            self.gauge.hide()
        elif not self._timer.isActive():
            self._timer.start()

    def _poll(self) -> None:
        reports = (worker.progress for worker in self._workers)
        progress = next(filter(None, reports), None)
        if progress:
            self._label.setText("Stopping…" if progress.cancelled else progress.label)
            self._bar.setMaximum(0 if progress.fraction is None else 1000)
            self._bar.setValue(round(1000 * (progress.fraction or 0)))
            self.gauge.show()

    def _cancel(self) -> None:
        for worker in self._workers:
            worker.cancel()
        self._poll()
