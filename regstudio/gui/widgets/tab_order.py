"""Makes Tab go through a window in reading order.

Qt's own order is that of creation, which puts whatever was made for the current fit last.
"""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

SAME_LINE_PIXELS = 12
"""The most by which the tops of two widgets may differ for them to be on one line."""


def order_tabs(window: QWidget) -> None:
    """Set the tab order of a window's visible widgets to their reading order."""
    for one, following in pairwise(stops_in(window)):
        QWidget.setTabOrder(one, following)


def stops_in(widget: QWidget) -> Iterator[QWidget]:
    """Yield a widget and its visible descendants in reading order, if they take focus by Tab."""
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and widget.focusProxy() is None:
        yield widget
    children = (one for one in widget.children() if isinstance(one, QWidget))
    visible = [one for one in children if one.isVisible() and not one.isWindow()]
    waiting = sorted(visible, key=QWidget.y)
    while waiting:
        line = [one for one in waiting if one.y() <= waiting[0].y() + SAME_LINE_PIXELS]
        del waiting[: len(line)]
        for child in sorted(line, key=QWidget.x):
            yield from stops_in(child)
