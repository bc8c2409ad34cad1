"""A study's job, which runs in the background and yields its outputs as it goes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from regstudio.charts.chart import ChartAnimation
from regstudio.compute.arrays import Indices
from regstudio.compute.quiet import quietly
from regstudio.export.sheets import Sheet
from regstudio.feedback.progress import Progress
from regstudio.gui.background.worker import Worker

REFRESH_SECONDS = 0.25
"""The shortest time between two intermediate outputs of a study."""
FIRST_OUTPUT_SECONDS = 0.03
"""The time after which a study's first output is made, if it has not ended by then."""
POLL_MILLISECONDS = 25
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StudyOutput:
    """The charts (by the key of their card), table and message that a study shows at one moment."""

    animations: Mapping[str, ChartAnimation] = field(default_factory=dict)
    sheet: Sheet = field(default_factory=Sheet)
    message: str = ""
    result: Any = None
    """The data from which the output was made, for the page's own use."""
    steps: Indices | None = None
    """The step numbers of the longest run, if the charts are of runs and so can be played."""
    step_limit: int | None = None
    """The number of steps that the runs may take, while they are still being computed."""
    latex: str = ""
    """A line or two of matplotlib's mathtext with the study's numbers, without dollar signs."""


Job = Callable[[Progress], Iterable[StudyOutput]]
"""A function that runs in the background, and yields a study's outputs one after another."""


def paced(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items no faster than they could be shown, skipping some but never the last."""
    due = time.monotonic() + FIRST_OUTPUT_SECONDS
    waiting: list[Item] = []
    for item in items:
        waiting = [item]
        if time.monotonic() > due:
            yield waiting.pop()
            due = time.monotonic() + REFRESH_SECONDS
    yield from waiting


class JobRunner(QObject):
    """Runs one job at a time, and polls for its outputs."""

    arrived = Signal(object)
    """Emitted with the job's latest `StudyOutput`. Any that came before it are discarded."""
    failed = Signal(object)
    """Emitted with the exception that ended the job, after its last output."""
    ended = Signal()
    """Emitted when the job has ended in any way, after its last output."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = Worker(self)
        self._pending = list[StudyOutput]()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._collect)

    @property
    def is_running(self) -> bool:
        """Whether a job is under way."""
        return self._worker.progress is not None

    def start(self, job: Job) -> None:
        """Run a job in place of any that is running."""
        # Each job gets its own list, so that an abandoned job's outputs are never shown.
        pending: list[StudyOutput] = []
        self._pending = pending

        @quietly
        def work(progress: Progress) -> None:
            for output in job(progress):
                pending.append(output)

        self._worker.submit(work, self._finish, self._fail)
        self._timer.start()

    def cancel(self) -> None:
        """End the job with the outputs that it has made."""
        self._worker.cancel()

    def abandon(self) -> None:
        """End the job, and signal nothing more of it."""
        self._worker.abandon()
        self._timer.stop()

    def _collect(self) -> None:
        # The job may append meanwhile, so only the outputs counted here are removed.
        count = len(self._pending)
        if count:
            latest = self._pending[count - 1]
            del self._pending[:count]
            self.arrived.emit(latest)

    def _finish(self, _: None) -> None:
        self._timer.stop()
        self._collect()
        self.ended.emit()

    def _fail(self, error: Exception) -> None:
        self._finish(None)
        self.failed.emit(error)
