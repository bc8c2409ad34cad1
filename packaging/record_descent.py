"""Records the README's animation from the real window.

Run: uv run python packaging/record_descent.py
"""

import io
import sys
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QSettings
from PySide6.QtWidgets import QApplication
from settling import settle

from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.main_window import MainWindow
from regstudio.gui.startup.app import configure
from regstudio.gui.startup.process import guarded
from regstudio.gui.workbench import Workbench
from regstudio.project.examples import RESOURCES

TARGET = Path(__file__).parent.parent / "docs" / "descent.gif"
REQUEST = FitSpec("viability = dose_response(dose)", method="gd")
FRAMES, FRAME_MILLISECONDS, LAST_MILLISECONDS = 45, 130, 2500


def picture_of(window: MainWindow) -> Image.Image:
    window.grab().save(buffer := QBuffer(), "PNG")
    return Image.open(io.BytesIO(buffer.data().data())).convert("RGB")


def record() -> list[Image.Image]:
    window, pictures = MainWindow(), []
    window.resize(1280, 760)
    with guarded(bench := Workbench(window)):
        window.show()
        bench.document.open([RESOURCES / "examples" / "dose_response.csv"], spec=REQUEST)
        settle(bench)
        for frame in range(FRAMES):
            bench.results.playback.scrub(frame / (FRAMES - 1))
            settle(bench)
            pictures.append(picture_of(window))
    return pictures


if __name__ == "__main__":
    configure(application := QApplication(sys.argv))
    application.setApplicationName("regstudio-recording")
    QSettings().clear()
    pictures = record()
    palette = pictures[-1].quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = (one.quantize(palette=palette, dither=Image.Dither.NONE) for one in pictures)
    times = [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
    first.save(TARGET, save_all=True, append_images=rest, duration=times, loop=0, optimize=True)
