"""One page of the manual, set for reading."""

import re
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QPoint, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from regstudio.gui.manual.entries import Entry
from regstudio.gui.manual.pages import FOLDER, pages

MARGIN = 12
LINE_CHARACTERS = 88
"""About how many characters a line of prose has. Tables and pictures may be wider."""
LINE_HEIGHT_PERCENT = 122
MARK_COLOR = QColor(255, 200, 0, 110)
RULE_COLOR = QColor(128, 136, 150, 80)
"""Both colors are translucent, so that they suit the light theme and the dark one."""


class PageView(QTextBrowser):
    """A page with its pictures, which can scroll to an entry and mark words."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.page = ""
        self._fitted_width = 0
        self.setAccessibleName("Page")
        self.setProperty("role", "page")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.document().setDocumentMargin(MARGIN)
        self.document().setIndentWidth(24)
        self.document().setUndoRedoEnabled(False)

    def show_page(self, page: str) -> None:
        """Show a page from its top."""
        self.page = page
        self.setExtraSelections([])
        document = self.document()
        document.setMarkdown(pages()[page], QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()  # so that the page is laid out once
        for block in self._blocks():
            self._space(block)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                self._rule(table)
        cursor.endEditBlock()
        self._fit_to_width()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def show_entry(self, entry: Entry, patterns: Sequence[re.Pattern[str]] = ()) -> None:
        """Scroll to an entry, and mark what the patterns match, or else the entry's title."""
        self.show_page(entry.page)
        title = self._title_block(entry)
        marks = [mark for block in self._blocks() for mark in _matches_in(block, patterns)]
        if not patterns and title.position():
            marks = [_cursor_over(title, 0, len(entry.title))]
        self.setExtraSelections([_marked(mark) for mark in marks])
        top = self._top_of(title) if title.position() else 0
        following = [mark.block() for mark in marks if mark.position() >= title.position()]
        if following and self._top_of(following[0]) > top + 0.8 * self.viewport().height():
            top = self._top_of(following[0])
        self.verticalScrollBar().setValue(top - MARGIN)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Set the page to a new width, and keep the paragraph that was at the top there."""
        is_scrolled = self.verticalScrollBar().value() > 0
        at_top = self.cursorForPosition(QPoint(2 * MARGIN, 2 * MARGIN)).block()
        super().resizeEvent(event)
        if self.viewport().width() != self._fitted_width:
            self._fit_to_width()
            if is_scrolled:
                self.verticalScrollBar().setValue(self._top_of(at_top) - MARGIN)

    def changeEvent(self, event: QEvent) -> None:
        """Set the page again in a new theme, since its links and its code hold their colors."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.page:
            scrolled = self.verticalScrollBar().value()
            self.show_page(self.page)
            self.verticalScrollBar().setValue(scrolled)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _title_block(self, entry: Entry) -> QTextBlock:
        """Return the block of an entry's term, or else that of its heading."""
        heading = None
        for block in self._blocks():
            if heading is None:
                if block.blockFormat().headingLevel() and block.text() == entry.heading:
                    heading = block
            elif not entry.term or block.blockFormat().headingLevel():
                break
            elif _opens_with(block, entry.term):
                return block
        return heading or self.document().begin()

    def _top_of(self, block: QTextBlock) -> int:
        return round(self.document().documentLayout().blockBoundingRect(block).top())

    def _space(self, block: QTextBlock) -> None:
        """Give a block the room around it, and between its lines, that suits its kind."""
        cursor = QTextCursor(block)
        style = block.blockFormat()
        if _is_code(block):
            style.setBackground(self.palette().alternateBase())
            style.setNonBreakableLines(False)
            style.setTopMargin(0)
            style.setBottomMargin(0 if _is_code(block.next()) else 10)
        elif style.headingLevel():
            style.setTopMargin(24 if block.position() else 0)
            style.setBottomMargin(6)
        elif not cursor.currentTable():
            style.setTopMargin(4)
            style.setBottomMargin(4 if block.textList() else 10)
            if not _has_picture(block):
                proportional = QTextBlockFormat.LineHeightTypes.ProportionalHeight
                style.setLineHeight(LINE_HEIGHT_PERCENT, proportional.value)
        cursor.setBlockFormat(style)

    def _rule(self, table: QTextTable) -> None:
        style = table.format()
        style.setCellPadding(4)
        style.setTopMargin(6)
        style.setBottomMargin(12)
        style.setBorder(1)
        style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        style.setBorderBrush(RULE_COLOR)
        table.setFormat(style)

    def _fit_to_width(self) -> None:
        """Keep the lines of prose short, and scale the pictures to the width of the page."""
        self._fitted_width = self.viewport().width()
        room = self._fitted_width - 2 * MARGIN
        spare = max(room - LINE_CHARACTERS * self.fontMetrics().horizontalAdvance("x"), 0)
        edit = QTextCursor(self.document())
        edit.beginEditBlock()
        for block in self._blocks():
            cursor = QTextCursor(block)
            if _has_picture(block):
                for found in re.finditer("\N{OBJECT REPLACEMENT CHARACTER}", block.text()):
                    self._scale_picture(_cursor_over(block, *found.span()), room)
            elif not (cursor.currentTable() or _is_code(block)):
                style = block.blockFormat()
                style.setRightMargin(spare)
                cursor.setBlockFormat(style)
        edit.endEditBlock()

    def _scale_picture(self, cursor: QTextCursor, room: int) -> None:
        """Resample a picture to the screen's own pixels. Qt would scale it coarsely."""
        style = cursor.charFormat().toImageFormat()
        picture = QImage(str(FOLDER / style.name()))
        if picture.isNull():
            return
        width = max(min(picture.width(), room), 1)
        ratio = self.devicePixelRatioF()
        smoothly = Qt.TransformationMode.SmoothTransformation
        scaled = picture.scaledToWidth(round(width * ratio), smoothly)
        scaled.setDevicePixelRatio(ratio)
        kind = QTextDocument.ResourceType.ImageResource
        self.document().addResource(kind, QUrl(style.name()), scaled)
        style.setWidth(width)
        style.setHeight(scaled.height() / ratio)
        cursor.setCharFormat(style)


def _is_code(block: QTextBlock) -> bool:
    return block.isValid() and block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeFence)


def _has_picture(block: QTextBlock) -> bool:
    return "\N{OBJECT REPLACEMENT CHARACTER}" in block.text()


def _opens_with(block: QTextBlock, term: str) -> bool:
    """Say whether a block is the first cell of a term's row, or a paragraph that defines it."""
    cursor = QTextCursor(block)
    if table := cursor.currentTable():
        return table.cellAt(cursor).column() == 0 and block.text().rstrip(".: ") == term
    return block.text().startswith(term)


def _cursor_over(block: QTextBlock, start: int, end: int) -> QTextCursor:
    cursor = QTextCursor(block)
    cursor.setPosition(block.position() + start)
    cursor.setPosition(block.position() + end, QTextCursor.MoveMode.KeepAnchor)
    return cursor


def _matches_in(block: QTextBlock, patterns: Sequence[re.Pattern[str]]) -> list[QTextCursor]:
    text = block.text()
    return [_cursor_over(block, *found.span()) for one in patterns for found in one.finditer(text)]


def _marked(cursor: QTextCursor) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor = cursor
    selection.format.setBackground(MARK_COLOR)
    return selection
