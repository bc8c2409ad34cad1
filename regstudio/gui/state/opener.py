"""Reads data, projects, examples and lessons in the background, and hands them to the document."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING

from regstudio.data.options import ReadOptions, Source
from regstudio.feedback.errors import AmbiguityError, InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alert, explained
from regstudio.gui.state.pages import PLOTS
from regstudio.project import arrivals
from regstudio.project.archive import fingerprint, is_project, load
from regstudio.project.arrivals import Arrival
from regstudio.project.course import CourseLesson, lesson_snapshot
from regstudio.project.dataset import Dataset
from regstudio.project.examples import Example
from regstudio.project.first_reading import first_arrivals, first_dataset
from regstudio.project.manifest import Snapshot
from regstudio.project.opening import NO_MODEL, example_dataset, reading_of
from regstudio.project.overview import with_column_summaries
from regstudio.project.project import Project
from regstudio.project.template import rerun_on, rerun_summary

if TYPE_CHECKING:
    from regstudio.gui.state.document import Document

GUESS_EVERYTHING = ReadOptions()
"""The read options that leave every setting for the reader to guess."""
KEPT_APART = (
    "The files have different columns, so they are separate tables. Choose one at the top left, "
    "or combine them with Data ▸ Make a Table ▸ Join with Another Table."
)

Use = Callable[[Sequence[Arrival]], None]
"""What is to be done with the tables that were read. Files with unlike columns give several."""
Change = Callable[[Project, Arrival], Project]
"""A way to bring a table into a project."""


class Opener:
    """Opens one thing at a time. A later request takes the place of one that is under way."""

    def __init__(self, document: "Document") -> None:
        self._document = document
        self._reader = Worker(document)
        self._in_settings: tuple[tuple[Source, ...], Use] | None = None
        """The unreadable sources that went to the import settings, and what they were for."""

    def abandon(self) -> None:
        """Give up whatever is being read."""
        self._reader.abandon()

    def open(
        self,
        sources: Sequence[Source],
        options: ReadOptions | None = None,
        spec: FitSpec = NO_MODEL,
        is_first: bool = False,
    ) -> None:
        """Read the sources in the background, and open them as a table or as a saved project.

        Whatever is open stays open until the new table has been read, and is rerun on a folder.
        With no `options`, or with `is_first`, the sources are read as they plainly need to be.
        """
        is_first = is_first or options is None
        options = options or GUESS_EVERYTHING
        sources = _absolute(sources)
        paths = [source for source in sources if isinstance(source, Path)]
        if path := next(filter(is_project, paths), None):
            self.open_project(path, path, partial(self._document.file_opened.emit, path))
        elif self._document.project and any(map(os.path.isdir, paths)):
            self.rerun(paths)
        elif self._in_settings and self._in_settings[0] == sources:
            self._read(sources, options, self._in_settings[1])
        else:
            self._read(sources, options, partial(self._open_table, spec), is_first)

    def add(self, sources: Sequence[Source]) -> None:
        """Read the sources, and add them to the project as a table."""
        use = partial(self._edit, "Add a table", arrivals.added)
        self._read(sources, GUESS_EVERYTHING, use, is_first=True)

    def append(self, sources: Sequence[Source]) -> None:
        """Read the sources as the current table was read, and put their rows under its own."""
        self._read_for_the_table(sources, "Append rows", arrivals.appended_to)

    def replace(self, sources: Sequence[Source]) -> None:
        """Read the sources as the current table was read, and put their rows in its place."""
        self._read_for_the_table(sources, "Replace the data", arrivals.replacing_data)

    def rerun(self, paths: Sequence[Path]) -> None:
        """Start a new project that is the open one on new files or folders."""

        def job(project: Project | None, progress: Progress) -> Project:
            assert project
            return rerun_on(project, paths, progress)

        def adopt(project: Project) -> None:
            summary = Alert(rerun_summary(project))
            self._document.start_project(project, partial(self._document.alerts.show, summary))

        self._compute(job, adopt)

    def open_project(self, file: Path, path: Path | None, then: Callable[[], object]) -> None:
        """Load a project from `file` in the background, show it, and call `then`.

        `path` is where the project is to be saved. If that is not `file`, as with a recovery copy,
        the project opens as unsaved work.
        """
        document = self._document

        def restore(snapshot: Snapshot, found: str | None, saved: object) -> None:
            if document.saved is not saved:  # the user has just saved, perhaps to this very file
                self.open_project(file, path, then)
                return
            document.fingerprints[file] = found
            document.restore(snapshot, path, is_saved=path == file)
            then()

        def adopt(loaded: tuple[Snapshot, str | None]) -> None:
            document.before_leaving(partial(restore, *loaded, document.saved))

        def job(progress: Progress) -> tuple[Snapshot, str | None]:
            found = fingerprint(file)  # first, so that a save during the load counts as a change
            snapshot = load(file, progress)
            _with_summaries(snapshot.project)
            return snapshot, found

        self._reader.submit(job, adopt, document.alerts.report)

    def open_example(self, example: Example) -> None:
        """Load an example in the background, and show its plots."""

        def adopt(dataset: Dataset) -> None:
            self._document.start(dataset, partial(self._document.navigation.show, PLOTS))

        self._reader.submit(partial(example_dataset, example), adopt, self._document.alerts.report)

    def open_afresh(self, path: Path) -> None:
        """Open a file in the background, and carry nothing over from the project that is open."""
        adopt = partial(self._document.start, then=self._document.navigation.show_first_page)
        self._reader.submit(partial(first_dataset, path), adopt, self._document.alerts.report)

    def open_lesson(self, entry: CourseLesson) -> None:
        """Load a lesson of the course in the background, and show it as it is meant to start."""
        document = self._document

        def adopt(snapshot: Snapshot) -> None:
            document.before_leaving(partial(document.restore, snapshot, None, is_saved=True))

        self._reader.submit(partial(lesson_snapshot, entry), adopt, document.alerts.report)

    def _read(
        self, sources: Sequence[Source], options: ReadOptions, use: Use, is_first: bool = False
    ) -> None:
        sources = _absolute(sources)
        self._in_settings = None
        dataset = self._document.dataset
        earlier = dataset.origin.options if dataset else GUESS_EVERYTHING

        def job(progress: Progress) -> list[Arrival]:
            if is_first:
                return first_arrivals(sources, options, earlier, progress)
            return [Arrival(reading_of(sources, options, progress), sources, options)]

        failed = partial(self._report_unreadable, sources, options, use, is_first)
        self._reader.submit(job, use, failed)

    def _read_for_the_table(
        self,
        sources: Sequence[Source],
        label: str,
        change: Callable[[str, Project, Arrival], Project],
    ) -> None:
        if dataset := self._document.dataset:
            use = partial(self._edit, label, partial(change, dataset.id))
            self._read(sources, dataset.origin.options, use)

    def _compute(
        self, job: Callable[[Project | None, Progress], Project], adopt: Callable[[Project], None]
    ) -> None:
        """Make a project from the open one in the background, again if that is edited meanwhile."""
        before = self._document.project
        revision = self._document.history.revision

        def done(project: Project) -> None:
            if self._document.history.revision is revision:
                adopt(project)
            else:
                self._compute(job, adopt)

        self._reader.submit(
            lambda progress: _with_summaries(job(before, progress)),
            done,
            self._document.alerts.report,
        )

    def _edit(self, label: str, change: Change, tables: Sequence[Arrival]) -> None:
        """Bring tables into the open project, as one undoable step."""

        def job(project: Project | None, _: Progress) -> Project:
            assert project
            return reduce(change, tables, project)

        self._compute(job, partial(self._record, label, tables))

    def _record(self, label: str, tables: Sequence[Arrival], project: Project) -> None:
        self._document.record(label, project)
        self._announce(tables)

    def _announce(self, tables: Sequence[Arrival]) -> None:
        self._document.navigation.show_first_page()
        if tables[1:]:
            self._document.alerts.show(Alert(KEPT_APART))
        for source in (source for table in tables for source in table.sources):
            if isinstance(source, Path):
                self._document.file_opened.emit(source)

    def _open_table(self, spec: FitSpec, tables: Sequence[Arrival]) -> None:
        first, *others = tables

        def job(project: Project | None, _: Progress) -> Project:
            project = arrivals.opened_after(None if others else project, first, spec)
            return reduce(arrivals.added, others, project)

        self._compute(job, partial(self._show, tables, bool(spec.model)))

    def _show(self, tables: Sequence[Arrival], has_given_model: bool, project: Project) -> None:
        """Show a newly read project, and offer the ways to keep the last one instead.

        Reading the same sources again is an undoable step, if there is work to keep.
        """
        document = self._document
        before = document.project
        arrival, *others = tables
        is_new = has_given_model or others
        is_rereading = before and not is_new and arrivals.table_read_from(before, arrival)
        if is_rereading and (document.path or document.is_modified):
            self._record("Read the data again", tables, project)
            return
        ways: dict[str, Callable[[], object]] = {}
        if before and not is_rereading and arrivals.is_worth_keeping(before):
            ways["Add the new table"] = partial(self._edit, "Add a table", arrivals.added, tables)
            if not others and (like := arrivals.table_like(before, arrival)):
                change = partial(arrivals.appended_to, like.id)
                ways["Append the new rows"] = partial(self._edit, "Append rows", change, tables)
        earlier = document.history, document.path, ways

        def announce() -> None:
            self._announce(tables)
            document.table_replaced.emit(*earlier)

        document.start_project(project, announce, ways)

    def _report_unreadable(
        self,
        sources: tuple[Source, ...],
        options: ReadOptions,
        use: Use,
        is_first: bool,
        error: Exception,
    ) -> None:
        """Report why the sources could not be read, with buttons for the ways to try again."""
        if not isinstance(error, InputError):
            self._document.alerts.report(error)
            return

        def show_settings() -> None:
            self._in_settings = sources, use
            self._document.import_requested.emit(sources, options)

        message = explained(error)
        buttons: dict[str, Callable[[], object]] = {}
        if isinstance(error, AmbiguityError):
            files = [source.name for source in sources if isinstance(source, Path)]
            message = f"{listed(files)}: {error.question}" if files else error.question
            for choice in error.choices:
                answered = replace(options, **choice.options)
                buttons[choice.label] = partial(self._read, sources, answered, use, is_first)
        # Path.is_file would raise an error for a file in a folder that cannot be read.
        if not isinstance(sources[0], Path) or os.path.isfile(sources[0]):  # noqa: PTH113
            buttons["Import settings…"] = show_settings
        self._document.alerts.show(Alert(message, buttons))


def _absolute(sources: Sequence[Source]) -> tuple[Source, ...]:
    return tuple(one.absolute() if isinstance(one, Path) else one for one in sources)


def _with_summaries(project: Project) -> Project:
    for dataset in project.datasets:
        with_column_summaries(dataset)
    return project
