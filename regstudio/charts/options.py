"""What the user can choose about a plot. The window builds its controls from these."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

Choices = Mapping[str, str]
ON, OFF = "on", "off"
COLUMN = "column:"
"""Starts a value that names a column, which no other value can then be mistaken for."""


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    default: str
    values: Mapping[str, str] = field(default_factory=dict)
    """The label of each value. An option with none is a switch, `ON` or `OFF`."""
    prominent: bool = False
    dragged: bool = False
    """Whether it is a place on the X axis, which the user sets by dragging across the plot."""


LOG_Y = Option("log_y", "Log Y axis", OFF)


def column_values(names: Iterable[str]) -> dict[str, str]:
    return {COLUMN + name: name for name in names}


def resolve_choices(options: Iterable[Option], wanted: Choices) -> Choices:
    """What was wanted where this fit allows it, and otherwise the default."""
    return {
        option.key: wanted[option.key]
        if wanted.get(option.key) in (option.values or (ON, OFF))
        or (option.dragged and re.fullmatch(r"-?\d+(\.\d+)?", wanted.get(option.key, "")))
        else option.default
        for option in options
    }
