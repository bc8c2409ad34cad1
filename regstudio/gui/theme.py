"""The light and dark themes, and the choice between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from regstudio.charts.palette import ROLES, SERIES, SHADES, Color
from regstudio.project.examples import RESOURCES

THEME_CHOICES = ("System", "Light", "Dark")
ICON_PIXELS = 80
"""The size at which an icon is drawn, once. Qt scales it down, and keeps each size."""


@dataclass(frozen=True)
class Theme:
    """The colors of the window and its plots, as hex strings that the style sheet also uses."""

    window: str
    surface: str
    field: str
    border: str
    edge: str
    text: str
    muted: str
    faint: str
    accent: str
    button: str
    tint: str
    good: str
    warning: str
    warning_tint: str
    error: str
    data: str
    path: str
    shades: tuple[str, ...]
    """The color scale of the loss surface, from the lowest loss to the highest."""
    series: tuple[str, ...]
    """The colors that tell groups or fits apart, in the order of their use."""

    def color(self, color: Color, opacity: float = 1.0) -> QColor:
        """Return the `QColor` for a chart's color, which is a role or the index of a series."""
        if isinstance(color, int):
            name = self.series[color % len(self.series)]
        else:
            attribute = {"fit": "accent", "guide": "faint"}.get(color, color)
            name = getattr(self, attribute)
        result = QColor(name)
        result.setAlphaF(opacity)
        return result

    def icon(self, name: str, color: str | None = None) -> QIcon:
        """Return the Material Design icon with this name, in the muted color by default."""
        return _icon(name, color or self.muted, self.edge)


@cache
def _icon(name: str, color: str, disabled_color: str) -> QIcon:
    """Return an icon as pixmaps. qtawesome's own would draw its glyph in Python at every paint."""
    import qtawesome  # it takes 0.2 s, and the first screen has no need of it

    glyph = qtawesome.icon(f"mdi6.{name}", color=color, color_disabled=disabled_color)
    icon = QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Disabled):
        icon.addPixmap(glyph.pixmap(QSize(ICON_PIXELS, ICON_PIXELS), 1.0, mode), mode)
    return icon


LIGHT = Theme(
    window="#f2f4f7",
    surface="#ffffff",
    field="#ffffff",
    border="#e1e5eb",
    edge="#c9d0da",
    text="#1c2430",
    muted="#5b6676",
    faint="#98a2b1",
    accent="#2563c9",
    button="#2563c9",
    tint="#e8f0fd",
    good="#16825d",
    warning="#c77700",
    warning_tint="#fff5e3",
    error="#c4302b",
    data=ROLES["data"],
    path=ROLES["path"],
    shades=SHADES,
    series=SERIES,
)
DARK = Theme(
    window="#14171c",
    surface="#1d2129",
    field="#171a21",
    border="#2e3440",
    edge="#414958",
    text="#e4e8ef",
    muted="#a0aaba",
    faint="#6c7788",
    accent="#6aa6ff",
    button="#3472d8",
    tint="#253349",
    good="#4cc79a",
    warning="#f0ac3c",
    warning_tint="#362c1a",
    error="#ff857f",
    data="#b4c1d4",
    path="#ffa147",
    shades=("#3f7ad0", "#2b528c", "#223550", "#1b2029"),
    series=(
        "#56b4e9",
        "#ff8a47",
        "#2fc59b",
        "#e097c0",
        "#e6b800",
        "#7f95ff",
        "#f0e442",
        "#dddddd",
        "#b48cff",
        "#c99a6b",
    ),
)


class Appearance(QObject):
    """The theme in force, which follows the system unless the user chose one."""

    changed = Signal()
    """Emitted after a theme has been applied."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choice = str(QSettings().value("theme", THEME_CHOICES[0]))
        self.theme = LIGHT
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def choose(self, choice: str) -> None:
        """Apply one of `THEME_CHOICES`, and store it in the settings."""
        self.choice = choice
        QSettings().setValue("theme", choice)
        self._apply()

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Take the style sheet away while many widgets are built.

        With it, Qt restyles a widget's whole tree each time that it is put into a layout, which
        takes most of the time. Nothing may be painted meanwhile.
        """
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        sheet = application.styleSheet()
        application.setStyleSheet("")
        try:
            yield
        finally:
            application.setStyleSheet(sheet)

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        system_theme = DARK if system_is_dark else LIGHT
        self.theme = {"Light": LIGHT, "Dark": DARK}.get(self.choice, system_theme)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        names = asdict(self.theme) | {"icons": (RESOURCES / "icons").as_posix()}
        sheet = Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(names)
        if sheet != application.styleSheet():
            application.setPalette(_palette(self.theme))
            application.setStyleSheet(sheet)
        self.changed.emit()


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.surface), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for text in texts:
        palette.setColor(text, QColor(theme.text))
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor(theme.faint))
    colors = {
        role.Base: theme.surface,
        role.AlternateBase: theme.window,
        role.ToolTipBase: theme.surface,
        role.PlaceholderText: theme.faint,
        role.Link: theme.accent,
        role.Accent: theme.accent,
    }
    for key, name in colors.items():
        palette.setColor(key, QColor(name))
    palette.setColor(role.Highlight, theme.color("fit", 0.3))
    return palette
