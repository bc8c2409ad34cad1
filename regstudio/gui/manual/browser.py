"""The manual, in a window of its own that leaves most of the work in view. It needs no network."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeyEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QBoxLayout, QDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from regstudio.feedback.wording import counted
from regstudio.gui.manual.entries import Entry, entries, entry_for
from regstudio.gui.manual.hit_list import HitList
from regstudio.gui.manual.page_view import PageView
from regstudio.gui.manual.pages import contents, title_of
from regstudio.gui.manual.search import Hit, patterns_of, search, snippet_of
from regstudio.gui.widgets.basic import button, column, frame, label, row

LEAST_WIDTH = 440
SHARE_OF_WIDTH = 0.33
SHARE_OF_HEIGHT = 0.6
"""How much of its parent window the manual covers at first, in the bottom right corner."""
TITLE_BAR = 40
"""The room that is kept above the manual for the title bar that the system gives it."""
SIDE_WIDTH = 300
WIDE = 800
"""The width from which the contents have room beside the page."""
FIRST_PAGE = "window"
RESULTS_PAGE = "results"
ON_SHOW = "In the window now"
NOTHING_FOUND = "Nothing was found. Try fewer words, or other ones."


def manual_of(widget: QWidget) -> "Manual":
    """Bring up the manual of a widget's own window, so that a modal dialog cannot block it."""
    window = widget.window()
    own_only = Qt.FindChildOption.FindDirectChildrenOnly
    manual = window.findChild(Manual, options=own_only) or Manual(window)
    manual.show()
    manual.raise_()
    manual.activateWindow()
    return manual


def open_manual(widget: QWidget, topic: str) -> None:
    """Show a topic in the manual. With no topic, the reader goes on where they left off."""
    manual = manual_of(widget)
    manual.end_search()
    manual.search.setFocus()
    if topic or not manual.text.page:
        manual.show_topic(topic or FIRST_PAGE)


class Manual(QDialog):
    """A browser for the documentation that is installed with the program."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._history: list[tuple[str, int]] = []
        """The pages that were left, each with how far it was scrolled."""
        self._items: dict[str, QListWidgetItem] = {}
        self.back = button("Back", self._go_back)
        self.contents_button = button("Contents", self._toggle_contents)
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.count = label(role="muted", wrap=True)
        self.contents = QListWidget()
        self.found = HitList()
        self.text = PageView()
        self._side = frame("", column(self.count, self.contents, self.found))
        self._body = row(self._side, self.text, spacing=8)
        self._list_contents()
        self._lay_out()
        self._place_in_corner(parent)
        self._search()
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._go_to_next_hit)
        self.contents.currentItemChanged.connect(self._go_to_page)
        self.contents.clicked.connect(self._fold_contents)
        self.contents.activated.connect(self._fold_contents)
        self.found.currentRowChanged.connect(self._go_to_hit)
        self.found.pressed.connect(self._go_to_hit)  # the reader may have moved on from it
        self.text.anchorClicked.connect(self._follow)
        QShortcut(QKeySequence.StandardKey.Find, self, self._begin_search)
        QShortcut(QKeySequence("F1"), self, self.contents_button.click)
        QShortcut(QKeySequence.StandardKey.Back, self, self._go_back)

    def show_topic(self, topic: str) -> None:
        """Go to a topic, or to the top of its page if the page has no such entry."""
        if entry := entry_for(topic) or entry_for(topic.partition("#")[0]):
            self._go_to(entry)

    def list_topics(self, topics: Sequence[str]) -> None:
        """List some topics as a search would, and go to the first. The arrow keys do the rest."""
        self.end_search()
        listed = [entry for topic in topics if (entry := entry_for(topic))]
        if not listed:
            self.show_topic(RESULTS_PAGE)
            return
        self._list([Hit(entry, snippet_of(entry.text)) for entry in listed], ON_SHOW)
        self.found.setFocus()
        self.found.setCurrentRow(0)

    def end_search(self) -> None:
        """Empty the search field, and take away what it found."""
        self.search.clear()
        self._list([], "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let ↓ lead from the search field to what it found, and Page Down scroll from there."""
        if event.key() == Qt.Key.Key_Down and self.found.hits:
            self.found.setFocus()
            self.found.setCurrentRow(max(self.found.currentRow(), 0))
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.text.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        self.setWindowTitle("regstudio manual")
        self.search.setAccessibleName("Search")
        self.contents.setAccessibleName("Contents")
        self.contents.setWordWrap(True)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.back.setEnabled(False)
        self.contents_button.setCheckable(True)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._body.setStretchFactor(self._side, 1)
        self._body.setStretchFactor(self.text, 1)
        bar = row(self.back, self.contents_button, self.search)
        self.setLayout(column(bar, self._body, margin=8))

    def _place_in_corner(self, window: QWidget) -> None:
        """Leave the model, the tabs and the verdict in view, so that a tutorial can be followed."""
        screen = window.screen().availableGeometry()
        width = max(LEAST_WIDTH, round(SHARE_OF_WIDTH * screen.width()))
        place = QRect(0, 0, width, round(SHARE_OF_HEIGHT * screen.height()))
        place.moveBottomRight(window.geometry().intersected(screen).bottomRight() - QPoint(4, 4))
        place.moveTo(max(place.x(), screen.x()), max(place.y(), screen.y() + TITLE_BAR))
        self.setGeometry(place)

    def _arrange(self) -> None:
        """Put the list beside the page, or in a narrow window above it and only when it is used."""
        is_wide = self.width() >= WIDE
        has_hits = bool(self.count.text())
        lists_pages = self.contents_button.isChecked()
        directions = QBoxLayout.Direction
        self._body.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)
        self._side.setMaximumWidth(SIDE_WIDTH if is_wide else WIDE)
        self._side.setVisible(is_wide or has_hits or lists_pages)
        self.text.setVisible(is_wide or not lists_pages)

    def _toggle_contents(self) -> None:
        is_wanted = self.contents_button.isChecked() and self.width() < WIDE
        self.end_search()
        self.contents_button.setChecked(is_wanted)
        self._arrange()
        (self.contents if self.contents.isVisible() else self.text).setFocus()

    def _fold_contents(self) -> None:
        if self.contents_button.isChecked():
            self.contents_button.click()

    def _list_contents(self) -> None:
        bold = self.font()
        bold.setBold(True)
        for title, names in contents().items():
            heading = QListWidgetItem(title.upper(), self.contents)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(bold)
            for page in names:
                self._items[page] = QListWidgetItem(title_of(page), self.contents)
                self._items[page].setData(Qt.ItemDataRole.UserRole, page)

    def _begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _search(self) -> None:
        """List what the search finds, in place of the contents."""
        query = self.search.text().strip()
        hits = search(query, entries())
        caption = f"Found in {counted(len(hits), 'place')}" if hits else NOTHING_FOUND
        self._list(hits, caption if query else "")

    def _list(self, hits: Sequence[Hit], caption: str) -> None:
        """Show hits under a caption. With no caption, show the contents in their place."""
        self.found.show_hits(hits)
        self.count.setText(caption)
        self.contents.setVisible(not caption)
        self.count.setVisible(bool(caption))
        self.found.setVisible(bool(caption))
        self.contents_button.setChecked(False)
        self._arrange()

    def _go_to_next_hit(self) -> None:
        if self.found.hits:
            self.found.setCurrentRow((self.found.currentRow() + 1) % len(self.found.hits))

    def _go_to_hit(self) -> None:
        if (place := self.found.currentRow()) >= 0:
            self._go_to(self.found.hits[place].entry, patterns_of(self.search.text()))

    def _go_to_page(self, item: QListWidgetItem) -> None:
        page = item.data(Qt.ItemDataRole.UserRole)
        if page != self.text.page:
            self.show_topic(page)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        else:
            page = link.path().removesuffix(".md") or self.text.page
            self.show_topic(f"{page}#{link.fragment()}")

    def _go_to(self, entry: Entry, patterns: Sequence[re.Pattern[str]] = ()) -> None:
        left = self._place
        self.text.show_entry(entry, patterns)
        if left[0] and left != self._place:
            self._history.append(left)
        self._show_place()

    def _go_back(self) -> None:
        if self._history:
            page, scrolled = self._history.pop()
            self.text.show_page(page)
            self.text.verticalScrollBar().setValue(scrolled)
            self._show_place()

    @property
    def _place(self) -> tuple[str, int]:
        return self.text.page, self.text.verticalScrollBar().value()

    def _show_place(self) -> None:
        self.contents.setCurrentItem(self._items[self.text.page])
        self.back.setEnabled(bool(self._history))
