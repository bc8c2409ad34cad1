"""What an entry of the curve library says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from regstudio.compute.arrays import Floats

Guess = Callable[[Floats, Floats], Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    """What is typed, as in `y = michaelis_menten(dose)`."""
    title: str
    family: str
    equation: str
    """In `x`. Every other name is a parameter."""
    guess: Guess
    """From finite x, in rising order, and y, a rough value for each parameter that does not enter
    linearly. Those that do are then solved for."""
    example: Mapping[str, float]
    domain: tuple[float, float]
    """Parameters and a range of x that show the curve well."""
    derived: Mapping[str, str] = field(default_factory=dict)
    """Expressions of the parameters that are reported with them, by name."""
    positive: tuple[str, ...] = ()
    """The parameters and derived quantities whose Wald intervals are made on the log scale."""
    convention: str = ""
    """A condition on the parameters that picks one of several sets that give the same curve."""
    peak: tuple[str, str] | None = None
    """For a peak, the parameters that are its position and its height."""
    log_x: bool = False
    """Whether it is usually drawn over a log axis."""
    keywords: str = ""
    """Other words that a search should find it by."""
