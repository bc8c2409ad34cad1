"""`regstudio fit`: a fit with no display."""

import sys
from pathlib import Path

from regstudio.cli.options import CommandParser, read_options_from, spec_from
from regstudio.cli.output import add_output_options, deliver, form_from
from regstudio.data.readers import read_table
from regstudio.export.registry import FORMS
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze


def run(words: list[str]) -> int:
    arguments = _parser().parse_args(words)
    spec, form = spec_from(arguments), form_from(arguments)
    reading = read_table([arguments.file], read_options_from(arguments), Progress())
    summary = analyze(reading.table, spec, None, reading.notes)
    deliver(form.render(summary), arguments)
    if arguments.output or form is FORMS["csv"]:
        for note in summary.notes:
            print(f"Note: {note.message}", file=sys.stderr)
    return 0 if summary.converged else 1


def _parser() -> CommandParser:
    parser = CommandParser(
        "regstudio fit",
        "Fit a model to the table in a file.",
        "Exit status: 0 converged; 1 the fit ended otherwise; 2 bad input.",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a text table or a workbook")
    parser.add_argument("model", metavar="MODEL", help="such as 'y ~ x + z' or 'y = a*exp(-k*x)'")
    add_output_options(parser)
    return parser
