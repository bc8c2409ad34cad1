"""The registry of the studies' pages."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from regstudio.gui.state.context import Context
from regstudio.gui.studies.compare import ComparePage
from regstudio.gui.studies.gallery import GalleryPage
from regstudio.gui.studies.minima import MinimaPage
from regstudio.gui.studies.race import RacePage
from regstudio.gui.studies.simulation import SimulationPage
from regstudio.gui.studies.split import SplitPage
from regstudio.gui.studies.working import WorkingPage

STUDIES: dict[str, Callable[[Context], QWidget]] = {
    "race": RacePage,
    "minima": MinimaPage,
    "simulation": SimulationPage,
    "working": WorkingPage,
    "compare": ComparePage,
    "split": SplitPage,
    "gallery": GalleryPage,
}
"""The constructor of each study's page, by the key that opens it."""
