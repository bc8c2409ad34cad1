"""Power laws, and others that are straight lines on some transformed axes."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import Curve
from regstudio.models.curves.decays import guess_decay
from regstudio.models.curves.guessing import (
    Values,
    best,
    either_sign,
    logarithms,
    nothing_to_guess,
    quiet,
    rates,
)

FAMILY = "Power and rate laws"
_GAS_CONSTANT = 8.31446261815324  # J/(mol K)


def _exponents(x: Floats) -> Floats:
    return either_sign(np.concatenate([rates(logarithms(x)), np.arange(1, 9) / 2]))


@quiet
def _power(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, exponent: [(x / x[-1]) ** exponent], exponent=_exponents(x))


@quiet
def _power_with_offset(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, exponent: [1.0, (x / x[-1]) ** exponent], exponent=_exponents(x))


@quiet
def _arrhenius(x: Floats, y: Floats) -> Values:
    """Guess the activation energy as the rate of a decay over 1/(RT)."""
    inverse_rt = 1 / (_GAS_CONSTANT * x[x > 0])
    # A guess needs its x in rising order.
    decay = guess_decay(inverse_rt[::-1], y[x > 0][::-1])
    return {"activation_energy": decay["rate"]}


CURVES = (
    Curve(
        name="power_law",
        title="Power law",
        family=FAMILY,
        equation="coefficient*x^exponent",
        guess=_power,
        example={"coefficient": 2, "exponent": 0.6},
        domain=(0.1, 10),
        keywords="allometric scaling Freundlich",
    ),
    Curve(
        name="power_law_with_offset",
        title="Power law with an offset",
        family=FAMILY,
        equation="offset + coefficient*x^exponent",
        guess=_power_with_offset,
        example={"offset": 4, "coefficient": 0.3, "exponent": 1.8},
        domain=(0.1, 10),
        keywords="allometric scaling Herschel Bulkley",
    ),
    Curve(
        name="logarithmic",
        title="Logarithmic",
        family=FAMILY,
        equation="intercept + slope*log(x)",
        guess=nothing_to_guess,
        example={"intercept": 5, "slope": 2},
        domain=(0.2, 10),
        derived={"change_per_decade": "slope*log(10)"},
        keywords="semilog Nernst Tafel Weber Fechner",
    ),
    Curve(
        name="arrhenius",
        title="Arrhenius (x in K, energy in J/mol)",
        family=FAMILY,
        equation=f"prefactor*exp(-activation_energy/({_GAS_CONSTANT}*x))",
        guess=_arrhenius,
        example={"prefactor": 1e8, "activation_energy": 5e4},
        domain=(280, 350),
        keywords="temperature kelvin rate constant kinetics thermal",
    ),
)
