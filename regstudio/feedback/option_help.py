"""How a field of a dataclass is declared to be a public option."""

from collections.abc import Collection
from typing import Any


def option_help(meaning: str, example: str = "", choices: Collection[str] = ()) -> dict[str, Any]:
    """Return the metadata of a field that is a public option. Its flag follows from this."""
    return {"meaning": meaning, "example": example, "choices": choices}
