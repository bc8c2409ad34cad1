"""The shared state that every panel is given."""

from dataclasses import dataclass

from regstudio.gui.state.document import Document
from regstudio.gui.state.results import Results
from regstudio.gui.theme import Appearance


@dataclass(frozen=True)
class Context:
    """The document, its results and the theme, which a panel reads and listens to."""

    document: Document
    results: Results
    appearance: Appearance
