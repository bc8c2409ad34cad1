"""Baselines, and a line with a bend."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.models.curves.curve import Curve
from regstudio.models.curves.guessing import (
    Values,
    best,
    nothing_to_guess,
    positions,
    quiet,
)

FAMILY = "Lines and baselines"


@quiet
def _broken_line(x: Floats, y: Floats) -> Values:
    def columns(x: Floats, at: Floats) -> list[Floats | float]:
        return [1.0, np.minimum(x - at, 0), np.maximum(x - at, 0)]

    return best(x, y, columns, breakpoint=positions(x, 60))


CURVES = (
    Curve(
        name="constant",
        title="Constant",
        family=FAMILY,
        equation="level",
        guess=nothing_to_guess,
        example={"level": 3},
        domain=(0, 10),
        keywords="flat offset background mean",
    ),
    Curve(
        name="line",
        title="Straight line",
        family=FAMILY,
        equation="intercept + slope*x",
        guess=nothing_to_guess,
        example={"intercept": 1, "slope": 0.5},
        domain=(0, 10),
        derived={"x_intercept": "-intercept/slope"},
        keywords="linear trend drift background calibration",
    ),
    Curve(
        name="quadratic",
        title="Quadratic",
        family=FAMILY,
        equation="intercept + linear*x + quadratic*x^2",
        guess=nothing_to_guess,
        example={"intercept": 6, "linear": -2, "quadratic": 0.25},
        domain=(0, 10),
        derived={
            "vertex_x": "-linear/(2*quadratic)",
            "vertex_y": "intercept - linear^2/(4*quadratic)",
        },
        keywords="parabola polynomial second degree background",
    ),
    Curve(
        name="broken_line",
        title="Broken line",
        family=FAMILY,
        equation="level + slope_before*min(x - breakpoint, 0) + slope_after*max(x - breakpoint, 0)",
        guess=_broken_line,
        example={"level": 8, "slope_before": 1.8, "breakpoint": 4, "slope_after": 0.2},
        domain=(0, 10),
        derived={"slope_change": "slope_after - slope_before"},
        keywords="segmented piecewise hinge hockey stick threshold change point",
    ),
)
