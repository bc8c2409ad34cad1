"""Equations as pictures, set by matplotlib in the background."""

import threading
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from regstudio.gui.background.worker import Worker
from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.tinting import tinted

AlphaMask = NDArray[np.uint8]
DELAY_MILLISECONDS = 120
"""The fit and its plots come first."""
OVERSAMPLING = 3
LONGEST_LATEX = 1200
SMALLEST_SCALE = 0.5
"""An equation that would have to shrink further to fit is not shown."""
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's parser is shared


@lru_cache(maxsize=64)
def render_latex(latex: str) -> AlphaMask | None:
    """How opaque each pixel is, with the lines one above the other. None for what cannot be set."""
    from matplotlib.font_manager import FontProperties  # it takes 0.3 s to import
    from matplotlib.mathtext import MathTextParser

    font = FontProperties(size=12, math_fontfamily="stixsans")
    try:
        with _ONE_AT_A_TIME:
            parser, dpi = MathTextParser("agg"), 96 * OVERSAMPLING
            lines = [np.array(parser.parse(f"${t}$", dpi, font).image) for t in latex.split("\n")]
    except (ValueError, RecursionError):
        return None
    width = max(line.shape[1] for line in lines)
    padded = [np.pad(line, ((6, 6), (0, width - line.shape[1]))) for line in lines]
    return np.vstack(padded).astype(np.uint8)


class Typeset(QWidget):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance, self._worker = appearance, Worker(self, quiet=True)
        self._delay = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._delay.timeout.connect(self._set)
        self.latex = ""
        self.alpha_mask: AlphaMask | None = None
        self.setFixedHeight(0)
        appearance.changed.connect(self.update)

    def show_latex(self, latex: str) -> None:
        if latex == self.latex:
            return
        self.latex = latex
        self._worker.abandon()
        if 0 < len(latex) <= LONGEST_LATEX:
            self._delay.start()
        else:
            self._delay.stop()
            self._show(None)

    def _set(self) -> None:
        latex = self.latex.replace(r"\frac", r"\dfrac")
        self._worker.submit(lambda _: render_latex(latex), self._show, lambda _: self._show(None))

    def resizeEvent(self, event: object) -> None:
        self._show(self.alpha_mask)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.alpha_mask is None or not self.height():
            return
        height, width = self.alpha_mask.shape
        image = tinted(self.alpha_mask, QColor(self._appearance.theme.text))
        place = QRectF(0, 0, width * self._scale, height * self._scale)
        place.moveCenter(QRectF(self.rect()).center())
        pixels = round(place.width() * self.devicePixelRatioF())
        with QPainter(self) as painter:
            smooth = Qt.TransformationMode.SmoothTransformation
            painter.drawImage(place.toRect(), image.scaledToWidth(pixels, smooth))

    @property
    def _scale(self) -> float:
        return (
            0
            if self.alpha_mask is None
            else min(1 / OVERSAMPLING, self.width() / self.alpha_mask.shape[1])
        )

    def _show(self, alpha_mask: AlphaMask | None) -> None:
        self.alpha_mask = alpha_mask
        if alpha_mask is None or self._scale * OVERSAMPLING < SMALLEST_SCALE:
            self.setFixedHeight(0)
        else:
            self.setFixedHeight(round(len(alpha_mask) * self._scale) + 6)
        self.update()
