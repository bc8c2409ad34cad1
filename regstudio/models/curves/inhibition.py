"""The rate of an enzyme, against its substrate x and an inhibitor."""

from collections.abc import Callable

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import NOT_NEGATIVE, Curve, Guess, Order
from regstudio.models.curves.guessing import Values, best_on_every_point, doses, quiet, thinned

FAMILY = "Enzyme inhibition"
_KEYWORDS = "kinetics inhibitor Ki Michaelis Menten two columns"
_INITIAL_SLOPE = {"initial_slope": "vmax/km"}


def _best(
    x: Floats, y: Floats, inhibitor: Floats, divisor: Callable[..., Floats], *constants: str
) -> Values:
    """Search for km and some inhibition constants, in a rate of vmax·x/divisor.

    `divisor` takes x, km and, for each constant, the factor 1 + inhibitor/constant.
    """
    candidates = dict.fromkeys(constants, 3 * doses(inhibitor, 12))
    x, y, inhibitor = thinned(x, y, inhibitor)

    def columns(x: Floats, km: Floats, *values: Floats) -> list[Floats]:
        return [x / divisor(x, km, *(1 + inhibitor / value for value in values))]

    return best_on_every_point(x, y, columns, km=doses(x, 12), **candidates)


def _with_one_constant(divisor: Callable[..., Floats]) -> Guess:
    return quiet(lambda x, y, inhibitor: _best(x, y, inhibitor, divisor, "ki"))


@quiet
def _mixed(x: Floats, y: Floats, inhibitor: Floats) -> Values:
    found = _best(x, y, inhibitor, lambda x, km, one, other: km * one + x * other, "ki", "ki_prime")
    inverses = {f"inverse_{name}": np.reciprocal(found[name]) for name in ("ki", "ki_prime")}
    return {"km": found["km"], **inverses}


def _of_one_constant(kind: str, equation: str, divisor: Callable[..., Floats]) -> Curve:
    return Curve(
        name=f"{kind}_inhibition",
        title=f"{kind.capitalize()} inhibition",
        family=FAMILY,
        equation=equation,
        guess=_with_one_constant(divisor),
        example={"vmax": 10, "km": 2, "ki": 3},
        domain=(0, 20),
        second="inhibitor",
        second_values=(0, 3, 10),
        orders=(Order("ki"),),
        ranges={"km": NOT_NEGATIVE},
        derived=_INITIAL_SLOPE,
        positive=("ki",),
        midpoint="km",
        keywords=_KEYWORDS,
    )


CURVES = (
    _of_one_constant(
        "competitive", "vmax*x/(km*(1 + inhibitor/ki) + x)", lambda x, km, factor: km * factor + x
    ),
    _of_one_constant(
        "noncompetitive",
        "vmax*x/((km + x)*(1 + inhibitor/ki))",
        lambda x, km, factor: (km + x) * factor,
    ),
    _of_one_constant(
        "uncompetitive", "vmax*x/(km + x*(1 + inhibitor/ki))", lambda x, km, factor: km + x * factor
    ),
    # Where the inhibition is of one pure kind the other constant is infinite, which no fit can
    # reach. Its inverse is then 0, which a fit can.
    Curve(
        name="mixed_inhibition",
        title="Mixed inhibition",
        family=FAMILY,
        equation="vmax*x/(km*(1 + inhibitor*inverse_ki) + x*(1 + inhibitor*inverse_ki_prime))",
        guess=_mixed,
        example={"vmax": 10, "km": 2, "inverse_ki": 0.4, "inverse_ki_prime": 0.1},
        domain=(0, 20),
        second="inhibitor",
        second_values=(0, 3, 10),
        ranges=dict.fromkeys(("km", "inverse_ki", "inverse_ki_prime"), NOT_NEGATIVE),
        derived={
            "ki": "1/inverse_ki",
            "ki_prime": "1/inverse_ki_prime",
            "alpha": "inverse_ki/inverse_ki_prime",
            **_INITIAL_SLOPE,
        },
        positive=("ki", "ki_prime", "alpha"),
        midpoint="km",
        keywords=_KEYWORDS,
    ),
)
