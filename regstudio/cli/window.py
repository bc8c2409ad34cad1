"""The arguments of `regstudio [FILE... [MODEL]]`, which say what the window opens with."""

import os
from importlib.metadata import version
from pathlib import Path

from regstudio.cli.options import CommandParser, read_options_from, spec_from
from regstudio.data.options import ReadOptions
from regstudio.fitting.request.spec import FitSpec

Launch = tuple[list[Path], ReadOptions, FitSpec]
"""The files that the window opens, how to read them, and the fit to start."""


def parse_launch(words: list[str]) -> Launch:
    """Parse the arguments that open the window.

    An empty model in the request leaves the choice of columns to the window.
    """
    parser = CommandParser(
        "regstudio",
        "Open the regstudio window. Given a model, start that fit and play it.",
        "To fit without a window, see regstudio fit --help. "
        "There are also find, simulate and predict.",
    )
    parser.add_argument("files", nargs="*", default=[], metavar="FILE")
    parser.add_argument("model", nargs="?", default="", metavar="MODEL", help="such as 'y ~ x'")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('regstudio')}")
    arguments = parser.parse_intermixed_args(words)
    # argparse gives all the words to FILE, since it cannot tell a model from a file.
    files = [*arguments.files]
    others = [word for word in files[1:] if not _is_a_file(word, files[0])]
    if others[1:]:
        parser.error(f"unrecognized arguments: {' '.join(others[1:])}")
    if others:
        [arguments.model] = others
        files.remove(arguments.model)
    return [*map(Path, files)], read_options_from(arguments), spec_from(arguments)


def _is_a_file(word: str, first: str) -> bool:
    """Say whether a word names a further file: one that exists, or that ends as the first does."""
    suffix = Path(first).suffix
    is_alike = bool(suffix) and word.endswith(suffix) and not {"~", "="} & set(word)
    return is_alike or os.path.isfile(word)  # noqa: PTH113 (Path raises on a long model)
