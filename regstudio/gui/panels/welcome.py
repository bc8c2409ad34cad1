"""What the window shows before there is any data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from regstudio.gui.context import Context
from regstudio.gui.recent import recent_files
from regstudio.gui.widgets import button, column, elided, frame, label, row, tooltip
from regstudio.project.examples import RESOURCES, examples

WIDTH = 920


class Welcome(QWidget):
    def __init__(self, context: Context, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        document = context.document
        self.open_button = button("Open a file…", actions["open"].trigger, "primary")
        self.blank_button = button("Type a table", actions["new"].trigger)
        paste = button("Paste from a spreadsheet", actions["paste_table"].trigger)
        target = column(
            row(None, label("Drop a CSV, text or Excel file here", "status"), None),
            row(None, self.open_button, None),
            row(None, paste, self.blank_button, None),
            margin=26,
            spacing=12,
        )
        self.example_buttons = [
            _entry(one.title, one.about, one.credit, partial(document.open_example, one))
            for one in examples()
            if one.about
        ]
        gallery = actions["gallery"].trigger
        self.example_buttons.append(
            _entry("The gallery…", "Every example, and what it shows", "", gallery)
        )
        recent: list[QWidget] = [
            _entry(path.name, str(path.parent), str(path), partial(document.open, [path]))
            for path in recent_files()
        ] or [label("Files that you open will be listed here.", "muted", wrap=True)]
        lists = row(_list("Examples", self.example_buttons, 2), _list("Recent", recent), spacing=12)
        lists.setStretch(0, 2)
        lists.setStretch(1, 1)
        page = frame("", column(_title(), frame("drop", target), lists, spacing=14))
        page.setFixedWidth(WIDTH)
        self.setLayout(column(None, row(None, page, None), None))


def _title() -> QWidget:
    logo = QLabel()
    logo.setPixmap(QIcon(str(RESOURCES / "icons" / "regstudio.svg")).pixmap(56, 56))
    motto = label("A fit that you can watch, and numbers that you can trust.", "muted")
    return frame(
        "", row(logo, column(label("regstudio", "title"), motto, spacing=0), None, spacing=14)
    )


def _list(title: str, entries: Sequence[QWidget], across: int = 1) -> QWidget:
    columns = (column(*entries[first::across], None, spacing=2) for first in range(across))
    return frame("card", column(label(title, "heading"), row(*columns), margin=12, spacing=2))


def _entry(title: str, detail: str, tip: str, clicked: Callable[[], object]) -> QPushButton:
    entry = button("", clicked, "entry")
    texts = column(
        label(elided(title, 44)), label(elided(detail, 48), "muted"), margin=4, spacing=0
    )
    entry.setLayout(texts)
    entry.setFixedHeight(texts.sizeHint().height())
    entry.setAccessibleName(title)
    entry.setToolTip(tooltip(tip))
    entry.setCursor(Qt.CursorShape.PointingHandCursor)
    return entry
