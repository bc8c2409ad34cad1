"""The gallery, which lists every example with what to look for in it."""

from functools import partial
from itertools import groupby

from PySide6.QtWidgets import QGridLayout, QWidget

from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    IconButton,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
    tooltip,
)
from regstudio.project.examples import Example, examples

ACROSS = 3
"""The number of cards in a row."""


class GalleryPage(QWidget):
    """A page with a card for each example, grouped by section."""

    title = "Gallery"

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        close = IconButton(context.appearance, "close", "Close the gallery")
        close.clicked.connect(partial(self._document.show_study, ""))
        body = column(row(label(self.title, "title"), None, close), margin=18, spacing=8)
        for section, members in groupby(examples(), lambda example: example.section):
            grid = QGridLayout()
            for number, example in enumerate(members):
                grid.addWidget(self._card(example), *divmod(number, ACROSS))
            for place in range(ACROSS):
                grid.setColumnStretch(place, 1)
            body.addWidget(label(section, "heading"))
            body.addLayout(grid)
        self.setLayout(column(scrolling(body)))

    def _card(self, example: Example) -> QWidget:
        opener = button("Open", partial(self._document.open_example, example))
        opener.setAccessibleName(example.title)
        texts = (
            row(label(example.title, "status"), None, opener),
            label(example.look, "muted", wrap=True),
        )
        card = frame("card", column(*texts, None, margin=10, spacing=4))
        card.setToolTip(tooltip(example.credit))
        return card
