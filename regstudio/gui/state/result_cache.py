"""The results of all the project's fits, as far as they are known."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from regstudio.feedback.progress import Progress
from regstudio.fitting.summary import Summary
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.document import Document
from regstudio.project.manifest import Record, Snapshot
from regstudio.project.results import FitKey, fit_keys_of, result_or_error
from regstudio.project.view import View


class ResultCache(QObject):
    """A result is found by what it depends on, so none outlives a change to that."""

    filled = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._worker = document, Worker(self)
        self._known: list[tuple[FitKey, Summary | str]] = []
        self._saved: list[tuple[FitKey, Record | None]] = []
        document.restored.connect(self._restore)

    @property
    def results(self) -> dict[str, Summary | str]:
        """By title."""
        titles = self._document.project.titles if self._document.project else []
        found = zip(titles, map(self.find, self._fit_keys), strict=True)
        return {title: result for title, result in found if result is not None}

    def find(self, fit_key: FitKey) -> Summary | str | None:
        return next((result for known, result in self._known if known.is_same(fit_key)), None)

    def record_of(self, fit_key: FitKey) -> Record | None:
        """What the opened file holds."""
        return next((record for known, record in self._saved if known.is_same(fit_key)), None)

    def put(self, fit_key: FitKey, result: Summary | str) -> None:
        self.forget(fit_key)
        self._known.append((fit_key, result))

    def forget(self, fit_key: FitKey) -> None:
        self._known = [pair for pair in self._known if not pair[0].is_same(fit_key)]
        self._saved = [pair for pair in self._saved if not pair[0].is_same(fit_key)]

    def tidy(self) -> None:
        self._worker.abandon()
        asked = self._fit_keys
        self._known = [pair for pair in self._known if any(map(pair[0].is_same, asked))]

    def fill(self) -> None:
        """In the background, one fit after another."""
        fit_key = next((one for one in self._fit_keys if self.find(one) is None), None)
        if fit_key and not self._worker.progress:
            saved = self.record_of(fit_key)

            def store(result: Summary | str) -> None:
                self.put(fit_key, result)
                self.filled.emit()
                self.fill()

            self._worker.submit(
                lambda progress: result_or_error(fit_key, progress, saved),
                store,
                self._document.alerts.report,
            )

    def snapshot_job(self, view: View) -> Callable[[Progress], Snapshot]:
        """Of the project as it is now, whenever the job runs."""
        project, view = self._document.project, replace(view, study=self._document.study)
        found = [self.find(one) or self.record_of(one) for one in self._fit_keys]
        assert project

        def job(progress: Progress) -> Snapshot:
            records = (one.to_dict() if isinstance(one, Summary) else one for one in found)
            return Snapshot(
                project, [None if isinstance(one, str) else one for one in records], view
            )

        return job

    @property
    def _fit_keys(self) -> list[FitKey]:
        return fit_keys_of(self._document.project) if self._document.project else []

    def _restore(self, snapshot: Snapshot) -> None:
        self._saved = list(zip(fit_keys_of(snapshot.project), snapshot.records, strict=True))
