"""How a chart is styled for paper. What is left empty comes from the chart."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from regstudio.charts.chart import Chart
from regstudio.feedback.errors import InputError

RANGES = {"width": (30, 500), "height": (30, 500), "font_size": (4, 40), "dpi": (50, 1200)}
"""The least and the greatest value allowed for each numeric setting of a style."""
MAX_PIXELS = 50_000_000
MILLIMETERS_PER_INCH = 25.4
LONGEST_TEXT = 300
"""The greatest number of characters in a title or a label."""


@dataclass(frozen=True)
class Style:
    """The settings of an exported figure. Those that are left empty come from the chart."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_min: float | None = None
    x_max: float | None = None
    y_min: float | None = None
    y_max: float | None = None
    width: float = 140.0
    """The figure's width in millimeters."""
    height: float = 100.0
    """The figure's height in millimeters."""
    font_size: float = 9.0
    dpi: float = 300.0
    colors: tuple[str, ...] = ()
    """The #rrggbb codes that replace the chart's colors, in the order of their first use."""
    legend: Literal["best", "right", "none"] = "best"
    legend_labels: tuple[str, ...] = ()
    equation: bool = False
    residuals: bool = False
    caption: bool = True

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"A figure's {name} must be from {least} to {most}.")
        if self.width * self.height * (self.dpi / MILLIMETERS_PER_INCH) ** 2 > MAX_PIXELS:
            raise InputError(f"A figure has at most {MAX_PIXELS:,} pixels. Lower its size or dpi.")
        limits = (self.x_min, self.x_max, self.y_min, self.y_max)
        if not all(math.isfinite(end or 0) for end in limits):
            raise InputError("An axis limit must be a finite number.")
        if not all(re.fullmatch("#[0-9a-fA-F]{6}", color) for color in self.colors):
            raise InputError("Write a color like #1a2b3c.")
        texts = (self.title, self.x_label, self.y_label, *self.legend_labels)
        if max(map(len, texts)) > LONGEST_TEXT:
            raise InputError(f"A figure's label has at most {LONGEST_TEXT} characters.")


def style_key(chart: Chart) -> str:
    """Return the key under which a chart's style is kept, which names both its axes.

    Labels and limits that were chosen for one pair of axes thus never apply to another.
    """
    return f"{chart.y.name or chart.y.label} against {chart.x.name or chart.x.label}"
