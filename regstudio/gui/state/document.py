"""The project that the window shows, with its history and the selected rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from regstudio.compute.arrays import Indices
from regstudio.data.options import Pasted, Reading, ReadOptions, Source
from regstudio.data.selection import NO_ROWS
from regstudio.feedback.errors import AmbiguityError, InputError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.spec import FitSpec
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alert, Alerts, explained
from regstudio.project.archive import is_project, load
from regstudio.project.examples import Example
from regstudio.project.fit_edits import with_options
from regstudio.project.history import History
from regstudio.project.manifest import Snapshot
from regstudio.project.opening import NO_MODEL, example_project, opened, reading_of
from regstudio.project.overview import with_column_summaries
from regstudio.project.project import Project
from regstudio.project.row_edits import set_excluded

MAX_CELLS_AT_ONCE = 500_000
GUESS_EVERYTHING = ReadOptions()


class Tool(Enum):
    """What the next gesture on a plot does, in place of selecting rows."""

    PEAK = "Click the plot where the peak is."
    RANGE = "Drag across the plot to choose the X range to fit."


class Document(QObject):
    changed = Signal()
    began = Signal()
    """Another table or project has been opened."""
    selection_changed = Signal()
    tool_changed = Signal()
    study_changed = Signal()
    file_opened = Signal(object)
    import_requested = Signal(object, object)
    """The user wants to see, and override, how these sources are read with these options."""
    figure_requested = Signal(object)
    """The user wants to style, for paper, the `FigureContent` that this job makes."""
    restored = Signal(object)
    """The `Snapshot` that is about to be shown."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History()
        self.openings = 0
        self.path: Path | None = None
        self.saved: Project | None = None
        """The state that is on disk, in the project file or as the data that it was read from."""
        self.selection: Indices = NO_ROWS
        self.tool: Tool | None = None
        self.study = ""
        """The page that stands in for the plots, if any."""
        self.alerts = Alerts(self)
        self.before_leaving: Callable[[Callable[[], object]], object] = lambda proceed: proceed()
        """Gives unsaved work its chance, and then proceeds or does not."""
        self._reader, self._editor = Worker(self), Worker(self)

    @property
    def project(self) -> Project | None:
        return self.history.project

    def open(
        self,
        sources: Sequence[Source],
        options: ReadOptions = GUESS_EVERYTHING,
        spec: FitSpec = NO_MODEL,
    ) -> None:
        """Whatever is open stays open until the new table has been read."""
        sources = tuple(s.absolute() if isinstance(s, Path) else s for s in sources)
        if path := next(
            (one for one in sources if isinstance(one, Path) and is_project(one)), None
        ):
            self.open_project(path, path, partial(self.file_opened.emit, path))
            return
        self._reader.submit(
            partial(reading_of, sources, options),
            partial(self._build_project, sources, options, spec),
            partial(self._refuse, sources, options, spec),
        )

    def open_project(self, file: Path, path: Path | None, then: Callable[[], object]) -> None:
        """`path` is where it belongs. If that is not the file, it opens as unsaved work."""

        def restore(snapshot: Snapshot, saved: Project | None) -> None:
            if self.saved is not saved:  # the user has just saved, perhaps to this very file
                self.open_project(file, path, then)
                return
            self.restored.emit(snapshot)
            self._begin(snapshot.project, path, is_saved=path == file)
            self.show_study(snapshot.view.study)
            then()

        def adopt(snapshot: Snapshot) -> None:
            self.before_leaving(partial(restore, snapshot, self.saved))

        def job(progress: Progress) -> Snapshot:
            with_column_summaries((snapshot := load(file, progress)).project)
            return snapshot

        self._reader.submit(job, adopt, self.alerts.report)

    def open_example(self, example: Example) -> None:
        def adopt(project: Project) -> None:
            self.start(project, partial(self.show_study, example.study))

        self._reader.submit(partial(example_project, example), adopt, self.alerts.report)

    @property
    def is_modified(self) -> bool:
        return self.project is not self.saved

    @property
    def title(self) -> str:
        return self.path.name if self.path else self.project.origin.title if self.project else ""

    def show_study(self, key: str) -> None:
        self.study = key
        self.study_changed.emit()

    def start(self, project: Project, then: Callable[[], object]) -> None:
        """A table that no file holds, and fits that were carried over, count as unsaved."""

        def proceed() -> None:
            is_pasted = any(isinstance(one, Pasted) for one in project.origin.sources)
            self._begin(project, None, not (is_pasted or project.fits[1:] or project.steps))
            then()

        self._reader.abandon()
        self.before_leaving(proceed)

    def edit(self, label: str, change: Callable[[Project], Project]) -> bool:
        """False if the change was refused, which the user is then told."""
        if (project := self.project) is None:
            return False
        try:
            changed = change(project)
        except InputError as error:
            self.alerts.report(error)
            return False
        if changed is not project:
            self._move_to(self.history.then(label, changed))
        return True

    def edit_table(self, label: str, change: Callable[[Project], Project]) -> bool:
        """A large table is changed in the background, by one edit at a time: the rows that a
        second one names might be moved by the first."""
        project = self.project
        if project is None or len(project.table) * len(project.table.columns) <= MAX_CELLS_AT_ONCE:
            return self.edit(label, change)
        if self._editor.progress:
            self.alerts.show(Alert(f"{label}: not done, since the table is still being changed."))
            return False

        def job(progress: Progress) -> Project:
            progress.report(label)
            return with_column_summaries(change(project))

        def adopt(changed: Project) -> None:
            now = self.project
            if now is project:
                self.edit(label, lambda _: changed)
            elif now and now.table is project.table:
                self.edit_table(label, change)

        self._editor.submit(job, adopt, self.alerts.report)
        return True

    def set_options(self, label: str, **options: Any) -> bool:
        return self.edit(label, partial(with_options, **options))

    def apply_remedy(self, remedy: Remedy) -> None:
        if remedy.exclude:
            rows = np.array(remedy.exclude)
            self.edit_table(remedy.label, partial(set_excluded, rows=rows, excluded=True))
        elif self.project and set(remedy.options) <= set(vars(GUESS_EVERYTHING)):
            origin = self.project.origin
            self.open(origin.sources, replace(origin.options, **remedy.options))
        else:
            self.set_options(remedy.label, **remedy.options)

    def undo(self) -> None:
        self._move_to(self.history.undone())

    def redo(self) -> None:
        self._move_to(self.history.redone())

    def select(self, rows: Indices) -> None:
        if not np.array_equal(rows, self.selection):
            self.selection = rows
            self.selection_changed.emit()

    def set_tool(self, tool: Tool | None) -> None:
        self.tool = tool
        self.tool_changed.emit()

    def toggle_exclusion(self, rows: Indices) -> None:
        """Exclude the rows, or include them again if all of them are excluded."""
        if self.project and rows.size:
            excluded = not self.project.excluded[rows].all()
            label = "Exclude rows" if excluded else "Include rows"
            self.edit_table(label, partial(set_excluded, rows=rows, excluded=excluded))

    def _begin(self, project: Project, path: Path | None, is_saved: bool) -> None:
        self.path, self.saved = path, project if is_saved else None
        self.openings += 1
        self._editor.abandon()
        self._move_to(History().then("", project))
        self.began.emit()

    def _move_to(self, history: History) -> None:
        before, self.history = self.project, history
        if before is None or self.project is None or before.table is not self.project.table:
            self.select(NO_ROWS)
        if self.alerts.current and not self.alerts.current.lasting:
            self.alerts.dismiss()
        self.set_tool(None)
        self.changed.emit()

    def _build_project(
        self, sources: tuple[Source, ...], options: ReadOptions, spec: FitSpec, reading: Reading
    ) -> None:
        """What is carried over comes from the project as it is once the table has been read."""
        previous = self.project

        def adopt(project: Project) -> None:
            if self.project is previous:
                self._adopt(project, is_given=bool(spec.model))
            else:
                self._build_project(sources, options, spec, reading)

        self._reader.submit(
            lambda _: with_column_summaries(opened(reading, sources, options, previous, spec)),
            adopt,
            self.alerts.report,
        )

    def _adopt(self, project: Project, is_given: bool) -> None:
        label, sources = "Read the data again", project.origin.sources

        def announce() -> None:
            self.show_study("")
            for source in sources:
                if isinstance(source, Path):
                    self.file_opened.emit(source)

        is_rereading = self.project and self.project.origin.sources == sources and not is_given
        if is_rereading and (self.path or self.is_modified):
            self._move_to(self.history.then(label, project))
            announce()
        else:
            self.start(project, announce)

    def _refuse(
        self, sources: tuple[Source, ...], options: ReadOptions, spec: FitSpec, error: Exception
    ) -> None:
        if not isinstance(error, InputError):
            self.alerts.report(error)
            return
        message, buttons = explained(error), dict[str, Callable[[], object]]()
        if isinstance(error, AmbiguityError):
            files = [source.name for source in sources if isinstance(source, Path)]
            message = f"{listed(files)}: " * bool(files) + error.question
            for choice in error.choices:
                answered = replace(options, **choice.options)
                buttons[choice.label] = partial(self.open, sources, answered, spec)
        if not isinstance(sources[0], Path) or sources[0].is_file():
            buttons["Import settings…"] = partial(self.import_requested.emit, sources, options)
        self.alerts.show(Alert(message, buttons))
