"""Undo and redo, as a list of whole projects. They share the columns that did not change."""

from dataclasses import dataclass

from regstudio.project.project import Project

MAX_STEPS = 200


@dataclass(frozen=True)
class HistoryEntry:
    label: str
    project: Project


@dataclass(frozen=True)
class History:
    past: tuple[HistoryEntry, ...] = ()
    """The last one is the present."""
    future: tuple[HistoryEntry, ...] = ()

    @property
    def project(self) -> Project | None:
        return self.past[-1].project if self.past else None

    @property
    def undo_label(self) -> str | None:
        return self.past[-1].label if self.past[1:] else None

    @property
    def redo_label(self) -> str | None:
        return self.future[0].label if self.future else None

    def then(self, label: str, project: Project) -> "History":
        return History((*self.past[-MAX_STEPS:], HistoryEntry(label, project)))

    def undone(self) -> "History":
        return History(self.past[:-1], self.past[-1:] + self.future) if self.past[1:] else self

    def redone(self) -> "History":
        return History(self.past + self.future[:1], self.future[1:])
