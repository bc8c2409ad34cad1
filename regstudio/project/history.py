"""Undo and redo, as a list of whole projects. They share the columns that did not change."""

from dataclasses import dataclass
from pathlib import Path

from regstudio.project.project import Project

MOST_STEPS = 200


@dataclass(eq=False)
class Home:
    """Where a line of edits is saved. Undoing past an Open goes back to the home before it."""

    path: Path | None = None
    saved: Project | None = None
    """The state that is on disk, as a project or as the data that it was read from."""


@dataclass(frozen=True)
class Entry:
    label: str
    project: Project
    home: Home


@dataclass(frozen=True)
class History:
    past: tuple[Entry, ...] = ()
    """The last one is the present."""
    future: tuple[Entry, ...] = ()

    @property
    def project(self) -> Project | None:
        return self.past[-1].project if self.past else None

    @property
    def undo_label(self) -> str | None:
        return self.past[-1].label if self.past[1:] else None

    @property
    def redo_label(self) -> str | None:
        return self.future[0].label if self.future else None

    @property
    def home(self) -> Home:
        return self.past[-1].home if self.past else Home()

    @property
    def is_modified(self) -> bool:
        return self.project is not self.home.saved

    def then(self, label: str, project: Project, home: Home | None = None) -> "History":
        return History((*self.past[-MOST_STEPS:], Entry(label, project, home or self.home)))

    def undone(self) -> "History":
        return History(self.past[:-1], self.past[-1:] + self.future) if self.past[1:] else self

    def redone(self) -> "History":
        return History(self.past + self.future[:1], self.future[1:])
