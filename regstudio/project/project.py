"""Everything that the user has told us, and nothing that can be derived from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from regstudio.charts.style import Style
from regstudio.compute.arrays import Mask
from regstudio.data.options import ReadOptions, Source
from regstudio.data.table import Table
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed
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


@dataclass(frozen=True)
class SavedFit:
    """One of a project's fits."""

    spec: FitSpec
    name: str = ""
    """Without one, it goes by its model."""
    overlaid: bool = False
    """Whether it is drawn beside the current fit."""
    stop: int | None = None
    """The step at which the user ended its run. It lapses when the request or the table changes."""


@dataclass(frozen=True, eq=False)
class Project:
    table: Table
    fits: tuple[SavedFit, ...]
    excluded: Mask
    """The rows that were excluded by hand, from every fit."""
    origin: Origin
    steps: tuple[ColumnStep, ...] = ()
    typed_in: bool = False
    """Whether cells were typed or cleared, or rows deleted. Sorting and inserting do not count."""
    current: int = 0
    figures: Mapping[str, Style] = field(default_factory=dict)
    """How each chart is styled for paper, by its `style_key`."""

    @property
    def spec(self) -> FitSpec:
        return self.fits[self.current].spec

    @property
    def titles(self) -> list[str]:
        """A different one for each fit."""
        wanted = [one.name or _title_of(one.spec) for one in self.fits]
        titles: list[str] = []
        for title in wanted:
            numbered = (f"{title} ({n})" for n in count(2))
            free = (one for one in numbered if one not in titles + wanted)
            titles.append(next(free) if title in titles else title)
        return titles

    def with_fit(self, index: int, **changes: Any) -> "Project":
        changed = replace(self.fits[index], **changes)
        return replace(self, fits=(*self.fits[:index], changed, *self.fits[index + 1 :]))

    def with_spec(self, spec: FitSpec) -> "Project":
        return self.with_fit(self.current, spec=spec, stop=None)

    def with_each_spec(self, change: Callable[[FitSpec], FitSpec]) -> "Project":
        return replace(self, fits=tuple(replace(one, spec=change(one.spec)) for one in self.fits))


def _title_of(spec: FitSpec) -> str:
    details = [
        spec.family * (spec.family != FitSpec.family),
        f"by {spec.by}" * bool(spec.by),
        f"{listed(spec.shared)} shared" * bool(spec.shared),
        f"{listed(list(spec.fix))} fixed" * bool(spec.fix),
    ]
    return ", ".join(filter(None, [spec.model.replace("`", "").strip() or "No model", *details]))
