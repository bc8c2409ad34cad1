"""Undo and redo, as a list of whole projects. They share the columns that did not change."""

from dataclasses import dataclass

from regstudio.project.project import Project

MAX_STEPS = 200
"""The most edits that can be undone."""


@dataclass(frozen=True)
class HistoryEntry:
    """A project, with the label of the edit that made it."""

    label: str
    project: Project


@dataclass(frozen=True)
class History:
    """An immutable record of the projects that undo and redo can return to."""

    past: tuple[HistoryEntry, ...] = ()
    """The projects so far, oldest first. The last one is the present."""
    future: tuple[HistoryEntry, ...] = ()
    """The projects that were undone, with the next to redo first."""

    @property
    def project(self) -> Project | None:
        """The present project, or None if none has been opened."""
        return self.past[-1].project if self.past else None

    @property
    def undo_label(self) -> str | None:
        """The label of the edit that undo would take back, if there is one."""
        return self.past[-1].label if self.past[1:] else None

    @property
    def redo_label(self) -> str | None:
        """The label of the edit that redo would repeat, if there is one."""
        return self.future[0].label if self.future else None

    def then(self, label: str, project: Project) -> "History":
        """Return the history after a new edit, which discards whatever could be redone."""
        return History((*self.past[-MAX_STEPS:], HistoryEntry(label, project)))

    def undone(self) -> "History":
        """Return the history one edit earlier, or unchanged if there is nothing to undo."""
        if len(self.past) < 2:
            return self
        return History(self.past[:-1], self.past[-1:] + self.future)

    def redone(self) -> "History":
        """Return the history one edit later, or unchanged if there is nothing to redo."""
        return History(self.past + self.future[:1], self.future[1:])
