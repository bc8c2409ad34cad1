"""What the painting of every layer starts from."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QFont, QPainter

from regstudio.compute.arrays import Floats
from regstudio.gui.theme import Theme

Painting = Callable[[QPainter], None]
"""A function that paints one prepared layer."""


@dataclass(frozen=True)
class Canvas:
    """The coordinate mappings, size and style with which a chart is painted."""

    x: Callable[[Floats], Floats]
    """The mapping from the chart's x values to pixels."""
    y: Callable[[Floats], Floats]
    """The mapping from the chart's y values to pixels."""
    size: QSizeF
    theme: Theme
    font: QFont
    scale: float
    """The magnification of text, points and lines."""
    pixel_ratio: float
