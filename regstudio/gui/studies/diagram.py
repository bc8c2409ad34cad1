"""Paints a model's diagram."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from regstudio.charts.diagram import Diagram
from regstudio.gui.plots.layers import arrow_lines
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.basic import elided

CENTER = Qt.AlignmentFlag.AlignCenter
GAP = 22


class DiagramView(QWidget):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance
        self.diagram: Diagram | None = None
        self.setMinimumSize(300, 150)

    def show_diagram(self, diagram: Diagram | None) -> None:
        self.diagram = diagram
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.diagram:
            with reported_later(), QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint(painter, self.diagram)

    def _paint(self, painter: QPainter, diagram: Diagram) -> None:
        """The stages and the output are set out from the right, and the arrows get what is left."""
        theme, middle = self._appearance.theme, self.height() / 2
        texts, right = [*diagram.stages, elided(diagram.output, 22)], self.width() - 6.0
        boxes: list[QRectF] = []
        for text in reversed(texts):
            size = self._size_of(text)
            boxes.insert(0, QRectF(QPointF(right - size.width(), middle - size.height() / 2), size))
            right -= size.width() + GAP
        for number, (text, box) in enumerate(zip(texts, boxes, strict=True)):
            self._box(painter, box, text, theme.tint if number + 1 < len(texts) else theme.window)
            if number:
                self._arrow(painter, QPointF(box.left() - GAP, middle), QPointF(box.left(), middle))
        names = [elided(name, 14) for name, _ in diagram.inputs]
        size = QSizeF(
            max(self._size_of(name).width() for name in names), self._size_of("x").height()
        )
        pitch = min((self.height() - 8) / len(names), 56)
        for number, (name, (_, weight)) in enumerate(zip(names, diagram.inputs, strict=True)):
            y = middle + (offset := number - (len(names) - 1) / 2) * pitch
            box = QRectF(QPointF(6, y - size.height() / 2), size)
            self._box(painter, box, name, theme.window)
            bend = QPointF(max(boxes[0].left() - 2 * GAP, box.right()), y)
            painter.setPen(QPen(QColor(theme.faint), 1.3))
            painter.drawLine(QPointF(box.right(), y), bend)
            self._arrow(painter, bend, QPointF(boxes[0].left(), middle + 3 * offset))
            painter.setPen(theme.color("path"))
            painter.drawText(QPointF(box.right() + 8, y - 4), weight)

    def _size_of(self, text: str) -> QSizeF:
        return QSizeF(self.fontMetrics().size(0, text)) + QSizeF(18, 8)

    def _box(self, painter: QPainter, box: QRectF, text: str, fill: str) -> None:
        painter.setPen(QColor(self._appearance.theme.edge))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(box, 7, 7)
        painter.setPen(QColor(self._appearance.theme.text))
        painter.drawText(box, CENTER, text)

    def _arrow(self, painter: QPainter, tail: QPointF, head: QPointF) -> None:
        painter.setPen(QPen(QColor(self._appearance.theme.faint), 1.3))
        painter.drawLines(arrow_lines(tail, head, 6))
