"""Draws charts with matplotlib, for print. It knows no statistics, and no text is taken for TeX."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb, to_rgba
from matplotlib.path import Path

from regstudio.charts.chart import (
    STROKES,
    TINT,
    Arrow,
    Axis,
    Band,
    Chart,
    DensityImage,
    Heatmap,
    Inset,
    Label,
    LabelSet,
    Layer,
    Line,
    Mesh,
    Points,
)
from regstudio.charts.labels import SPACING, arranged, thinning_step
from regstudio.charts.palette import SHADES, Color
from regstudio.charts.scales import to_view
from regstudio.charts.ticks import ticks_for
from regstudio.compute.arrays import Floats
from regstudio.export.fonts import FAMILY

POINT_SIZE = 4.2
"""The diameter of a marker of size 1, in points."""
LINE_WIDTH = 0.65
"""The thickness of a line of width 1, in points."""
MAX_VECTOR_POINTS = 5000
"""The most markers in a layer that stay vectors. A larger layer is rasterized."""
LETTER_WIDTH = 0.6
"""About the width of a letter, in heights of the font."""
LINE_HEIGHT = 1.2
"""The height of a line of text, in heights of the font."""
SMALL = 0.833
"""The size of the text within a chart, as a share of that of the axes."""
MUTED = "#5b6676"
BACKING = {"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.72, "linewidth": 0}
"""The patch behind a text that lies over other layers."""
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",  # text stays text in SVG and PDF, so that a journal can edit it
    "pdf.fonttype": 42,
    "svg.hashsalt": "regstudio",
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_SHADING = LinearSegmentedColormap.from_list("loss", SHADES)
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings belong to the whole process

Scale = Callable[[Floats], Floats]
"""A map from data values to positions along an axis, which runs from 0 to 1."""


@contextmanager
def drawing(font_size: float) -> Iterator[None]:
    """Apply our matplotlib settings within a block, which one thread may enter at a time."""
    quietly = warnings.catch_warnings(action="ignore", category=UserWarning)
    with _ONE_AT_A_TIME, mpl.rc_context(), quietly, np.errstate(all="ignore"):
        mpl.rcdefaults()  # a matplotlibrc in the current folder is read whatever we ask
        mpl.rcParams.update(SETTINGS | {"font.size": font_size, "font.family": FAMILY})
        yield


def draw(axes: Axes, chart: Chart, colors: Mapping[Color, str], room: tuple[float, float]) -> None:
    """Draw a chart on matplotlib axes, whose size in heights of the font is `room`."""
    x = partial(to_view, chart.x)
    y = partial(to_view, chart.y)
    fitted = chart.fitted_into(*room)
    if fitted != room or chart.x.is_to_scale:
        axes.set_box_aspect(fitted[1] / fitted[0])
    for order, layer in enumerate(chart.layers):
        properties = {"zorder": 1 + order / len(chart.layers)}
        if isinstance(layer, Label | LabelSet):
            _draw_labels(axes, layer, (x, y), colors, fitted, properties)
        elif isinstance(layer, Inset):
            _draw_inset(axes, layer, colors, fitted[0], properties)
        elif getattr(layer, "opacity", 1):
            _draw_layer(axes, layer, x, y, colors, properties)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=chart.x.label, ylabel=chart.y.label)
    axes.set_xticks(*_ticks(chart.x, fitted[0], is_across=True))
    axes.set_yticks(*_ticks(chart.y, fitted[1], is_across=False))
    axes.spines["bottom"].set_visible(not chart.x.hidden)
    axes.spines["left"].set_visible(not chart.y.hidden)


def _ticks(axis: Axis, length: float, is_across: bool) -> tuple[Floats, list[str]]:
    """Return the places and labels of the ticks that fit an axis of so many heights of the font."""
    ticks = ticks_for(axis, *axis.limits, length / (4 if is_across else 2.6))
    shares = to_view(axis, np.array([place for place, _ in ticks], float))
    texts = [text for _, text in ticks]
    lengths = [LETTER_WIDTH * len(text) + SPACING if is_across else 1.0 for text in texts]
    step = thinning_step((shares * length).tolist(), lengths)
    return shares[::step], texts[::step]


def _draw_labels(
    axes: Axes,
    layer: Label | LabelSet,
    scales: tuple[Scale, Scale],
    colors: Mapping[Color, str],
    room: tuple[float, float],
    properties: dict[str, Any],
) -> None:
    labels = layer.labels if isinstance(layer, LabelSet) else (layer,)
    if isinstance(layer, LabelSet) and layer.is_backed:
        properties["bbox"] = BACKING
    x = scales[0](np.array([label.x for label in labels], float))
    y = scales[1](np.array([label.y for label in labels], float))
    anchors = list(zip((x * room[0]).tolist(), (y * room[1]).tolist(), strict=True))
    properties |= {"ha": "center", "va": "center_baseline", "size": "small", "in_layout": False}
    for label, across, up, _ in arranged(labels, anchors, _width_of, SMALL * LINE_HEIGHT, room):
        color = colors[label.color] if label.strong else MUTED
        axes.text(across / room[0], up / room[1], label.text, color=color, **properties)


def _draw_inset(
    axes: Axes, inset: Inset, colors: Mapping[Color, str], width: float, properties: dict[str, Any]
) -> None:
    widest = max(_width_of(text) for text, _ in inset.lines)
    size = mpl.rcParams["font.size"] * SMALL * min(1, 0.95 * width / widest)
    corner = (0.99 if inset.at_right else 0.02, 1)
    properties |= {"ha": "right" if inset.at_right else "left", "va": "top", "size": size}
    properties |= {"textcoords": "offset points", "in_layout": False, "bbox": BACKING}
    for number, (text, color) in enumerate(inset.lines):
        offset = (0, -1.3 * size * number)
        axes.annotate(text, corner, offset, color=colors[color], **properties)


def _width_of(text: str) -> float:
    return SMALL * LETTER_WIDTH * len(text)


def _shading_of(heatmap: Heatmap, colors: Mapping[Color, str]) -> LinearSegmentedColormap:
    if heatmap.colors is None:
        return _SHADING
    low, high = (colors[color] for color in heatmap.colors)
    stops = [(0, low, TINT), (0.499, low, 0), (0.501, high, 0), (1, high, TINT)]
    tints = [(place, to_rgba(color, opacity)) for place, color, opacity in stops]
    return LinearSegmentedColormap.from_list("classes", tints)


def _marker_of(strokes: Floats) -> Path:
    """Return segments as a marker, which matplotlib scales by its farthest coordinate."""
    return Path(strokes.reshape(-1, 2), [Path.MOVETO, Path.LINETO] * len(strokes))


def _draw_layer(
    axes: Axes,
    layer: Layer,
    x: Scale,
    y: Scale,
    colors: Mapping[Color, str],
    properties: dict[str, Any],
) -> None:
    match layer:
        case Points():
            color = colors[layer.color]
            strokes = STROKES.get(layer.symbol)
            reach = 1.0 if strokes is None else np.abs(strokes).max()
            properties |= {
                "marker": "o" if strokes is None else _marker_of(strokes),
                "markersize": POINT_SIZE * layer.size * reach,
                "markerfacecolor": "none" if layer.hollow else color,
                "linestyle": "none",
                "markeredgewidth": 0.8 if layer.hollow or strokes is not None else 0.0,
                "alpha": layer.opacity,
            }
            properties["rasterized"] = len(layer.x) > MAX_VECTOR_POINTS
            axes.plot(x(layer.x), y(layer.y), color=color, **properties)
        case Line():
            properties |= {"linewidth": LINE_WIDTH * layer.width, "alpha": layer.opacity}
            properties["linestyle"] = "--" if layer.dashed else "-"
            axes.plot(x(layer.x), y(layer.y), color=colors[layer.color], **properties)
        case Band():
            # A lower edge that a log axis cannot show is drawn from below the axes.
            is_off_scale = np.isnan(y(layer.low)) & np.isfinite(layer.low)
            low = np.where(is_off_scale, -1, y(layer.low))
            properties |= {"color": colors[layer.color], "alpha": layer.opacity, "linewidth": 0}
            axes.fill_between(x(layer.x), low, y(layer.high), **properties)
        case Heatmap():
            properties |= {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
            properties["extent"] = (*x(np.array(layer.box[0])), *y(np.array(layer.box[1])))
            axes.imshow(layer.heights, _shading_of(layer, colors), vmin=0, vmax=1, **properties)
        case DensityImage():
            image = np.empty((*layer.opacities.shape, 4))
            image[..., :3] = to_rgb(colors[layer.color])
            image[..., 3] = layer.opacities
            properties |= {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
            properties["extent"] = (*x(np.array(layer.box[0])), *y(np.array(layer.box[1])))
            axes.imshow(image, **properties)
        case Mesh():
            faces = list(np.stack([x(layer.x), y(layer.y)], axis=-1))
            properties |= {"linewidths": 0, "alpha": layer.opacity, "antialiased": False}
            axes.add_collection(
                PolyCollection(faces, facecolors=_SHADING(layer.heights), **properties)
            )
        case Arrow():
            tail, head = zip(x(layer.x).tolist(), y(layer.y).tolist(), strict=True)
            axes.annotate("", head, tail, arrowprops={"arrowstyle": "->", "color": colors["text"]})
