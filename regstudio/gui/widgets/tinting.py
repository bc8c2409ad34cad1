"""A picture in one color, from its opacities."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage, QPainter


def tinted(opacities: NDArray[np.uint8], color: QColor) -> QImage:
    """Return an image in one color, with each pixel's opacity, from 0 to 255, as given."""
    height, width = opacities.shape
    alphas = opacities.tobytes()
    mask = QImage(alphas, width, height, width, QImage.Format.Format_Alpha8)
    image = mask.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    with QPainter(image) as tint:
        tint.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        tint.fillRect(image.rect(), color)
    return image
