"""Offers names as they are typed. Tab takes the first; Enter takes only one that was chosen."""

import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QPlainTextEdit

Vocabulary = Callable[[], Iterable[str]]
"""A function that returns the words that can be completed."""
_PREFIX = re.compile(r"(?:`[^`]*|[^\W\d][\w.]+)$")
"""The unfinished name before the cursor: one in backticks, or two or more plain characters."""
MAX_OFFERED = 30


class Completion(QCompleter):
    """A popup that completes the name at an editor's cursor from a vocabulary."""

    def __init__(self, editor: QPlainTextEdit, vocabulary: Vocabulary) -> None:
        super().__init__(editor)
        self._editor = editor
        self._vocabulary = vocabulary
        self._offers = QStringListModel(self)
        self._prefix = ""
        self.setModel(self._offers)
        self.setWidget(editor)
        self.activated.connect(self._insert)

    @property
    def list(self) -> QAbstractItemView:
        """The popup's list of completions."""
        popup = self.popup()
        assert popup
        return popup

    def takes(self, event: QKeyEvent) -> bool:
        """Handle a key press if it is meant for the popup, and return whether it was."""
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
        """Show the words that complete the name at the cursor, unless it is complete already."""
        before = self._editor.toPlainText()[: self._editor.textCursor().position()]
        # Search from the last backtick if it opens a name, and otherwise from just after it.
        start = before.rfind("`")
        if before.count("`") % 2 == 0:
            start += 1
        match = _PREFIX.search(before, start)
        self._prefix = match[0] if match else ""
        stem = self._prefix.lstrip("`").casefold()
        words = self._vocabulary() if match else ()
        offers = [word for word in words if word.lstrip("`").casefold().startswith(stem)]
        if offers and self._prefix not in offers:
            self._offers.setStringList(offers[:MAX_OFFERED])
            self.complete()

    def _insert(self, word: str) -> None:
        cursor = self._editor.textCursor()
        move = QTextCursor.MoveOperation.PreviousCharacter
        cursor.movePosition(move, QTextCursor.MoveMode.KeepAnchor, len(self._prefix))
        cursor.insertText(word)
