"""A lesson: what the window says and offers beside a project's plots."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

MAX_CONTROLS = 2
MAX_TITLE = 80
MAX_TEXT = 600
"""The most characters of a lesson's text, which has to fit beside the plots on a projector."""
PANE_COUNTS = (1, 2, 4)


@dataclass(frozen=True)
class Lesson:
    """The words, the formula and the controls of a lesson. Its plots are the project's own view."""

    title: Annotated[str, Meta(max_length=MAX_TITLE)]
    text: Annotated[str, Meta(max_length=MAX_TEXT)] = ""
    """What to do, and what to look for."""
    formula: str = ""
    """The key of one of `export.theory.FORMULAS`."""
    controls: Annotated[tuple[str, ...], Meta(max_length=MAX_CONTROLS)] = ()
    """The keys of its controls: the settings of the study that it shows, or options of the fit."""
    panes: Annotated[int, Meta(ge=1, le=max(PANE_COUNTS))] = 2
    """How many of the panes it shows, from the first."""
