"""Search and pages for a long list of names, each of which needs widgets of its own."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.basic import IconButton, SearchField, column, label, row


class Pager(QWidget):
    """A search field, with buttons that turn the pages. It hides if one page holds every name."""

    turned = Signal()
    """Emitted when the user has changed which names are `shown`."""

    def __init__(self, appearance: Appearance, what: str, page_size: int) -> None:
        super().__init__()
        self._page_size = page_size
        self._names: Sequence[str] = ()
        self._page = 0
        self.shown: list[str] = []
        """The names on the current page."""
        self.search = SearchField(what)
        self.count = label(role="muted")
        self.previous = IconButton(appearance, "chevron-left", f"Previous {what}")
        self.following = IconButton(appearance, "chevron-right", f"More {what}")
        pages = row(self.count, None, self.previous, self.following, spacing=0)
        self.setLayout(column(self.search, pages, spacing=0))
        self.hide()
        self.search.textChanged.connect(self._start_over)
        self.previous.clicked.connect(partial(self._turn, -1))
        self.following.clicked.connect(partial(self._turn, 1))

    def offer(self, names: Sequence[str]) -> list[str]:
        """Take all the names, and return those on the current page."""
        self._names = names
        has_pages = len(names) > self._page_size
        self.setVisible(has_pages)
        found = self.search.found_among(names) if has_pages else range(len(names))
        self._page = min(self._page, max(len(found) - 1, 0) // self._page_size)
        first = self._page * self._page_size
        self.shown = [names[place] for place in found[first : first + self._page_size]]
        last = first + len(self.shown)
        self.count.setText(f"{first + 1:,} to {last:,} of {len(found):,}" if found else "No match")
        self.previous.setEnabled(first > 0)
        self.following.setEnabled(last < len(found))
        return self.shown

    def _start_over(self) -> None:
        self._turn(-self._page)

    def _turn(self, pages: int) -> None:
        self._page += pages
        self.offer(self._names)
        self.turned.emit()
