"""A line on the terminal that says how far a long command is."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from regstudio.feedback.progress import Progress

QUIET_SECONDS = 0.5
"""How long a command runs before its progress line appears."""
FRAME_SECONDS = 0.1
"""The time between redraws of the progress line."""


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """Yield a `Progress` that is drawn on standard error, if that is a terminal.

    The line is gone when the block ends, however it ends. Print nothing inside the block.
    """
    progress = Progress()
    finished = Event()
    if not sys.stderr.isatty():
        yield progress
        return
    painter = Thread(target=_paint, args=(progress, finished), name="progress", daemon=True)
    painter.start()
    try:
        yield progress
    finally:
        finished.set()
        painter.join()


def _paint(progress: Progress, finished: Event) -> None:
    """Redraw the progress line until `finished` is set."""
    if finished.wait(QUIET_SECONDS):
        return
    from rich.console import Console  # a quick command never pays for these
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def line() -> Table:
        """Lay out the bar, the percentage and the label."""
        fraction = progress.fraction
        grid = Table.grid(padding=(0, 1))
        # A file's name in the label must be read neither as markup nor as a control code.
        label = "".join(filter(str.isprintable, progress.label)) or "Working"
        grid.add_row(
            ProgressBar(None if fraction is None else 1, fraction or 0, width=24),
            "" if fraction is None else f"{fraction:4.0%}",
            Text(label, no_wrap=True, overflow="crop"),
        )
        return grid

    console = Console(stderr=True)
    if not console.is_interactive:
        return
    with Live(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as live:
        console.show_cursor()  # a command that is suspended or killed could not bring it back
        while not finished.is_set():
            live.update(line(), refresh=True)
            finished.wait(FRAME_SECONDS)
