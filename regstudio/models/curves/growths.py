"""Growth curves, and sigmoids over a plain x."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import NOT_NEGATIVE, Curve, Order
from regstudio.models.curves.decays import decay_from_start, guess_decay, guess_decay_to_plateau
from regstudio.models.curves.guessing import (
    Values,
    best,
    coefficients,
    direction,
    doses,
    either_sign,
    lengths,
    positions,
    quiet,
    span,
)

FAMILY = "Growth"


def logistic(x: Floats, midpoint: Floats, rate: Floats) -> Floats:
    """The logistic function, which goes from 0 to 1 and is a half at `midpoint`."""
    share: Floats = 1 / (1 + np.exp(-rate * (x - midpoint)))
    return share


def _inflections(x: Floats) -> Floats:
    """Candidate inflections, some beyond the data, which may stop before it or start after."""
    beyond = span(x) * np.array([0.15, 0.4])
    return np.concatenate([x[0] - beyond, positions(x, 20), x[-1] + beyond])


@quiet
def guess_step(x: Floats, y: Floats) -> Values:
    """Guess the midpoint and rate of a logistic step between two levels.

    The rate takes the sign that leaves the top above the bottom.
    """
    return best(
        x,
        y,
        lambda x, midpoint, rate: [1.0, logistic(x, midpoint, rate)],
        midpoint=_inflections(x),
        rate=direction(y) / lengths(x, 12),
    )


@quiet
def _exponential(x: Floats, y: Floats) -> Values:
    return {"rate": -guess_decay(x, y)["rate"]}


@quiet
def _rise(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, rate: [np.expm1(-rate * x)], rate=either_sign(1 / doses(x)))


@quiet
def _von_bertalanffy(x: Floats, y: Floats) -> Values:
    rate = guess_decay_to_plateau(x, y)["rate"]
    asymptote, gap = coefficients([1.0, decay_from_start(x, rate)], y)
    return {"rate": rate, "onset": x[0] + np.log(abs(gap / asymptote)) / rate}


@quiet
def _logistic(x: Floats, y: Floats) -> Values:
    return best(
        x,
        y,
        lambda x, midpoint, rate: [logistic(x, midpoint, rate)],
        midpoint=_inflections(x),
        rate=either_sign(1 / lengths(x, 12)),
    )


@quiet
def _gompertz(x: Floats, y: Floats) -> Values:
    return best(
        x,
        y,
        lambda x, inflection, rate: [np.exp(-np.exp(-rate * (x - inflection)))],
        inflection=_inflections(x),
        rate=either_sign(1 / lengths(x, 12)),
    )


@quiet
def _boltzmann(x: Floats, y: Floats) -> Values:
    step = guess_step(x, y)
    return {"midpoint": step["midpoint"], "slope_factor": np.reciprocal(step["rate"])}


CURVES = (
    Curve(
        name="exponential_growth",
        title="Exponential growth",
        family=FAMILY,
        equation="initial*exp(rate*x)",
        guess=_exponential,
        example={"initial": 1, "rate": 0.3},
        domain=(0, 10),
        ranges={"doubling_time": NOT_NEGATIVE},
        derived={"doubling_time": "log(2)/rate"},
        keywords="Malthus compound population",
        positive=("doubling_time",),
    ),
    Curve(
        name="rise_to_plateau",
        title="Exponential rise to a plateau",
        family=FAMILY,
        equation="plateau*(1 - exp(-rate*x))",
        guess=_rise,
        example={"plateau": 10, "rate": 0.5},
        domain=(0, 10),
        ranges={"half_time": NOT_NEGATIVE},
        derived={"half_time": "log(2)/rate", "time_constant": "1/rate"},
        keywords="one phase association charging recovery monomolecular Box Lucas",
        positive=("half_time", "time_constant"),
    ),
    Curve(
        name="von_bertalanffy",
        title="Von Bertalanffy growth",
        family=FAMILY,
        equation="asymptote*(1 - exp(-rate*(x - onset)))",
        guess=_von_bertalanffy,
        example={"asymptote": 10, "rate": 0.35, "onset": -0.8},
        domain=(0, 10),
        keywords="length at age fish Mitscherlich asymptotic",
    ),
    Curve(
        name="logistic_growth",
        title="Logistic growth",
        family=FAMILY,
        equation="capacity/(1 + exp(-rate*(x - midpoint)))",
        guess=_logistic,
        example={"capacity": 10, "rate": 1.2, "midpoint": 5},
        domain=(0, 10),
        derived={"steepest_slope": "capacity*rate/4", "lag_time": "midpoint - 2/rate"},
        keywords="Verhulst sigmoid S-shaped population carrying",
        midpoint="midpoint",
    ),
    Curve(
        name="gompertz",
        title="Gompertz growth",
        family=FAMILY,
        equation="capacity*exp(-exp(-rate*(x - inflection)))",
        guess=_gompertz,
        example={"capacity": 10, "rate": 0.8, "inflection": 3.5},
        domain=(0, 10),
        derived={"steepest_slope": "capacity*rate/exp(1)", "lag_time": "inflection - 1/rate"},
        keywords="sigmoid S-shaped asymmetric tumor bacteria",
        midpoint="inflection",
    ),
    Curve(
        name="boltzmann_sigmoid",
        title="Boltzmann sigmoid",
        family=FAMILY,
        equation="bottom + (top - bottom)/(1 + exp((midpoint - x)/slope_factor))",
        guess=_boltzmann,
        example={"bottom": 2, "top": 10, "midpoint": 5, "slope_factor": 0.7},
        domain=(0, 10),
        orders=(Order("top", "bottom", {"slope_factor": "-slope_factor"}),),
        derived={"steepest_slope": "(top - bottom)/(4*slope_factor)"},
        keywords="logistic step transition melting activation voltage V50",
        midpoint="midpoint",
    ),
)
