"""Everything that the user has told us, and nothing that can be derived from it."""

from dataclasses import dataclass
from pathlib import Path

from regstudio.data.options import ReadOptions, Source
from regstudio.data.table import Mask, Table
from regstudio.feedback.notes import Note
from regstudio.fitting.spec import FitSpec


@dataclass(frozen=True)
class Origin:
    """Where a table came from. A typed one has no sources."""

    sources: tuple[Source, ...] = ()
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (it is immutable)
    notes: tuple[Note, ...] = ()
    columns: frozenset[str] = frozenset()
    guide: str = ""
    """What to look for, in an example."""

    @property
    def title(self) -> str:
        if not self.sources:
            return "Untitled"
        first = self.sources[0].name if isinstance(self.sources[0], Path) else "Pasted table"
        return f"{first} and {len(self.sources) - 1} more" if self.sources[1:] else first


@dataclass(frozen=True)
class ColumnStep:
    """A change to whole columns, which is repeated on the new data when the file is reread."""

    operation: str
    arguments: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Project:
    table: Table
    spec: FitSpec
    excluded: Mask
    """The rows that were excluded by hand."""
    origin: Origin
    steps: tuple[ColumnStep, ...] = ()
    typed_in: bool = False
    """Whether cells or rows were changed by hand, which no file has a copy of."""
