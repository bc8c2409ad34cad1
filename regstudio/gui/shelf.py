"""The results of all the project's fits, as far as they are known."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from regstudio.feedback.progress import Progress
from regstudio.fitting.summary import Summary
from regstudio.gui.document import Document
from regstudio.gui.worker import Worker
from regstudio.project.manifest import Record, Snapshot
from regstudio.project.results import Question, answer_or_trouble, questions_of
from regstudio.project.view import View


class Shelf(QObject):
    """A result is found by what it depends on, so none outlives a change to that."""

    filled = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._worker = document, Worker(self)
        self._known: list[tuple[Question, Summary | str]] = []
        self._saved: list[tuple[Question, Record | None]] = []
        document.restored.connect(self._restore)

    @property
    def results(self) -> dict[str, Summary | str]:
        """By title."""
        titles = self._document.project.titles if self._document.project else []
        found = zip(titles, map(self.find, self._questions), strict=True)
        return {title: result for title, result in found if result is not None}

    def find(self, question: Question) -> Summary | str | None:
        return next((result for known, result in self._known if known.is_same(question)), None)

    def record_of(self, question: Question) -> Record | None:
        """What the opened file holds."""
        return next((record for known, record in self._saved if known.is_same(question)), None)

    def put(self, question: Question, result: Summary | str) -> None:
        self.forget(question)
        self._known.append((question, result))

    def forget(self, question: Question) -> None:
        self._known = [pair for pair in self._known if not pair[0].is_same(question)]
        self._saved = [pair for pair in self._saved if not pair[0].is_same(question)]

    def tidy(self) -> None:
        self._worker.abandon()
        asked = self._questions
        self._known = [pair for pair in self._known if any(map(pair[0].is_same, asked))]

    def fill(self) -> None:
        """In the background, one fit after another."""
        question = next((one for one in self._questions if self.find(one) is None), None)
        if question and not self._worker.progress:
            saved = self.record_of(question)

            def shelve(result: Summary | str) -> None:
                self.put(question, result)
                self.filled.emit()
                self.fill()

            self._worker.submit(
                lambda progress: answer_or_trouble(question, progress, saved),
                shelve,
                self._document.alerts.report,
            )

    def snapshot_job(self, view: View) -> Callable[[Progress], Snapshot]:
        """Of the project as it is now, whenever the job runs."""
        project, view = self._document.project, replace(view, study=self._document.study)
        found = [self.find(one) or self.record_of(one) for one in self._questions]
        assert project

        def job(progress: Progress) -> Snapshot:
            records = (one.to_dict() if isinstance(one, Summary) else one for one in found)
            return Snapshot(
                project, [None if isinstance(one, str) else one for one in records], view
            )

        return job

    @property
    def _questions(self) -> list[Question]:
        return questions_of(self._document.project) if self._document.project else []

    def _restore(self, snapshot: Snapshot) -> None:
        self._saved = list(zip(questions_of(snapshot.project), snapshot.records, strict=True))
