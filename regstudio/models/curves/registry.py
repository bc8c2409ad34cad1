"""Every library curve, by the name that is typed."""

import numpy as np

from regstudio.models.curves.curve import Curve
from regstudio.models.curves.guessing import (
    best,
    doses,
    either_sign,
    lengths,
    nothing_to_guess,
    positions,
    quiet,
)

CURVES: dict[str, Curve] = {
    c.name: c
    for c in [
        Curve(
            "line",
            "Straight line",
            "Baselines",
            "intercept + slope*x",
            nothing_to_guess,
            {"intercept": 1, "slope": 0.5},
            (0, 10),
        ),
        Curve(
            "exponential_decay",
            "Exponential decay",
            "Decay",
            "amplitude*exp(-rate*x)",
            quiet(
                lambda x, y: best(
                    x, y, lambda x, k: [np.exp(-k * (x - x[0]))], rate=either_sign(1 / lengths(x))
                )
            ),
            {"amplitude": 10, "rate": 0.5},
            (0, 10),
            derived={"half_life": "log(2)/rate"},
        ),
        Curve(
            "michaelis_menten",
            "Michaelis-Menten",
            "Saturation and binding",
            "vmax*x/(km + x)",
            quiet(lambda x, y: best(x, y, lambda x, k: [x / (k + x)], km=doses(x))),
            {"vmax": 10, "km": 2},
            (0, 20),
        ),
        Curve(
            "dose_response",
            "Dose-response (4PL)",
            "Dose-response",
            "bottom + (top - bottom)/(1 + (ec50/x)^hill_slope)",
            quiet(
                lambda x, y: best(
                    x,
                    y,
                    lambda x, e, h: [1.0, 1 / (1 + (e / x) ** h)],
                    ec50=doses(x),
                    hill_slope=np.array([0.5, 1, 2, 4]),
                )
            ),
            {"bottom": 5, "top": 100, "ec50": 1, "hill_slope": 1.2},
            (0.001, 1000),
            positive=("ec50",),
            log_x=True,
        ),
        Curve(
            "gaussian",
            "Gaussian peak",
            "Peaks",
            "height*exp(-((x - center)/width)^2/2)",
            quiet(
                lambda x, y: best(
                    x,
                    y,
                    lambda x, c, w: [1.0, np.exp(-(((x - c) / w) ** 2) / 2)],
                    center=positions(x, 50),
                    width=lengths(x, 12),
                )
            ),
            {"height": 10, "center": 5, "width": 0.8},
            (0, 10),
            peak=("center", "height"),
            derived={"fwhm": "2*sqrt(2*log(2))*abs(width)", "area": "sqrt(2*pi)*height*abs(width)"},
        ),
    ]
}
