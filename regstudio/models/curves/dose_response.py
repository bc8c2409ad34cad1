"""Dose-response curves, each over the dose and over its common logarithm."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import Curve, Guess, Order
from regstudio.models.curves.growths import guess_step, logistic
from regstudio.models.curves.guessing import (
    Values,
    best,
    either_sign,
    geometric,
    lengths,
    logarithms,
    positions,
    quiet,
    span,
)

FAMILY = "Dose-response"
_LOG_10 = float(np.log(10))
_EC90 = "9^(1/abs(hill_slope))"
_FROM_LOG = {"ec50": "10^log_ec50", "ec90": f"10^log_ec50*{_EC90}"}
_DOSE = "(ec50/x)^hill_slope"
_LOG_DOSE = "10^((log_ec50 - x)*hill_slope)"
# This factor makes ec50 the half-way dose whatever the asymmetry.
_HALF_WAY = "(2^(1/asymmetry) - 1)"
_PLATEAUS = Order("top", "bottom", {"hill_slope": "-hill_slope"})
_PHASES = ("first", "second")
_OF_BOTH_PHASES = {
    "plateau": "baseline + change_first + change_second",
    "first_fraction": "abs(change_first)/(abs(change_first) + abs(change_second))",
}
_KEYWORDS = "sigmoid logistic EC50 IC50 ED50 potency inhibition"


@quiet
def _symmetric(x: Floats, y: Floats) -> Values:
    """Guess the 4PL curve's midpoint and slope, where x is the common logarithm of the dose."""
    step = guess_step(x, y)
    return {"log_ec50": step["midpoint"], "hill_slope": step["rate"] / _LOG_10}


@quiet
def _asymmetric(x: Floats, y: Floats) -> Values:
    """Guess the 5PL curve's nonlinear parameters, searching about the symmetric curve's."""

    def columns(x: Floats, half: Floats, slope: Floats, power: Floats) -> list[Floats | float]:
        return [1.0, (1 + (2 ** (1 / power) - 1) * 10 ** (slope * (half - x))) ** -power]

    start = _symmetric(x, y)
    return best(
        x,
        y,
        columns,
        log_ec50=start["log_ec50"] + np.linspace(-0.3, 0.3, 7) / start["hill_slope"],
        hill_slope=start["hill_slope"] * geometric(0.5, 3, 7),
        asymmetry=geometric(0.25, 4, 7),
    )


@quiet
def _hill(x: Floats, y: Floats) -> Values:
    return best(
        x,
        y,
        lambda x, half, slope: [logistic(x, half, slope * _LOG_10)],
        log_ec50=positions(x),
        hill_slope=either_sign(1 / (_LOG_10 * lengths(x, 12))),
    )


@quiet
def _biphasic(x: Floats, y: Floats) -> Values:
    """Guess two steps, which may go either way. The grid has one slope for both."""

    def columns(x: Floats, one: Floats, other: Floats, slope: Floats) -> list[Floats | float]:
        return [1.0, logistic(x, one, slope * _LOG_10), logistic(x, other, slope * _LOG_10)]

    places = positions(x, 16)
    found = best(x, y, columns, one=places, other=places, slope=geometric(4, 24, 4) / span(x))
    first, second = sorted((found["one"], found["other"]))
    return {
        "log_ec50_first": first,
        "log_ec50_second": second,
        "slope_first": found["slope"],
        "slope_second": found["slope"],
    }


def _biphasic_orders(midpoint: str) -> tuple[Order, ...]:
    """Return the orders that make both slopes positive, and the first phase come first."""
    slopes = tuple(
        Order(
            f"slope_{phase}",
            mirror={
                "baseline": f"baseline + change_{phase}",
                f"change_{phase}": f"-change_{phase}",
            },
        )
        for phase in _PHASES
    )
    swap = {
        f"{name}_{one}": f"{name}_{other}"
        for name in ("change", "slope")
        for one, other in (_PHASES, _PHASES[::-1])
    }
    return (*slopes, Order(f"{midpoint}_second", f"{midpoint}_first", swap))


def _log_doses(x: Floats) -> Floats:
    """The common logarithms of doses, with a zero dose well below the others."""
    logs = logarithms(x)
    for_zero = logs[0] - max(span(logs) / 2, 2 * _LOG_10)
    return np.where(x > 0, np.log(x), for_zero) / _LOG_10


def _over_dose(over_log_dose: Guess) -> Guess:
    """Turn a guess over the logarithm of the dose into one over the dose."""

    @quiet
    def guess(x: Floats, y: Floats) -> Values:
        found = dict(over_log_dose(_log_doses(x), y))
        logs = [name for name in found if name.startswith("log_")]
        doses = {name.removeprefix("log_"): np.power(10, found.pop(name)) for name in logs}
        return doses | found

    return guess


CURVES = (
    Curve(
        name="dose_response",
        title="Dose-response (4PL)",
        family=FAMILY,
        equation=f"bottom + (top - bottom)/(1 + {_DOSE})",
        guess=_over_dose(_symmetric),
        example={"bottom": 10, "top": 100, "ec50": 2, "hill_slope": 1.2},
        domain=(0.003, 1000),
        orders=(_PLATEAUS, Order("ec50")),
        derived={"ec90": f"ec50*{_EC90}"},
        positive=("ec50", "ec90"),
        log_x=True,
        keywords=f"four parameter ELISA {_KEYWORDS}",
        midpoint="ec50",
    ),
    Curve(
        name="log_dose_response",
        title="Dose-response (4PL), x is log10 dose",
        family=FAMILY,
        equation=f"bottom + (top - bottom)/(1 + {_LOG_DOSE})",
        guess=_symmetric,
        example={"bottom": 10, "top": 100, "log_ec50": -6.5, "hill_slope": 1.2},
        domain=(-9, -4),
        orders=(_PLATEAUS,),
        derived=_FROM_LOG,
        positive=("ec50", "ec90"),
        keywords=f"four parameter ELISA {_KEYWORDS}",
        midpoint="log_ec50",
    ),
    Curve(
        name="asymmetric_dose_response",
        title="Asymmetric dose-response (5PL)",
        family=FAMILY,
        equation=f"bottom + (top - bottom)/(1 + {_DOSE}*{_HALF_WAY})^asymmetry",
        guess=_over_dose(_asymmetric),
        example={"bottom": 10, "top": 100, "ec50": 2, "hill_slope": 1.6, "asymmetry": 0.4},
        domain=(0.003, 1000),
        orders=(_PLATEAUS, Order("ec50"), Order("asymmetry")),
        positive=("ec50",),
        log_x=True,
        keywords=f"five parameter Richards ELISA {_KEYWORDS}",
        midpoint="ec50",
    ),
    Curve(
        name="asymmetric_log_dose_response",
        title="Asymmetric dose-response (5PL), x is log10 dose",
        family=FAMILY,
        equation=f"bottom + (top - bottom)/(1 + {_LOG_DOSE}*{_HALF_WAY})^asymmetry",
        guess=_asymmetric,
        example={"bottom": 10, "top": 100, "log_ec50": -6.5, "hill_slope": 1.6, "asymmetry": 0.4},
        domain=(-9, -4),
        orders=(_PLATEAUS, Order("asymmetry")),
        derived={"ec50": _FROM_LOG["ec50"]},
        positive=("ec50",),
        keywords=f"five parameter Richards ELISA {_KEYWORDS}",
        midpoint="log_ec50",
    ),
    Curve(
        name="hill",
        title="Hill",
        family=FAMILY,
        equation=f"top/(1 + {_DOSE})",
        guess=_over_dose(_hill),
        example={"top": 100, "ec50": 2, "hill_slope": 2},
        domain=(0.05, 100),
        orders=(Order("ec50"),),
        derived={"ec90": f"ec50*{_EC90}"},
        positive=("ec50", "ec90"),
        log_x=True,
        keywords=f"cooperative allosteric Emax {_KEYWORDS}",
        midpoint="ec50",
    ),
    Curve(
        name="log_hill",
        title="Hill, x is log10 dose",
        family=FAMILY,
        equation=f"top/(1 + {_LOG_DOSE})",
        guess=_hill,
        example={"top": 100, "log_ec50": -6.5, "hill_slope": 2},
        domain=(-8, -5),
        derived=_FROM_LOG,
        positive=("ec50", "ec90"),
        keywords=f"cooperative allosteric Emax {_KEYWORDS}",
        midpoint="log_ec50",
    ),
    Curve(
        name="biphasic_dose_response",
        title="Biphasic dose-response",
        family=FAMILY,
        equation="baseline + change_first/(1 + (ec50_first/x)^slope_first)"
        " + change_second/(1 + (ec50_second/x)^slope_second)",
        guess=_over_dose(_biphasic),
        example={
            "baseline": 10,
            "change_first": 40,
            "ec50_first": 0.1,
            "slope_first": 1.5,
            "change_second": 50,
            "ec50_second": 50,
            "slope_second": 2,
        },
        domain=(0.001, 3000),
        orders=(Order("ec50_first"), *_biphasic_orders("ec50")),
        derived=_OF_BOTH_PHASES,
        positive=("ec50_first", "ec50_second"),
        log_x=True,
        keywords=f"two phases bell shaped hormesis {_KEYWORDS}",
        midpoint="ec50_second",
    ),
    Curve(
        name="log_biphasic_dose_response",
        title="Biphasic dose-response, x is log10 dose",
        family=FAMILY,
        equation="baseline + change_first/(1 + 10^((log_ec50_first - x)*slope_first))"
        " + change_second/(1 + 10^((log_ec50_second - x)*slope_second))",
        guess=_biphasic,
        example={
            "baseline": 10,
            "change_first": 40,
            "log_ec50_first": -8,
            "slope_first": 1.5,
            "change_second": 50,
            "log_ec50_second": -5.3,
            "slope_second": 2,
        },
        domain=(-10, -3.5),
        orders=_biphasic_orders("log_ec50"),
        derived={f"ec50_{phase}": f"10^log_ec50_{phase}" for phase in _PHASES} | _OF_BOTH_PHASES,
        positive=("ec50_first", "ec50_second"),
        keywords=f"two phases bell shaped hormesis {_KEYWORDS}",
        midpoint="log_ec50_second",
    ),
)
