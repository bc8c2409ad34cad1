"""How much text and lines grow with the widget that they are drawn in."""

from PySide6.QtWidgets import QWidget

PLAIN_SIZE = (500, 330)
"""The size in pixels past which text and lines grow with the plot, as a projector needs."""
LEAST_MAGNIFICATION = "least_magnification"
"""The name of a Qt property that keeps a widget's text large however small the widget is."""


def magnification(widget: QWidget) -> float:
    """Return the factor, 1 or more, by which text and lines grow in a widget of this size."""
    least, most = sorted((widget.width() / PLAIN_SIZE[0], widget.height() / PLAIN_SIZE[1]))
    ratio = min((least * most) ** 0.5, 1.4 * least)  # room in one direction counts for something
    return float(max(min(ratio, 3.0) ** 0.8, widget.property(LEAST_MAGNIFICATION) or 1.0))
