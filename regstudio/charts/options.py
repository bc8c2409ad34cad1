"""What the user can choose about a plot. The window builds its controls from these."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

Choices = Mapping[str, str]
"""The chosen value of each option, by the option's key."""
ON = "on"
OFF = "off"
COLUMN = "column:"
"""The prefix of a value that names a column, so that no other value is mistaken for one."""


@dataclass(frozen=True)
class Option:
    """One setting of a plot: a list of values, a switch, or a dragged place."""

    key: str
    label: str
    default: str
    values: Mapping[str, str] = field(default_factory=dict)
    """The label of each value. An option with none is a switch, `ON` or `OFF`."""
    prominent: bool = False
    dragged: bool = False
    """Whether the value is a place on the X axis, which the user sets by dragging."""


LOG_Y = Option("log_y", "Log Y axis", OFF)


def column_values(names: Iterable[str]) -> dict[str, str]:
    """Return the values of an option that chooses among these columns, with their labels."""
    return {COLUMN + name: name for name in names}


def resolve_choices(options: Iterable[Option], wanted: Choices) -> Choices:
    """Return each option's wanted value where the option allows it, and otherwise its default."""
    chosen = {}
    for option in options:
        value = wanted.get(option.key)
        if value is not None and _allows(option, value):
            chosen[option.key] = value
        else:
            chosen[option.key] = option.default
    return chosen


def _allows(option: Option, value: str) -> bool:
    """Tell whether a value is one of the option's own, or a number for a dragged option."""
    if value in (option.values or (ON, OFF)):
        return True
    return option.dragged and re.fullmatch(r"-?\d+(\.\d+)?", value) is not None
