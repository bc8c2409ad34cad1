"""Chooses between the window and a command."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError

if TYPE_CHECKING:
    from regstudio.cli.window import Launch

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    _supply_streams()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command = {"fit": _fit, "simulate": _simulate}.get("".join(arguments[:1]))
        return command(arguments[1:]) if command else _window(arguments)
    except InputError as error:
        print(f"regstudio: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _supply_streams() -> None:
    """A program that Windows starts without a console has None for these."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115


def _fit(arguments: list[str]) -> int:
    from regstudio.cli.fit import run

    return run(arguments)


def _simulate(arguments: list[str]) -> int:
    from regstudio.cli.simulate import run

    return run(arguments)


def _window(arguments: list[str]) -> int:
    """Options are read first, so that --help and a slip need no display. A file and a model alone
    are read once the window is up, since that loads the numerical libraries."""

    @cache
    def launch() -> "Launch":
        from regstudio.cli.window import parse_launch

        return parse_launch(arguments)

    if arguments[2:] or any(word.startswith("-") for word in arguments):
        launch()
    from regstudio.gui.startup.requirements import explaining_what_is_missing

    with explaining_what_is_missing():
        from regstudio.gui.startup.app import run

        return run(launch)


if __name__ == "__main__":
    sys.exit(main())
