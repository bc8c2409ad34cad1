"""The colors of a chart on white. The first series are Okabe and Ito's, which color-blind readers
can tell apart."""

from typing import Literal

Color = Literal["data", "fit", "path", "guide", "text"] | int
"""A role that the renderer's theme colors, or the number of a series."""

ROLES: dict[Color, str] = {
    "data": "#44546a",
    "fit": "#2563c9",
    "path": "#e3640d",
    "guide": "#98a2b1",
    "text": "#1c2430",
}
"""The color of each role on a white background."""
SERIES = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#8a7d00",
    "#333333",
    "#7b4fd0",
    "#8c510a",
)
"""The colors of numbered series, which repeat after the last."""
SHADES = ("#6fa3e8", "#a9c9f3", "#dbe9fb", "#fbfdff")
"""The colors of the loss surface, from the lowest loss to the highest."""


def on_white(color: Color) -> str:
    """Return the #rrggbb code of a role or a series on a white background."""
    return SERIES[color % len(SERIES)] if isinstance(color, int) else ROLES[color]
