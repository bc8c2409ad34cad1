"""Curves that decay: exponentials, their sums, and their relatives in kinetics."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import FRACTION, NOT_NEGATIVE, Curve, Order
from regstudio.models.curves.guessing import (
    Columns,
    Values,
    best,
    doses,
    either_sign,
    geometric,
    quiet,
    rates,
)

FAMILY = "Decay"
_TIMES = {"half_life": "log(2)/rate", "time_constant": "1/rate"}


def decay_from_start(x: Floats, rate: Floats | float) -> Floats:
    """An exponential decay from 1 at the first x, so that an x far from zero cannot underflow."""
    left: Floats = np.exp(-rate * (x - x[0]))
    return left


@quiet
def guess_decay(x: Floats, y: Floats) -> Values:
    """Guess the rate of an exponential decay to zero."""
    return best(x, y, lambda x, rate: [decay_from_start(x, rate)], rate=either_sign(rates(x)))


@quiet
def guess_decay_to_plateau(x: Floats, y: Floats) -> Values:
    """Guess the rate of an exponential decay to a plateau."""
    return best(x, y, lambda x, rate: [1.0, decay_from_start(x, rate)], rate=either_sign(rates(x)))


def _two_rates(x: Floats, y: Floats, columns: Columns) -> list[float]:
    """Guess the two rates of a curve with two exponentials, the slower first."""
    return sorted(best(x, y, columns, one=rates(x), other=rates(x)).values())


@quiet
def _two_phase(x: Floats, y: Floats) -> Values:
    slow, fast = _two_rates(
        x, y, lambda x, one, other: [1.0, decay_from_start(x, one), decay_from_start(x, other)]
    )
    return {"fast_rate": fast, "slow_rate": slow}


@quiet
def _stretched(x: Floats, y: Floats) -> Values:
    return best(
        x,
        y,
        lambda x, time, exponent: [np.exp(-((x / time) ** exponent))],
        time_constant=doses(x),
        exponent=geometric(0.2, 5, 9),
    )


@quiet
def _second_order(x: Floats, y: Floats) -> Values:
    return best(x, y, lambda x, time: [1 / (1 + x / time)], half_life=doses(x))


@quiet
def _bateman(x: Floats, y: Floats) -> Values:
    slow, fast = _two_rates(x, y, lambda x, one, other: [np.exp(-one * x) - np.exp(-other * x)])
    return {"elimination_rate": slow, "absorption_rate": fast}


@quiet
def _oral_dose(x: Floats, y: Floats, dose: Floats) -> Values:
    is_dosed = dose != 0
    x = x[is_dosed]
    y = y[is_dosed] / dose[is_dosed]
    rates = _bateman(x, y)
    slow = np.float64(rates["elimination_rate"])
    fast = np.float64(rates["absorption_rate"])
    shape = (np.exp(-slow * x) - np.exp(-fast * x)) * fast / (fast - slow)
    return {**rates, "volume": (shape @ shape) / (shape @ y)}


_PEAK_TIME = "log(absorption_rate/elimination_rate)/(absorption_rate - elimination_rate)"

CURVES = (
    Curve(
        name="exponential_decay",
        title="Exponential decay",
        family=FAMILY,
        equation="amplitude*exp(-rate*x)",
        guess=guess_decay,
        example={"amplitude": 10, "rate": 0.5},
        domain=(0, 10),
        ranges={"half_life": NOT_NEGATIVE},
        derived=_TIMES,
        keywords="first order one phase radioactive lifetime elimination",
        positive=tuple(_TIMES),
    ),
    Curve(
        name="decay_to_plateau",
        title="Exponential decay to a plateau",
        family=FAMILY,
        equation="plateau + amplitude*exp(-rate*x)",
        guess=guess_decay_to_plateau,
        example={"plateau": 3, "amplitude": 7, "rate": 0.5},
        domain=(0, 10),
        ranges={"half_life": NOT_NEGATIVE},
        derived={**_TIMES, "initial": "plateau + amplitude"},
        keywords="one phase offset relaxation cooling dissociation asymptotic",
        positive=tuple(_TIMES),
    ),
    Curve(
        name="two_phase_decay",
        title="Two-phase decay",
        family=FAMILY,
        equation="plateau + fast_amplitude*exp(-fast_rate*x) + slow_amplitude*exp(-slow_rate*x)",
        guess=_two_phase,
        example={
            "plateau": 1,
            "fast_amplitude": 6,
            "fast_rate": 3,
            "slow_amplitude": 5,
            "slow_rate": 0.35,
        },
        domain=(0, 10),
        orders=(
            Order(
                "fast_rate",
                "slow_rate",
                {"fast_amplitude": "slow_amplitude", "slow_amplitude": "fast_amplitude"},
            ),
        ),
        ranges={"slow_rate": NOT_NEGATIVE, "fast_fraction": FRACTION},
        derived={
            "fast_half_life": "log(2)/fast_rate",
            "slow_half_life": "log(2)/slow_rate",
            "fast_fraction": "fast_amplitude/(fast_amplitude + slow_amplitude)",
        },
        keywords="biexponential double exponential two compartment",
        positive=("fast_half_life", "slow_half_life"),
    ),
    Curve(
        name="stretched_exponential",
        title="Stretched exponential",
        family=FAMILY,
        equation="amplitude*exp(-(x/time_constant)^exponent)",
        guess=_stretched,
        example={"amplitude": 10, "time_constant": 2, "exponent": 0.6},
        domain=(0, 10),
        orders=(Order("time_constant"), Order("exponent")),
        derived={
            "half_life": "time_constant*log(2)^(1/exponent)",
            "mean_lifetime": "time_constant*gamma(1 + 1/exponent)",
        },
        keywords="Kohlrausch Williams Watts KWW Weibull survival relaxation",
        positive=("half_life", "mean_lifetime"),
    ),
    Curve(
        name="second_order_decay",
        title="Second-order decay",
        family=FAMILY,
        equation="initial/(1 + x/half_life)",
        guess=_second_order,
        example={"initial": 10, "half_life": 1.5},
        domain=(0, 10),
        orders=(Order("half_life"),),
        derived={"rate_constant": "1/(initial*half_life)"},
        keywords="hyperbolic bimolecular kinetics",
        positive=("half_life", "rate_constant"),
    ),
    Curve(
        name="bateman",
        title="Absorption and elimination (Bateman)",
        family=FAMILY,
        equation="amplitude*(exp(-elimination_rate*x) - exp(-absorption_rate*x))",
        guess=_bateman,
        example={"amplitude": 10, "elimination_rate": 0.3, "absorption_rate": 1.8},
        domain=(0, 12),
        orders=(Order("absorption_rate", "elimination_rate", {"amplitude": "-amplitude"}),),
        ranges={"elimination_rate": NOT_NEGATIVE},
        derived={
            "peak_time": _PEAK_TIME,
            "elimination_half_life": "log(2)/elimination_rate",
            "area": "amplitude*(1/elimination_rate - 1/absorption_rate)",
        },
        keywords="pharmacokinetics oral one compartment rise and fall intermediate tmax AUC",
        positive=("peak_time", "elimination_half_life"),
    ),
    Curve(
        name="oral_dose",
        title="Oral dose, one compartment",
        family=FAMILY,
        equation="(exp(-elimination_rate*x) - exp(-absorption_rate*x))"
        "*dose*absorption_rate/(volume*(absorption_rate - elimination_rate))",
        guess=_oral_dose,
        example={"elimination_rate": 0.3, "absorption_rate": 1.8, "volume": 20},
        domain=(0, 12),
        second="dose",
        second_values=(100, 200),
        orders=(
            Order(
                "absorption_rate",
                "elimination_rate",
                {"volume": "volume*elimination_rate/absorption_rate"},
            ),
        ),
        ranges={"elimination_rate": NOT_NEGATIVE},
        derived={
            "clearance": "volume*elimination_rate",
            "peak_time": _PEAK_TIME,
            "elimination_half_life": "log(2)/elimination_rate",
        },
        keywords="pharmacokinetics first order absorption extravascular tmax two columns",
        positive=("volume", "clearance", "peak_time", "elimination_half_life"),
    ),
)
