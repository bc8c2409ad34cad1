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
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from regstudio.charts.chart import (
    Arrow,
    Band,
    Chart,
    DensityImage,
    Heatmap,
    Label,
    Layer,
    Line,
    Mesh,
    Points,
)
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
    for order, layer in enumerate(chart.layers):
        if getattr(layer, "opacity", 1):
            _draw_layer(axes, layer, x, y, colors, {"zorder": 1 + order / len(chart.layers)})
    axes.set(xlim=(0, 1), ylim=(0, 1))
    sides = ((axes.xaxis, chart.x, room[0] / 4), (axes.yaxis, chart.y, room[1] / 2.6))
    for side, axis, count in sides:
        ticks = ticks_for(axis, *axis.limits, count)
        positions = np.array([position for position, _ in ticks], float)
        labels = [label for _, label in ticks]
        side.set_ticks(to_view(axis, positions), labels)
        side.set_label_text(axis.label)
    axes.spines["bottom"].set_visible(not chart.x.hidden)
    axes.spines["left"].set_visible(not chart.y.hidden)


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
            is_cross = layer.symbol == "cross"
            properties |= {
                "marker": "+" if is_cross else "o",
                "markersize": POINT_SIZE * layer.size,
                "markerfacecolor": "none" if layer.hollow else color,
                "linestyle": "none",
                "markeredgewidth": 0.8 if layer.hollow or is_cross else 0.0,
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
            axes.imshow(layer.heights, _SHADING, vmin=0, vmax=1, **properties)
        case DensityImage():
            image = np.empty((*layer.opacities.shape, 4))
            image[..., :3] = to_rgb(colors[layer.color])
            image[..., 3] = layer.opacities
            properties |= {"origin": "lower", "aspect": "auto", "interpolation": "bilinear"}
            properties["extent"] = (*x(np.array(layer.box[0])), *y(np.array(layer.box[1])))
            axes.imshow(image, **properties)
        case Mesh():
            faces = list(np.stack([x(layer.x), y(layer.y)], axis=-1))
            properties |= {"edgecolors": colors["fit"] + "50", "linewidths": 0.15}
            axes.add_collection(
                PolyCollection(faces, facecolors=_SHADING(layer.heights), **properties)
            )
        case Arrow():
            tail, head = zip(x(layer.x).tolist(), y(layer.y).tolist(), strict=True)
            axes.annotate("", head, tail, arrowprops={"arrowstyle": "->", "color": colors["text"]})
        case Label():
            place = float(x(np.array(layer.x))), float(y(np.array(layer.y)))
            properties |= {
                "ha": "right" if layer.leftward else "left",
                "va": "center",
                "size": "small",
            }
            properties |= {"textcoords": "offset points", "in_layout": False}
            axes.annotate(layer.text, place, (-4 if layer.leftward else 4, 0), **properties)
