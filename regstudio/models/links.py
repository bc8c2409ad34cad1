"""Links, which turn a model's right side, eta, into the mean of the response."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats


@dataclass(frozen=True)
class Link:
    name: str
    apply: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    mean: str
    log_mean: str
    log_complement: str
    """μ, log μ and log(1 − μ) in `eta`, each in a form that keeps its digits in the tails."""
    span: tuple[float, float]
    """Of the means that it can give."""
    ratio: str = ""
    """What the exponential of a coefficient is called, where it means something."""
    formula: str = ""
    """μ in z, for reading."""


IDENTITY = Link(
    "identity", np.asarray, np.asarray, "eta", "log(eta)", "log1p(-eta)", (-math.inf, math.inf)
)
_ALL = (
    IDENTITY,
    Link(
        "logit",
        special.logit,
        special.expit,
        "expit(eta)",
        "log_expit(eta)",
        "log_expit(-eta)",
        (0, 1),
        "odds_ratio",
        "1/(1 + e⁻ᶻ)",
    ),
    Link(
        "probit",
        special.ndtri,
        special.ndtr,
        "pnorm(eta)",
        "log_pnorm(eta)",
        "log_pnorm(-eta)",
        (0, 1),
        formula="Φ(z)",
    ),
    Link(
        "log", np.log, np.exp, "exp(eta)", "eta", "log(-expm1(eta))", (0, math.inf), "ratio", "eᶻ"
    ),
)
LINKS = {link.name: link for link in _ALL}
