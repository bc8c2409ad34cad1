"""A figure for a paper, as PNG, SVG or PDF."""

import io
import textwrap
from collections.abc import Mapping
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regstudio.charts.chart import Chart, Heatmap, Line, Points
from regstudio.charts.palette import Color
from regstudio.charts.style import MILLIMETERS_PER_INCH, Style
from regstudio.export.figure_content import FigureContent, figure_content_of, style_of
from regstudio.export.fonts import supply_fonts
from regstudio.export.paper import draw, drawing
from regstudio.export.source import ExportSource

UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
"""The metadata that leaves the date out of each format, so that a figure is reproducible."""


def as_figure(source: ExportSource, kind: str) -> bytes:
    """Render the first plot on show as a figure, where `kind` is png, svg or pdf."""
    figure_content = figure_content_of(source, *source.plots[0])
    return rendered(figure_content, style_of(source, figure_content.chart), kind, source.remarks)


def rendered(figure_content: FigureContent, style: Style, kind: str, remarks: set[str]) -> bytes:
    """Draw a figure's content in a style, and return the bytes of a png, svg or pdf file.

    A remark is added to `remarks` if some text cannot be shown.
    """
    chart = figure_content.styled_chart(style)
    colors = figure_content.colors(style)
    buffer = io.BytesIO()
    below = figure_content.residuals if style.residuals else None
    across, up = room_in(style)
    with drawing(style.font_size):
        figure = Figure(inches_of(style), style.dpi, layout="constrained")
        grid = figure.add_gridspec(2 if below else 1, height_ratios=[3, 1] if below else [1])
        axes = figure.add_subplot(grid[0])
        draw(axes, chart, colors, (across, up * (0.72 if below else 1)))
        axes.set_title(style.title)
        if below:
            draw(figure.add_subplot(grid[1]), replace(below, x=chart.x), colors, (across, up / 3.5))
            axes.set(xticklabels=[], xlabel="")
        equations = figure_content.equations if style.equation else ()
        _add_legend(axes, chart, colors, style, equations)
        if chart.remarks and style.caption:
            caption = textwrap.fill(chart.remarks, int(2.4 * across))
            figure.supxlabel(caption, size="x-small", color="#5b6676")
        remark = supply_fonts(figure)
        if remark and kind != "svg":  # whatever shows an SVG has fonts of its own
            remarks.add(remark)
        metadata: dict[str, str | None] = {**UNDATED[kind]}
        if figure_content.description:
            metadata["Subject" if kind == "pdf" else "Description"] = figure_content.description
        figure.savefig(buffer, format=kind, dpi=style.dpi, metadata=metadata)
    return buffer.getvalue()


def inches_of(style: Style) -> tuple[float, float]:
    """Return a figure's width and height in inches."""
    return style.width / MILLIMETERS_PER_INCH, style.height / MILLIMETERS_PER_INCH


def room_in(style: Style) -> tuple[float, float]:
    """Return the width and height that a figure leaves for its axes, in heights of the font."""
    across, up = (side * 72 / style.font_size for side in inches_of(style))
    return max(across - 5, 5), max(up - 4, 4)


def _add_legend(
    axes: Axes, chart: Chart, colors: Mapping[Color, str], style: Style, lines: tuple[str, ...]
) -> None:
    """Add a legend titled with the equations, since a legend finds the emptiest corner."""
    handles = [_key(chart, color, colors[color]) for _, color in chart.legend]
    beside = style.legend == "right"
    width = max(int(room_in(style)[0] * (0.7 if beside else 1.5)), 12)
    text = "\n".join(
        textwrap.fill(one, width, max_lines=4, subsequent_indent="  ") for one in lines
    )
    if not (handles or text):
        return
    legend = axes.legend(
        handles,
        [" "] * len(handles),  # matplotlib would drop a label that starts with an underscore
        title=text,
        loc="upper left" if beside else "best",
        bbox_to_anchor=(1, 1) if beside else None,
        alignment="left",
        # Over a map, the keys would pass for points.
        frameon=not beside and any(isinstance(layer, Heatmap) for layer in chart.layers),
        fontsize="small",
        title_fontsize="small",
        ncols=1 + len(handles) // 13,
    )
    for entry, (label, _) in zip(legend.get_texts(), chart.legend, strict=True):
        entry.set_text(textwrap.fill(label, width, max_lines=2))
    legend.set_in_layout(beside)


def _key(chart: Chart, color: Color, hex_color: str) -> Line2D:
    """Make the legend's symbol for a color, like the lines and points that are drawn in it."""
    layers = [layer for layer in chart.layers if getattr(layer, "color", None) == color]
    lines = [layer for layer in layers if isinstance(layer, Line) and layer.opacity > 0.4]
    marker = "o" if any(isinstance(layer, Points) for layer in layers) else ""
    key = Line2D([], [], color=hex_color, marker=marker, markersize=4)
    if not lines:
        key.set_linestyle("none")
    elif all(line.dashed for line in lines):
        key.set_linestyle("--")
    else:
        key.set_linestyle("-")
    return key
