"""`regstudio fit`: a fit with no display."""

import io
import sys
from pathlib import Path

from regstudio.cli.options import CommandParser, read_options_from, spec_from
from regstudio.data.readers import read_table
from regstudio.export.registry import FORMS, form_for, write
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import fit_table
from regstudio.fitting.summary import summarize


def run(words: list[str]) -> int:
    arguments = _parser().parse_args(words)
    spec, output = spec_from(arguments), arguments.output
    form = (
        form_for(output) if output and not arguments.format else FORMS[arguments.format or "text"]
    )
    reading = read_table([arguments.file], read_options_from(arguments), Progress())
    summary = summarize(fit_table(reading.table, spec), reading.notes)
    if output:
        write(form.render(summary), output, [arguments.file])
    else:
        print_text(form.render(summary))
    if output or form is FORMS["csv"]:
        for note in summary.notes:
            print(f"Note: {note.message}", file=sys.stderr)
    return 0 if summary.fit.converged else 1


def print_text(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe has no χ or −
    sys.stdout.write(text)


def _parser() -> CommandParser:
    parser = CommandParser(
        "regstudio fit",
        "Fit a model to the table in a file.",
        "Exit status: 0 converged; 1 the fit ended otherwise; 2 bad input.",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a text table or a workbook")
    parser.add_argument("model", metavar="MODEL", help="such as 'y ~ x + z' or 'y = a*exp(-k*x)'")
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=FORMS, default=None, help="(default: text, or by the output's suffix)")
    add("--output", type=Path, default=None, metavar="PATH", help="write to a file")
    return parser
