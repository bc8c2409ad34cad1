"""Contour lines of heights on a grid, and the labels of their values."""

import math
from collections.abc import Iterable, Mapping

import contourpy
import numpy as np

from regstudio.charts.chart import Label, LabelSet, Line
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import MOST_DIGITS, short

LABEL_SIZE = np.array([0.13, 0.07])
"""About the width and the height of a contour's label in a small plot, as shares of the view."""
MARGIN = 0.05
"""The share of the view, along each edge, in which no contour is labeled."""
DIRECTIONS = 24
"""The number of rays from the lowest point that are tried for the labels."""


def contour_lines(
    x: Floats,
    y: Floats,
    heights: Floats,
    levels: Iterable[float],
    width: float = 1.0,
    opacity: float = 1.0,
) -> Line:
    """Return the contours of `heights` [y, x] at all the levels, as one line broken by NaN."""
    generator = _generator(x, y, heights)
    gap = np.full((1, 2), np.nan)
    pieces = []
    for level in levels:
        if len(vertices := _vertices(generator, level)):
            pieces += [vertices, gap]
    joined = np.vstack([*pieces, gap])
    return Line(joined[:, 0], joined[:, 1], "text", width, opacity)


def round_levels(wanted: Floats, least: float) -> dict[str, float]:
    """Round rising levels above `least` as far as their spacing allows. Return each by its text."""
    levels = {}
    for value, gap in zip(wanted.tolist(), np.diff(wanted, prepend=least).tolist(), strict=True):
        if not (gap > 0 and math.isfinite(value)):
            continue
        decade = math.floor(math.log10(0.7 * gap))
        unit = 10.0**decade * (5 if 0.7 * gap >= 5 * 10.0**decade else 1)
        level = round(value / unit) * unit
        digits = math.floor(math.log10(max(abs(level), unit))) - decade + 1
        if level > least:
            levels[short(level, min(digits, MOST_DIGITS))] = level
    return levels


def contour_labels(
    x: Floats, y: Floats, heights: Floats, levels: Mapping[str, float], avoided: Floats
) -> LabelSet:
    """Label each contour with the text of its level, along a ray from the lowest point.

    The ray is the one on which the labels have the most room, from each other and from the
    `avoided` places, which are `[place, axis]`.
    """
    corner = np.array([x[0], y[0]])
    size = np.array([x[-1], y[-1]]) - corner
    row, column = np.unravel_index(np.nanargmin(heights), heights.shape)
    lowest = (np.array([x[column], y[row]]) - corner) / size
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False) + 0.6
    rays = np.array([np.cos(angles), np.sin(angles)])
    generator = _generator(x, y, heights)
    candidates = {}
    for text, level in levels.items():
        shares = (_vertices(generator, level) - corner) / size
        is_inside = (np.abs(shares - 0.5) < 0.5 - MARGIN).all(axis=1)
        clears_the_minimum = (np.abs(shares - lowest) > 0.8 * LABEL_SIZE).any(axis=1)
        shares = shares[is_inside & clears_the_minimum]
        if len(shares):
            away = shares - lowest
            alignment = away @ rays / (np.hypot(*away.T)[:, None] + 1e-12)
            candidates[text] = shares[alignment.argmax(axis=0)]
    if not candidates:
        return LabelSet(())
    by_ray = np.stack(list(candidates.values()), axis=1)
    taken = np.nan_to_num((avoided - corner) / size)
    best = by_ray[_room(by_ray, taken).argmax()]
    places = (corner + best * size).tolist()
    labels = [
        Label(across, up, text, strong=True, offset=(0, 0))
        for text, (across, up) in zip(candidates, places, strict=True)
    ]
    # The outer contours come first, so that in a small plot the crowded middle gives way.
    return LabelSet(tuple(reversed(labels)), is_backed=True)


def _generator(x: Floats, y: Floats, heights: Floats) -> contourpy.ContourGenerator:
    return contourpy.contour_generator(x, y, heights, line_type="ChunkCombinedNan")


def _vertices(generator: contourpy.ContourGenerator, level: float) -> Floats:
    """Return the contours of one level as `[vertex, axis]`, with NaN between them."""
    vertices = generator.lines(level)[0][0]
    return np.empty((0, 2)) if vertices is None else np.asarray(vertices)


def _room(places: Floats, taken: Floats) -> Floats:
    """Score how clear each ray's labels are of each other, and of the places that are taken.

    The labels' places are `[ray, label, axis]`.
    """

    def gaps(others: Floats) -> Floats:
        offsets = np.abs(places[:, :, None] - others) / LABEL_SIZE
        return np.asarray(np.maximum(offsets[..., 0], offsets[..., 1]))

    apart = gaps(places[:, None]) + np.eye(places.shape[1])  # no label crowds itself
    clear = gaps(taken).min(axis=2, initial=1)
    return np.asarray((apart.min(axis=2, initial=1) + 2 * clear).sum(axis=1))
