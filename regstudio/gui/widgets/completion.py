"""Offers names as they are typed. Tab takes the first; Enter takes only one that was chosen."""

import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QPlainTextEdit

Vocabulary = Callable[[], Iterable[str]]
_BEGUN = re.compile(r"(?:`[^`]*|[^\W\d][\w.]+)$")
MAX_OFFERED = 30


class Completion(QCompleter):
    def __init__(self, editor: QPlainTextEdit, vocabulary: Vocabulary) -> None:
        super().__init__(editor)
        self._editor, self._vocabulary = editor, vocabulary
        self._offers, self._begun = QStringListModel(self), ""
        self.setModel(self._offers)
        self.setWidget(editor)
        self.activated.connect(self._insert)

    @property
    def list(self) -> QAbstractItemView:
        popup = self.popup()
        assert popup
        return popup

    def takes(self, event: QKeyEvent) -> bool:
        """Whether the key was meant for the list."""
        if not self.list.isVisible():
            return False
        chosen = self.list.currentIndex().row()
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        self.list.hide()
        if event.key() == Qt.Key.Key_Tab or (is_enter and chosen >= 0):
            self._insert(self._offers.stringList()[max(chosen, 0)])
            return True
        return event.key() == Qt.Key.Key_Escape

    def offer(self) -> None:
        before = self._editor.toPlainText()[: self._editor.textCursor().position()]
        begun = _BEGUN.search(before, before.rfind("`") + (before.count("`") + 1) % 2)
        self._begun = begun[0] if begun else ""
        stem = self._begun.lstrip("`").casefold()
        words = self._vocabulary() if begun else ()
        offers = [w for w in words if w.lstrip("`").casefold().startswith(stem)]
        if offers and self._begun not in offers:
            self._offers.setStringList(offers[:MAX_OFFERED])
            self.complete()

    def _insert(self, word: str) -> None:
        cursor = self._editor.textCursor()
        move = QTextCursor.MoveOperation.PreviousCharacter
        cursor.movePosition(move, QTextCursor.MoveMode.KeepAnchor, len(self._begun))
        cursor.insertText(word)
