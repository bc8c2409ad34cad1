"""The part of a study's page that a class sees: its cards, above its message and its table."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from regstudio.gui.plots.magnification import magnification
from regstudio.gui.studies.card import Card, magnify_text
from regstudio.gui.widgets.basic import button, column, frame, label, row
from regstudio.gui.widgets.cells_view import CellsView
from regstudio.gui.widgets.item_views import LEFT

GridPlace = tuple[int, int, int, int]
"""The row and the column of a card, and how many of each it spans."""


def two_across(count: int) -> list[GridPlace]:
    """Place cards two across. Of an odd number, the last has a whole column to itself."""
    if count == 1:
        return [(0, 0, 1, 1)]
    across = count // 2 if count % 2 else 2
    places = [(*divmod(number, across), 1, 1) for number in range(count - count % 2)]
    return [*places, (0, across, 2, 1)] if count % 2 else places


class Board(QWidget):
    """A grid of cards above a message and a table. In full screen, all its text is large."""

    def __init__(self, cards: Iterable[Card]) -> None:
        super().__init__()
        self.message = label(role="muted", wrap=True)
        self.table = CellsView()
        self._cards = list(cards)
        self._scale = 1.0
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        for card in self._cards:
            self._grid.addWidget(card, 0, 0)
        self._copy_button = button("Copy", self.table.copy)
        self._top = row(self.message, self._copy_button)
        self._top.setStretch(0, 1)
        self._texts = column(self._top, self.table, None, margin=6, spacing=2)
        self._below = frame("card", self._texts)
        layout = column(self._grid, self._below, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def add_beside_message(self, widget: QWidget) -> None:
        """Put a control to the right of the message."""
        self._top.insertWidget(1, widget)

    def show_cards(self, shown: Sequence[Card], places: Sequence[GridPlace]) -> None:
        """Show some of the cards, in rows of equal height and columns of equal width."""
        for card in self._cards:
            card.setVisible(card in shown)
        for card, place in zip(shown, places, strict=True):
            self._grid.addWidget(card, *place)
        rows = max((first + span for first, _, span, _ in places), default=0)
        columns = max((first + span for _, first, _, span in places), default=0)
        for number in range(self._grid.rowCount()):
            self._grid.setRowStretch(number, int(number < rows))
        for number in range(self._grid.columnCount()):
            self._grid.setColumnStretch(number, int(number < columns))

    def show_table(self, is_wanted: bool, can_copy: bool) -> None:
        """Show or hide the message and the table. A table with no rows takes no room."""
        has_rows = len(self.table.sheet.cells) > 1
        self._below.setVisible(is_wanted)
        self.table.setVisible(has_rows)
        # With no cards above it, a table begins at the top, and a lone message is in the middle.
        self._texts.setStretch(2, int(has_rows))
        self.message.setAlignment(LEFT if has_rows else Qt.AlignmentFlag.AlignCenter)
        self._copy_button.setVisible(has_rows and can_copy)
        self._resize()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize()

    def _resize(self) -> None:
        """Enlarge the text in full screen, and give the table the height of its rows."""
        # Text grows more slowly than one plot's would, since it has to fit beside several.
        scale = round(magnification(self) ** 0.6, 1) if self.window().isFullScreen() else 1.0
        if scale != self._scale:
            self._scale = scale
            for card in self._cards:
                card.magnify(scale)
            magnify_text(self._below, scale)
            self.table.show_sheet(self.table.sheet)  # its columns are measured again
        has_cards = not all(card.isHidden() for card in self._cards)
        share = 0.3 if has_cards else 0.8
        self.table.fit_rows(round(share * self.height()))
