"""The shared state that every panel is given."""

from dataclasses import dataclass

from regstudio.gui.state.document import Document
from regstudio.gui.state.results import Results
from regstudio.gui.state.transport import Transport
from regstudio.gui.theme import Appearance


@dataclass(frozen=True)
class Context:
    """The document, its results, the transport and the theme, which every panel follows."""

    document: Document
    results: Results
    transport: Transport
    appearance: Appearance
