"""The icon in the forms that Windows and macOS need, drawn from the SVG."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

PIXELS = 1024


def write_icons(svg: Path, folder: Path) -> dict[str, Path]:
    """The files, by their kind. Pillow puts each size that the system asks for into them."""
    canvas = QImage(PIXELS, PIXELS, QImage.Format.Format_RGBA8888)
    canvas.fill(Qt.GlobalColor.transparent)
    with QPainter(canvas) as painter:
        QSvgRenderer(str(svg)).render(painter)
    image = Image.frombytes("RGBA", (PIXELS, PIXELS), bytes(canvas.constBits()))
    files = {kind: folder / f"{svg.stem}.{kind}" for kind in ("ico", "icns")}
    for file in files.values():
        image.save(file)
    return files
