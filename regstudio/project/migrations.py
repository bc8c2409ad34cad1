"""Brings the JSON of an older project file up to the current format, one version at a time."""

from collections.abc import Callable
from typing import Any

import msgspec

from regstudio.project.manifest import VERSION


def _from_1(document: dict[str, Any]) -> None:
    """Format 2 adds a lesson, a test file, and a learning rate that changed in mid-run."""
    document["test"] = None
    document["lesson"] = None
    for fit in document["fits"]:
        fit["request"]["earlier_rates"] = []


MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_1}
"""For each older version, the change that turns its document into that of the next."""


def migrated(text: bytes, version: int) -> bytes:
    """Return the text of a document of some version, as the current version would have it."""
    if version == VERSION:
        return text
    document = msgspec.json.decode(text)
    for older in range(version, VERSION):
        MIGRATIONS[older](document)
    return msgspec.json.encode(document | {"version": VERSION})
