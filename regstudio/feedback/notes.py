"""Remarks on a table or a fit, and the changes that would mend what they describe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Remedy:
    """A change that the window offers as a button."""

    label: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """New values for options of the request that caused the problem, by keyword."""
    exclude: tuple[int, ...] = ()
    """Indices of table rows to exclude."""


@dataclass(frozen=True)
class Note:
    """What happened, in the user's own names, and what to do about it."""

    code: str
    """The kind of note, as a fixed name by which programs can tell it."""
    message: str
    remedy: Remedy | None = None
    alternative: Remedy | None = None
    """A second remedy, for where the first does not suit."""
    columns: tuple[str, ...] = field(default=(), kw_only=True)
    """The columns that it is about, if it is of no concern to a fit that uses none of them."""

    @property
    def remedies(self) -> list[Remedy]:
        """The remedies that it has."""
        return [one for one in (self.remedy, self.alternative) if one]
