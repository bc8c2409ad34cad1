"""Links, which turn a model's right side, eta, into the mean of the response."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats


@dataclass(frozen=True)
class Link:
    """A function g with g(mean) = eta."""

    name: str
    apply: Callable[[Floats], Floats]
    """From the mean to eta."""
    inverse: Callable[[Floats], Floats]
    """From eta to the mean."""
    mean: str
    """The mean, as an expression of `eta`."""
    log_mean: str
    """log(mean), in a form that keeps its digits in the tails."""
    log_complement: str
    """log(1 − mean), in a form that keeps its digits in the tails."""
    span: tuple[float, float]
    """The least and the greatest mean that it can give."""
    formula: str = ""
    """The mean in z, as the diagram shows it."""
    ratio: str = ""
    """What the exponential of a coefficient is called, where it means something."""
    notation: str = "{name} {mean}"
    """How eta is written on the left side of a fitted equation."""
    suits_counts: bool = True
    """Whether counts and classes may use it. For that it must rise with the mean."""

    @property
    def is_identity(self) -> bool:
        """Whether the right side is the mean itself."""
        return self.mean == "eta"

    def interval(self, eta: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """Return the least and the greatest mean over eta ± reach."""
        mean = self.inverse(eta)
        one = self.inverse(eta - reach)
        other = self.inverse(eta + reach)
        low = np.minimum(one, other)
        high = np.maximum(one, other)
        # A mean outside its own ends shows a pole between them, so that side has no end.
        is_above = mean > high + 1e-9 * np.abs(high)
        is_below = mean < low - 1e-9 * np.abs(low)
        return (
            np.select([is_above, is_below], [high, -np.inf], low),
            np.select([is_above, is_below], [np.inf, low], high),
        )


IDENTITY = Link(
    "identity",
    apply=np.asarray,
    inverse=np.asarray,
    mean="eta",
    log_mean="log(eta)",
    log_complement="log1p(-eta)",
    span=(-math.inf, math.inf),
    notation="{mean}",
)
_LOG = Link(
    "log",
    apply=np.log,
    inverse=np.exp,
    mean="exp(eta)",
    log_mean="eta",
    log_complement="log(-expm1(eta))",
    span=(0, math.inf),
    formula="eᶻ",
    ratio="ratio",
)
_LOGIT = Link(
    "logit",
    apply=special.logit,
    inverse=special.expit,
    mean="expit(eta)",
    log_mean="log_expit(eta)",
    log_complement="log_expit(-eta)",
    span=(0, 1),
    formula="1/(1 + e⁻ᶻ)",
    ratio="odds_ratio",
)
_PROBIT = Link(
    "probit",
    apply=special.ndtri,
    inverse=special.ndtr,
    mean="pnorm(eta)",
    log_mean="log_pnorm(eta)",
    log_complement="log_pnorm(-eta)",
    span=(0, 1),
    formula="Φ(z)",
)
_CLOGLOG = Link(
    "cloglog",
    apply=lambda mean: np.log(-np.log1p(-mean)),
    inverse=lambda eta: -np.expm1(-np.exp(eta)),
    mean="-expm1(-exp(eta))",
    log_mean="if(eta < -30, eta - exp(eta)/2, log(-expm1(-exp(eta))))",
    log_complement="-exp(eta)",
    span=(0, 1),
    formula="1 − exp(−eᶻ)",
    ratio="hazard_ratio",
)
_INVERSE = Link(
    "inverse",
    apply=lambda mean: np.divide(1, mean),
    inverse=lambda eta: np.divide(1, eta),
    mean="1/eta",
    log_mean="-log(eta)",
    log_complement="log1p(-1/eta)",
    span=(-math.inf, math.inf),
    formula="1/z",
    notation="1/{mean}",
    suits_counts=False,
)

LINKS = {link.name: link for link in (IDENTITY, _LOG, _LOGIT, _PROBIT, _CLOGLOG, _INVERSE)}
