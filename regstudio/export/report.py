"""One HTML page that needs no other file."""

import math
from base64 import b64encode
from contextlib import suppress
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path

from regstudio.charts.registry import PLOTS
from regstudio.export.cells import Cell, table_cells
from regstudio.export.covered_tables import CoveredTable, covered_tables
from regstudio.export.methods.paragraph import as_methods
from regstudio.export.outline import PAPER_DIGITS, outline_of
from regstudio.export.paper.files import figure_of, rendered
from regstudio.export.paper.renderer import FigureRenderer
from regstudio.export.source import ExportSource
from regstudio.export.templates import filled
from regstudio.expressions.steps import on_one_line
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted
from regstudio.fitting.request.spec import FitSpec
from regstudio.project.dataset import Dataset
from regstudio.project.paths import readable

MAX_ROWS = 2000
"""The most rows of a derived table that a report lists."""
MAX_PAGES = 20
"""The most pages of one figure that a report holds."""


def as_report(source: ExportSource) -> str:
    """Write each table's result, its plots and the facts about its data as one HTML page."""
    tables = covered_tables(source)
    return filled(
        "report.html.jinja",
        title=tables[0].title if tables[1:] else source.title,
        version=version("regstudio"),
        parts=[_part(table, is_alone=not tables[1:]) for table in tables],
        saved_figures=_saved_figures(source),
    )


def _part(table: CoveredTable, is_alone: bool) -> dict[str, object]:
    """Return what the template shows of one table."""
    source = table.source
    facts = _data_facts(table.dataset)
    if source:
        spec = source.result.spec
        facts |= {"Model": on_one_line(spec.model), "Options": _options(spec)}
    rows, remark = table.rows(MAX_ROWS)
    cells = [*table_cells(rows, Progress())] if rows else []
    return {
        "title": source.title if source and is_alone else table.title,
        "facts": {name: fact for name, fact in facts.items() if fact},
        "notes": table.notes,
        "rows": [[_cell_text(cell) for cell in line] for line in cells],
        "remark": remark,
        "outline": source and outline_of(source.result, source.comparison, source.unknowns),
        "methods": source and as_methods(source),
        "figures": source and _figures(source),
    }


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else short(cell, PAPER_DIGITS)
    return str(cell)


def _data_facts(dataset: Dataset) -> dict[str, str]:
    table = dataset.table
    sources = dataset.origin.sources
    names = (readable(one.name) if isinstance(one, Path) else "A pasted table" for one in sources)
    derived = dataset.origin.derived
    named = derived.description if derived else ", ".join(names)
    size = f"{counted(len(table), 'row')}, {counted(len(table.columns), 'column')}"
    computed = [f"{one.name} = {one.formula}" for one in table.columns if one.formula]
    was_edited = dataset.typed_in and sources
    return {
        "Data": f"{named or 'A typed table'} ({size})",
        "Computed": "; ".join(computed),
        "Edits": "Cells or rows were changed after reading." if was_edited else "",
    }


def _options(spec: FitSpec) -> str:
    """List the options of a request that are not at their defaults."""
    recorded = {name: getattr(spec, name) for name in ("columns", "spread_columns", "chosen_on")}
    usual = FitSpec(spec.model, **recorded)
    said = []
    for name in (one.name for one in fields(spec)):
        value = getattr(spec, name)
        if value != getattr(usual, name):
            if isinstance(value, dict):
                value = [f"{key} = {item}" for key, item in value.items()]
            if isinstance(value, list | tuple):
                value = ", ".join(map(str, value))
            said.append(f"{name}: {value}")
    return "; ".join(said)


def _figures(source: ExportSource) -> dict[str, str]:
    """Return each plot on show as SVG in base64, by title, skipping any that cannot be drawn."""
    figures = {}
    renderer = FigureRenderer(source)
    for key, wanted in source.plots:
        source.progress.report(f"Drawing {PLOTS[key].title}")
        with suppress(InputError):
            figure = figure_of(replace(source, plots=((key, wanted),)), renderer)
            style = replace(figure.style, width=120, height=88, dpi=150, font_size=9)
            content = rendered(renderer, replace(figure, style=style), "svg", source.remarks)
            figures[PLOTS[key].title] = b64encode(content).decode()
    return figures


def _saved_figures(source: ExportSource) -> list[dict[str, object]]:
    """Return the project's figures, each with its pages as SVG in base64 or the reason for none."""
    own_fits = {saved_fit.id for saved_fit in source.dataset.fits}
    renderer = FigureRenderer(source)
    entries: list[dict[str, object]] = []
    for figure in source.project.figures:
        if not source.is_of_all_tables and own_fits.isdisjoint(one.fit for one in figure.panels):
            continue
        source.progress.report(f"Drawing {figure.name}")
        pages = []
        remarks: set[str] = set()
        try:
            count = renderer.page_count(figure)
            for page in range(1, min(count, MAX_PAGES) + 1):
                pages.append(b64encode(rendered(renderer, figure, "svg", remarks, page)).decode())
            if count > MAX_PAGES:
                remarks.add(f"These are the first {MAX_PAGES} of {count:,} pages.")
        except InputError as error:
            remarks.add(f"It cannot be drawn. {error}")
        entries.append({"figure": figure, "pages": pages, "remarks": sorted(remarks)})
    return entries
