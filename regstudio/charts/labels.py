"""Finds places for texts so that none overprints another. Both renderers use it.

Lengths are in any one unit, such as pixels, and y runs upward.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from regstudio.charts.chart import Label

SPACING = 0.3
"""The least room between two texts on one line, in line heights."""
INK = 0.85
"""The share of a line's height that its letters take."""


class PlacedLabel(NamedTuple):
    """A label with the center and the width of its text."""

    label: Label
    x: float
    y: float
    width: float


def arranged(
    labels: Sequence[Label],
    anchors: Sequence[tuple[float, float]],
    width_of: Callable[[str], float],
    line_height: float,
    size: tuple[float, float],
) -> list[PlacedLabel]:
    """Place labels by their anchors in a view of some size, moving each just enough to be inside.

    A label is left out if its anchor is out of view, or if it would overprint an earlier one.
    """
    placed: list[PlacedLabel] = []
    for label, (x, y) in zip(labels, anchors, strict=True):
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            continue
        width = width_of(label.text)
        across, up = label.shift
        distance = math.hypot(across, up) or 1.0
        # The text's nearest side is at the offset, and not its center.
        center_x = x + across * line_height + _within(2 * across / distance, 1) * width / 2
        center_y = y + up * line_height + _within(up / distance, 1) * INK * line_height / 2
        center_x = size[0] / 2 + _within(center_x - size[0] / 2, (size[0] - width) / 2)
        center_y = size[1] / 2 + _within(center_y - size[1] / 2, (size[1] - line_height) / 2)
        new = PlacedLabel(label, center_x, center_y, width)
        if not any(_overlap(new, other, line_height) for other in placed):
            placed.append(new)
    return placed


def thinning_step(centers: Sequence[float], lengths: Sequence[float]) -> int:
    """Return the least n for which every nth of some texts along an axis clears the next."""
    for step in range(1, len(centers)):
        gaps = (
            abs(centers[n + step] - centers[n]) - (lengths[n + step] + lengths[n]) / 2
            for n in range(0, len(centers) - step, step)
        )
        if min(gaps) >= 0:
            return step
    return max(len(centers), 1)


def _within(value: float, reach: float) -> float:
    return max(min(value, reach), -reach)


def _overlap(one: PlacedLabel, other: PlacedLabel, line_height: float) -> bool:
    room = (one.width + other.width) / 2 + SPACING * line_height
    return abs(one.x - other.x) < room and abs(one.y - other.y) < INK * line_height
