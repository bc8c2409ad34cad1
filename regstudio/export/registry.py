"""Every export format, by the name that `--format` takes, and how one reaches a file."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from regstudio.export.cells import Cell, delimited, parameter_cells, result_cells, with_outliers
from regstudio.export.curve import curve_cells
from regstudio.export.formula import formula_cells
from regstudio.export.group_order import sorted_groups_table
from regstudio.export.group_sheets import group_cells
from regstudio.export.markup import as_latex, as_markdown
from regstudio.export.methods.paragraph import as_methods
from regstudio.export.phrasing import penalty_text
from regstudio.export.python_code import as_function
from regstudio.export.script import as_script
from regstudio.export.source import ExportSource
from regstudio.export.text import as_text
from regstudio.export.unknowns import sample_cells, with_unknowns
from regstudio.export.workbook import as_workbook
from regstudio.feedback.errors import InputError
from regstudio.project.files import replacing

Content = str | bytes
OTHER_SUFFIXES = {".tif": ".tiff"}


@dataclass(frozen=True)
class ExportFormat:
    """One form of export: its title, its file's suffix and the function that renders it."""

    title: str
    suffix: str
    render: Callable[[ExportSource], Content]
    is_figure: bool = False


def json_text(content: object) -> str:
    """Write values as indented, strict JSON, in which NaN and infinity are errors."""
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def _csv(title: str, cells: Callable[[ExportSource], Iterable[Sequence[Cell]]]) -> ExportFormat:
    def render(source: ExportSource) -> str:
        if source.result.fit.model.is_penalized:
            source.remarks.add(f"The fit is penalized: {penalty_text(source.result)}.")
        return delimited(with_outliers(cells(source), source.result), ",")

    return ExportFormat(title, ".csv", render)


def _groups(source: ExportSource) -> Iterable[Sequence[Cell]]:
    return group_cells(sorted_groups_table(source))


def _figure(kind: str, title: str = "", suffix: str = "") -> ExportFormat:
    def render(source: ExportSource) -> Content:
        from regstudio.export.paper.files import as_figure  # matplotlib takes 0.3 s to import

        content = as_figure(source, kind)
        return content.decode() if suffix == ".py" else content

    suffix = suffix or f".{kind}"
    return ExportFormat(title or f"The plot as {kind.upper()}", suffix, render, is_figure=True)


def _gif(source: ExportSource) -> bytes:
    from regstudio.export.animation import as_animation

    return as_animation(source)


def _report(source: ExportSource) -> str:
    from regstudio.export.report import as_report

    return as_report(source)


# A suffix picks the first format that has it.
FORMATS = {
    "csv": _csv("Parameters as CSV", lambda s: parameter_cells(s.result)),
    "statistics": _csv("Parameters and statistics as CSV", lambda s: result_cells(s.result)),
    "groups": _csv("A row for each group as CSV", _groups),
    "json": ExportFormat(
        "The whole result as JSON",
        ".json",
        lambda s: json_text(with_unknowns(s.result, s.unknowns)),
    ),
    "xlsx": ExportFormat("An Excel workbook", ".xlsx", as_workbook),
    "text": ExportFormat("A summary as text", ".txt", lambda s: as_text(s.result, s.unknowns)),
    "methods": ExportFormat("A methods paragraph", ".txt", as_methods),
    "markdown": ExportFormat("Tables in Markdown", ".md", as_markdown),
    "latex": ExportFormat("Tables in LaTeX", ".tex", as_latex),
    "html": ExportFormat("A report with plots", ".html", _report),
    "script": ExportFormat("A Python script that repeats the fit", ".py", as_script),
    "function": ExportFormat(
        "The function in Python", ".py", lambda s: as_function(s.result_for_code())
    ),
    "formula": _csv(
        "The function as a spreadsheet formula", lambda s: formula_cells(s.result_for_code())
    ),
    "unknowns": _csv("The unknown samples as CSV", sample_cells),
    "curve": _csv("The curve and its band as CSV", curve_cells),
    **{kind: _figure(kind) for kind in ("png", "svg", "pdf", "tiff")},
    "figure-script": _figure("figure-script", "A Python script that draws the plot", ".py"),
    "gif": ExportFormat("The descent as an animated GIF", ".gif", _gif),
}


def format_for(path: Path, formats: Mapping[str, ExportFormat] = FORMATS) -> ExportFormat:
    """Return the first format with the suffix of `path`, or raise `InputError`."""
    for export_format in formats.values():
        if export_format.suffix == OTHER_SUFFIXES.get(path.suffix.lower(), path.suffix.lower()):
            return export_format
    suffixes = ", ".join(dict.fromkeys(export_format.suffix for export_format in formats.values()))
    raise InputError(
        f"The name {path.name} does not say what to write. End it in one of {suffixes}."
    )


def write(content: Content, path: Path, sources: Iterable[object]) -> None:
    """Write an export to a file.

    An existing file stays whole if this fails, and one of `sources` is never replaced.
    """
    if isinstance(content, str):
        # Without the byte-order mark, Excel takes a CSV file for Windows text.
        is_marked = path.suffix.lower() == ".csv" and not content.isascii()
        encoding = "utf-8-sig" if is_marked else "utf-8"
        content = content.replace("\n", os.linesep).encode(encoding, "replace")
    with replacing(path, sources) as file:
        file.write(content)
