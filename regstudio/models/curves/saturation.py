"""Enzyme kinetics and binding."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import FRACTION, NOT_NEGATIVE, Curve, Order
from regstudio.models.curves.guessing import Values, best, doses, quiet

FAMILY = "Saturation and binding"


def _occupied(x: Floats, half: Floats) -> Floats:
    """The share of binding sites that are occupied at x, which is a half at `half`."""
    return x / (half + x)


@quiet
def _michaelis_menten(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, km: [_occupied(x, km)], km=doses(x))


@quiet
def _substrate_inhibition(x: Floats, y: Floats) -> Values:
    return best(
        x, y, lambda x, km, ki: [x / (km + x * (1 + x / ki))], km=doses(x, 20), ki=10 * doses(x, 20)
    )


@quiet
def _one_site(x: Floats, y: Floats) -> Values:
    return {"kd": _michaelis_menten(x, y)["km"]}


@quiet
def _total(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, kd: [_occupied(x, kd), x], kd=doses(x))


@quiet
def _two_sites(x: Floats, y: Floats) -> Values:
    found = best(
        x,
        y,
        lambda x, one, other: [_occupied(x, one), _occupied(x, other)],
        one=doses(x, 25),
        other=doses(x, 25),
    )
    return {"kd_tight": min(found.values()), "kd_weak": max(found.values())}


def _depleted(x: Floats, sites: Floats, kd: Floats) -> Floats:
    """The share of sites that are occupied, where x counts the bound ligand as well as the free."""
    return np.asarray(2 * x / (x + kd + sites + np.sqrt((x + kd - sites) ** 2 + 4 * kd * sites)))


def _occupancy(sites: str, kd: str) -> str:
    """Write `_depleted` as text. This form of the quadratic's root subtracts no like numbers."""
    return f"2*x/(x + {kd} + {sites} + sqrt((x + {kd} - {sites})^2 + 4*{kd}*{sites}))"


@quiet
def _tight(x: Floats, y: Floats) -> Values:
    return best(
        x, y, lambda x, kd, sites: [_depleted(x, sites, kd)], kd=doses(x) / 10, sites=doses(x)
    )


@quiet
def _morrison(x: Floats, y: Floats) -> Values:
    return best(
        x, y, lambda x, ki, total: [1 - _depleted(x, total, ki)], ki=doses(x) / 10, enzyme=doses(x)
    )


CURVES = (
    Curve(
        name="michaelis_menten",
        title="Michaelis-Menten",
        family=FAMILY,
        equation="vmax*x/(km + x)",
        guess=_michaelis_menten,
        example={"vmax": 10, "km": 2},
        domain=(0, 20),
        ranges={"km": NOT_NEGATIVE},
        derived={"initial_slope": "vmax/km"},
        keywords="enzyme kinetics Monod rectangular hyperbola",
        midpoint="km",
    ),
    Curve(
        name="substrate_inhibition",
        title="Substrate inhibition",
        family=FAMILY,
        equation="vmax*x/(km + x*(1 + x/ki))",
        guess=_substrate_inhibition,
        example={"vmax": 10, "km": 1.5, "ki": 10},
        domain=(0, 30),
        orders=(Order("ki"),),
        ranges={"km": NOT_NEGATIVE},
        derived={"optimum": "sqrt(km*ki)", "peak_rate": "vmax/(1 + 2*sqrt(km/ki))"},
        keywords="enzyme kinetics Haldane Andrews",
        positive=("optimum",),
    ),
    Curve(
        name="one_site_binding",
        title="One-site binding",
        family=FAMILY,
        equation="bmax*x/(kd + x)",
        guess=_one_site,
        example={"bmax": 10, "kd": 3},
        domain=(0, 20),
        ranges={"kd": NOT_NEGATIVE},
        derived={"association_constant": "1/kd"},
        keywords="specific ligand receptor Langmuir adsorption isotherm",
        positive=("association_constant",),
        midpoint="kd",
    ),
    Curve(
        name="total_binding",
        title="One-site and nonspecific binding",
        family=FAMILY,
        equation="bmax*x/(kd + x) + nonspecific*x",
        guess=_total,
        example={"bmax": 10, "kd": 1, "nonspecific": 0.3},
        domain=(0, 20),
        ranges={"kd": NOT_NEGATIVE},
        keywords="ligand receptor",
        midpoint="kd",
    ),
    Curve(
        name="two_site_binding",
        title="Two-site binding",
        family=FAMILY,
        equation="bmax_tight*x/(kd_tight + x) + bmax_weak*x/(kd_weak + x)",
        guess=_two_sites,
        example={"bmax_tight": 4, "kd_tight": 0.1, "bmax_weak": 6, "kd_weak": 30},
        domain=(0.003, 1000),
        orders=(
            Order("kd_weak", "kd_tight", {"bmax_weak": "bmax_tight", "bmax_tight": "bmax_weak"}),
        ),
        ranges={"kd_tight": NOT_NEGATIVE, "tight_fraction": FRACTION},
        derived={"tight_fraction": "bmax_tight/(bmax_tight + bmax_weak)"},
        log_x=True,
        keywords="ligand receptor high low affinity double Langmuir",
    ),
    Curve(
        name="tight_binding",
        title="Tight binding, x is total ligand",
        family=FAMILY,
        equation=f"bmax*{_occupancy('sites', 'kd')}",
        guess=_tight,
        example={"bmax": 10, "kd": 1, "sites": 5},
        domain=(0, 20),
        ranges={"kd": NOT_NEGATIVE, "sites": NOT_NEGATIVE},
        derived={"half_saturation": "kd + sites/2"},
        positive=("half_saturation",),
        keywords="quadratic ligand depletion receptor titration stoichiometric",
    ),
    Curve(
        name="tight_binding_inhibition",
        title="Tight-binding inhibitor (Morrison)",
        family=FAMILY,
        equation=f"uninhibited*(1 - {_occupancy('enzyme', 'ki')})",
        guess=_morrison,
        example={"uninhibited": 10, "ki": 1, "enzyme": 5},
        domain=(0, 20),
        ranges={"ki": NOT_NEGATIVE, "enzyme": NOT_NEGATIVE},
        derived={"ic50": "ki + enzyme/2"},
        positive=("ic50",),
        keywords="quadratic kinetics depletion active site titration",
    ),
)
