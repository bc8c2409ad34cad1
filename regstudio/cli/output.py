"""The form that a command's result takes, and where it goes."""

import io
import sys
from argparse import Namespace
from pathlib import Path

from regstudio.cli.options import CommandParser
from regstudio.export.registry import FORMS, Form, form_for, write


def add_output_options(parser: CommandParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=FORMS, default=None, help="(default: text, or by the output's suffix)")
    add("--output", type=Path, default=None, metavar="PATH", help="write to a file")


def form_from(arguments: Namespace) -> Form:
    if arguments.output and not arguments.format:
        return form_for(arguments.output)
    return FORMS[arguments.format or "text"]


def deliver(text: str, arguments: Namespace) -> None:
    if arguments.output:
        write(text, arguments.output, [arguments.file])
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a Windows pipe has no χ or −
    sys.stdout.write(text)
