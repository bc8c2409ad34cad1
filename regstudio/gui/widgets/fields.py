"""Fields for typed expressions and numbers."""

import math
import re
from collections.abc import Callable
from typing import cast

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSizePolicy, QTextEdit, QWidget

from regstudio.data.cells import with_cells
from regstudio.data.table import Column
from regstudio.expressions.functions import FUNCTION_NAMES
from regstudio.expressions.tokens import quote_name
from regstudio.feedback.errors import InputError, TextError
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import column, label
from regstudio.gui.widgets.completion import Completion, Vocabulary

MAX_LINES = 5
NUMBER_GAPS = r"[;,]?\s+|;"
"""A comma alone is part of a number."""
ReadNumber = Callable[[], float | None]


def _undoes_the_document(event: QEvent, has_typing: bool) -> bool:
    """A text field claims Undo and Redo for itself even when it has nothing to take back."""
    if (
        has_typing
        or event.type() != QEvent.Type.ShortcutOverride
        or not isinstance(event, QKeyEvent)
    ):
        return False
    return event.matches(QKeySequence.StandardKey.Undo) or event.matches(
        QKeySequence.StandardKey.Redo
    )


class _WrappingLineEdit(QPlainTextEdit):
    """One line of text that wraps, in a box that grows with it."""

    entered = Signal()
    left = Signal()

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(tabChangesFocus=True)
        self.completion = Completion(self, vocabulary)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        self._fit_height()

    def event(self, event: QEvent) -> bool:
        is_key = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if is_key and self.completion.takes(cast(QKeyEvent, event)):
            event.accept()
            return True
        has_typing = self.document().isModified()
        return not _undoes_the_document(event, has_typing) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered.emit()
            return
        super().keyPressEvent(event)
        if event.text().isprintable() and event.text():
            self.completion.offer()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.left.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    def _fit_height(self) -> None:
        lines = min(max(1, int(self.document().size().height())), MAX_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 13)


class ExpressionField(QWidget):
    """Checks its text at each key, and marks where a fault is. Enter, or leaving it, commits."""

    committed = Signal(str)

    def __init__(
        self, context: Context, name: str, hint: str, check: Callable[[str], object]
    ) -> None:
        super().__init__()
        self._document, self._appearance = context.document, context.appearance
        self._check, self._shown = check, ""
        self.editor, self.message = (
            _WrappingLineEdit(self._vocabulary),
            label(role="error", wrap=True),
        )
        self.editor.setPlaceholderText(hint)
        self.editor.setAccessibleName(name)
        self.setLayout(column(self.editor, self.message, spacing=2))
        self.setFocusProxy(self.editor)
        self.editor.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.message.hide()
        self.editor.textChanged.connect(self.recheck)
        self.editor.entered.connect(self._commit)
        self.editor.left.connect(self._commit)

    @property
    def text(self) -> str:
        return self.editor.toPlainText()

    def show_text(self, text: str) -> None:
        self._shown = text
        if text == self.text:
            self.recheck()
        else:
            self.editor.setPlainText(text)
        self.editor.document().setModified(False)

    def recheck(self) -> None:
        try:
            if self.text.strip():
                self._check(self.text)
        except InputError as error:
            self.show_error(error)
        else:
            self.show_error(None)

    def show_error(self, error: InputError | None) -> None:
        self.message.setVisible(error is not None)
        self.message.setText(str(getattr(error, "reason", error or "")))
        self.editor.setExtraSelections([self._mark(error)] if isinstance(error, TextError) else [])

    def _vocabulary(self) -> list[str]:
        project = self._document.project
        columns = map(quote_name, project.table.by_name) if project else ()
        return [*columns, *(f"{name}(" for name in FUNCTION_NAMES)]

    def _mark(self, error: TextError) -> QTextEdit.ExtraSelection:
        style, color = QTextCharFormat(), QColor(self._appearance.theme.error)
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        style.setUnderlineColor(color)
        color.setAlphaF(0.2)
        style.setBackground(color)
        return self._styled(error.start, error.end, style)

    def _styled(self, start: int, end: int, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        cursor, last = QTextCursor(self.editor.document()), len(self.text)
        cursor.setPosition(max(0, min(start, last - 1)))
        cursor.setPosition(min(end, last), QTextCursor.MoveMode.KeepAnchor)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, style
        return selection

    def _commit(self) -> None:
        if self.text != self._shown:
            self._shown = self.text
            self.committed.emit(self.text)


class NumberField(QLineEdit):
    """A number, or nothing for the default. A decimal comma is as good as a point."""

    def __init__(self, hint: str, commit: Callable[[ReadNumber], object]) -> None:
        """`commit` is given the function that reads the number, since reading it can fail."""
        super().__init__(placeholderText=hint)
        self._commit = commit
        self.setMinimumWidth(40)
        self.editingFinished.connect(self._finish)

    def event(self, event: QEvent) -> bool:
        return not _undoes_the_document(event, self.isModified()) and super().event(event)

    def show_number(self, number: float | None) -> None:
        self.setText("" if number is None else f"{number:.15g}")
        self.setCursorPosition(0)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._commit(self.number)

    def number(self) -> float | None:
        name = self.accessibleName()
        number = float(typed_like(Column(name, np.zeros(1)), [self.text()]).values[0])
        return None if math.isnan(number) else number


def typed_like(template: Column, texts: list[str]) -> Column:
    """Texts read as cells of that column would be."""
    known = Column(template.name, np.zeros(len(texts) + 1), template.kind, template.levels)
    return with_cells(known, dict(enumerate(texts))).take(np.arange(len(texts)))


def typed_numbers(name: str, text: str) -> list[float]:
    texts = [part for part in re.split(NUMBER_GAPS, text) if part]
    return [*map(float, typed_like(Column(name, np.zeros(1)), texts).values)]
