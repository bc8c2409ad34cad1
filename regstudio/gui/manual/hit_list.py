"""The list of what a search of the manual has found."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from regstudio.gui.manual.pages import title_of
from regstudio.gui.manual.search import Hit
from regstudio.gui.widgets.item_views import Index, draw_elided

PADDING = 4
LINES = 3
"""The lines of a hit: its title, its page, and its snippet."""


class HitList(QListWidget):
    """The hits, the best first."""

    def __init__(self) -> None:
        super().__init__()
        self.hits: Sequence[Hit] = ()
        self.setAccessibleName("Found")
        self.setItemDelegate(_HitDelegate(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_hits(self, hits: Sequence[Hit]) -> None:
        """List these hits, with none of them chosen."""
        self.setCurrentRow(-1)
        self.clear()
        self.hits = hits
        self.addItems([hit.entry.title for hit in hits])


class _HitDelegate(QStyledItemDelegate):
    """Paints the title of a hit, the page that it is on, and its snippet."""

    def __init__(self, hit_list: HitList) -> None:
        super().__init__(hit_list)
        self._list = hit_list

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, LINES * option.fontMetrics.lineSpacing() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, snippet = self._list.hits[index.row()]
        palette = self._list.palette()
        height = option.fontMetrics.lineSpacing()
        inside = option.rect.adjusted(PADDING, PADDING, -PADDING, -PADDING)
        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, palette.highlight())
        painter.setFont(bold)
        painter.setPen(palette.text().color())
        draw_elided(painter, inside, entry.title, Qt.AlignmentFlag.AlignTop)
        painter.setFont(option.font)
        draw_elided(
            painter, inside.adjusted(0, 2 * height, 0, 0), snippet, Qt.AlignmentFlag.AlignTop
        )
        painter.setPen(palette.link().color())
        draw_elided(
            painter,
            inside.adjusted(0, height, 0, 0),
            title_of(entry.page),
            Qt.AlignmentFlag.AlignTop,
        )
        painter.restore()
