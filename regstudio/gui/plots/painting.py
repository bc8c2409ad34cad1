"""Keeps an exception from leaving a `paint` or a `resizeEvent`, where it would crash Qt."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QTimer


@contextmanager
def reported_later() -> Iterator[None]:
    """Catch any exception, and pass it to `sys.excepthook` once the event loop runs again."""
    try:
        yield
    except Exception as error:
        QTimer.singleShot(0, partial(sys.excepthook, type(error), error, error.__traceback__))
