"""Every export form, by the name that `--format` takes, and how one reaches a file."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from regstudio.export.cells import Cells, delimited, parameter_cells, result_cells
from regstudio.export.curve import curve_cells
from regstudio.export.formula import formula_cells
from regstudio.export.markup import as_latex, as_markdown
from regstudio.export.python_code import as_function
from regstudio.export.script import as_script
from regstudio.export.subject import Subject
from regstudio.export.text import as_text
from regstudio.export.workbook import as_workbook
from regstudio.feedback.errors import InputError
from regstudio.project.files import replacing

Content = str | bytes


@dataclass(frozen=True)
class Form:
    title: str
    suffix: str
    render: Callable[[Subject], Content]
    is_figure: bool = False


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, allow_nan=False) + "\n"


def _csv(title: str, cells: Callable[[Subject], Cells]) -> Form:
    return Form(title, ".csv", lambda subject: delimited(cells(subject), ","))


def _figure(kind: str) -> Form:
    def render(subject: Subject) -> bytes:
        from regstudio.export.figure import as_figure  # matplotlib takes 0.3 s to import

        return as_figure(subject, kind)

    return Form(f"The plot as {kind.upper()}", f".{kind}", render, is_figure=True)


def _animation(subject: Subject) -> bytes:
    from regstudio.export.animation import as_animation

    return as_animation(subject)


def _report(subject: Subject) -> str:
    from regstudio.export.report import as_report

    return as_report(subject)


# A suffix picks the first form that has it.
FORMS = {
    "csv": _csv("Parameters as CSV", lambda s: parameter_cells(s.summary)),
    "statistics": _csv("Parameters and statistics as CSV", lambda s: result_cells(s.summary)),
    "json": Form("The whole result as JSON", ".json", lambda s: json_text(s.summary.to_dict())),
    "xlsx": Form("An Excel workbook", ".xlsx", as_workbook),
    "text": Form("A summary as text", ".txt", lambda s: as_text(s.summary)),
    "markdown": Form("Tables in Markdown", ".md", as_markdown),
    "latex": Form("Tables in LaTeX", ".tex", as_latex),
    "html": Form("A report with plots", ".html", _report),
    "script": Form("A Python script that repeats the fit", ".py", as_script),
    "function": Form("The function in Python", ".py", lambda s: as_function(s.summary)),
    "formula": _csv("The function as a spreadsheet formula", lambda s: formula_cells(s.summary)),
    "curve": _csv("The curve and its band as CSV", curve_cells),
    **{kind: _figure(kind) for kind in ("png", "svg", "pdf")},
    "gif": Form("The descent as an animated GIF", ".gif", _animation),
}


def form_for(path: Path, forms: Mapping[str, Form] = FORMS) -> Form:
    for form in forms.values():
        if form.suffix == path.suffix.lower():
            return form
    suffixes = ", ".join(dict.fromkeys(form.suffix for form in forms.values()))
    raise InputError(
        f"The name {path.name} does not say what to write. End it in one of {suffixes}."
    )


def write(content: Content, path: Path, sources: Iterable[object]) -> None:
    """An existing file stays whole if this fails, and one of `sources` is never replaced."""
    if isinstance(content, str):
        # Without the byte-order mark, Excel takes a CSV file for Windows text.
        is_marked = path.suffix.lower() == ".csv" and not content.isascii()
        encoding = "utf-8-sig" if is_marked else "utf-8"
        content = content.replace("\n", os.linesep).encode(encoding, "replace")
    with replacing(path, sources) as file:
        file.write(content)
