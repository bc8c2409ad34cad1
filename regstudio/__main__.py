"""Chooses between the window and a command."""

import sys
from collections.abc import Sequence

from regstudio.feedback.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        command = {"fit": _fit, "simulate": _simulate}.get("".join(arguments[:1]))
        return command(arguments[1:]) if command else _window(arguments)
    except InputError as error:
        print(f"regstudio: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _fit(arguments: list[str]) -> int:
    from regstudio.cli.fit import run

    return run(arguments)


def _simulate(arguments: list[str]) -> int:
    from regstudio.cli.simulate import run

    return run(arguments)


def _window(arguments: list[str]) -> int:
    from regstudio.cli.window import parse_launch

    launch = parse_launch(arguments)  # first, so that --help needs no display
    from regstudio.gui.app import run

    return run(*launch)


if __name__ == "__main__":
    sys.exit(main())
