"""The usual ways in which the noise's SD follows the signal, for choosing one without typing."""

from collections.abc import Collection
from dataclasses import dataclass

from regstudio.expressions.parser import parse
from regstudio.expressions.tree import Name, names, substitute, text_of
from regstudio.feedback.errors import InputError


@dataclass(frozen=True)
class SpreadPreset:
    """A named text for the option `spread`."""

    title: str
    expression: str

    def text(self, taken: Collection[str]) -> str:
        """Return the expression, with any parameter renamed whose name is taken.

        `taken` holds the table's columns and the model's parameters.
        """
        tree = parse(self.expression)
        renamed = {name: Name(noise_name(name, taken)) for name in names(tree)}
        return text_of(substitute(tree, renamed))


CONSTANT = SpreadPreset("Constant", "s")
PROPORTIONAL = SpreadPreset("Proportional to the signal", "s*abs(fitted())")
POWER = SpreadPreset("A power of the signal", "s*abs(fitted())^p")
BOTH = SpreadPreset("Constant and proportional", "sqrt(s0^2 + (s*fitted())^2)")
EXPONENTIAL = SpreadPreset("Exponential in the signal", "s*exp(p*fitted())")

SPREAD_PRESETS = {
    "constant": CONSTANT,
    "proportional": PROPORTIONAL,
    "power": POWER,
    "both": BOTH,
    "exponential": EXPONENTIAL,
}

PREFIX = "noise_"
"""What goes before the name of a noise parameter, if something else has that name."""


def noise_name(name: str, taken: Collection[str]) -> str:
    """Return the name of a noise parameter, with a prefix if it is taken."""
    return noise_name(PREFIX + name, taken) if name in taken else name


def preset_of(text: str | None) -> SpreadPreset | None:
    """Return the preset that gave this text, or None if it was typed."""
    try:
        tree = parse((text or "").replace(PREFIX, ""))
    except InputError:
        return None
    return next((one for one in SPREAD_PRESETS.values() if parse(one.expression) == tree), None)
