"""The definition of an entry of the curve library."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from regstudio.compute.arrays import Floats

Guess = Callable[[Floats, Floats], Mapping[str, float]]
"""A function from x and y to starting values, by parameter name."""
SCALE = re.compile(r"(\w+_)?(rate|width|half_life|time_constant|frequency)|k[mid](_\w+)?|ec50")
"""The library's names for rates, widths, times and concentrations, which are usually positive."""


@dataclass(frozen=True, eq=False)
class Curve:
    """A named equation, with a way to guess its parameters and what to report with them."""

    name: str
    """The name that is typed, as in `y = michaelis_menten(dose)`."""
    title: str
    family: str
    equation: str
    """The curve as an expression in `x`. Every other name is a parameter."""
    guess: Guess
    """The function that gives a rough value for each parameter that does not enter linearly.

    It is given finite x, in rising order, and y. The linear parameters are then solved for.
    """
    example: Mapping[str, float]
    """Parameter values that show the curve well."""
    domain: tuple[float, float]
    """A range of x that shows the curve well, with the example's values."""
    derived: Mapping[str, str] = field(default_factory=dict)
    """Expressions of the parameters that are reported with them, by name."""
    positive: tuple[str, ...] = ()
    """The parameters and derived quantities whose Wald intervals are made on the log scale."""
    convention: str = ""
    """A condition on the parameters that picks one of several sets that give the same curve."""
    peak: tuple[str, str] | None = None
    """The parameters that are the position and the height, if the curve is a peak."""
    midpoint: str = ""
    """The parameter that is the x at which the curve is half-way to its plateau, or steepest."""
    log_x: bool = False
    """Whether the curve is usually drawn over a log axis."""
    keywords: str = ""
    """Other words by which a search should find the curve."""

    @property
    def scales(self) -> list[str]:
        """The parameters that are usually positive, so that a plot need not show them below 0."""
        return [name for name in self.example if SCALE.fullmatch(name)]
