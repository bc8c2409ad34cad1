"""Families: how a response scatters about its mean."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.models.distributions.continuous import MOST_DF
from regstudio.models.distributions.distribution import COUNTS, REAL, Limit, Support
from regstudio.models.links import Link


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    title: str
    links: tuple[str, ...]
    """The usual one first."""
    log_likelihood: str = ""
    """Of a row, in `y`, its weight `w`, the link's `mean`, `log_mean` and `log_complement`, and
    the noise parameters. The Gaussian's follows from the RSS instead."""
    noise: tuple[str, ...] = ()
    """Its own parameters, which are positive."""
    limits: Mapping[str, Limit] = field(default_factory=dict)
    support: Support = REAL
    variance: Callable[[Floats], Floats] | None = None
    deviance: Callable[[Floats, Floats], Floats] | None = None
    """Of each y at a mean. These two are for the families in which the mean sets the spread."""
    mirrored: str = ""
    """For a link with 1 − μ(eta) = μ(−eta): where log μ is the log-likelihood, at half the cost."""

    def log_likelihood_under(self, link: Link) -> str:
        if self.mirrored and link.log_complement == link.log_mean.replace("eta", "-eta"):
            return "w*" + link.log_mean.replace("eta", self.mirrored)
        return self.log_likelihood


GAUSSIAN = Family("gaussian", "Gaussian", ("identity", "log", "logit", "probit"))
BINOMIAL = Family(
    "binomial",
    "Binomial",
    ("logit", "probit", "identity", "log"),
    "if(0 <= mean <= 1, w*if(y, log_mean, log_complement), -1/0)",
    variance=lambda mean: mean * (1 - mean),
    deviance=lambda y, mean: -2 * np.log(np.where(y, mean, 1 - mean)),
    mirrored="(2*y - 1)*eta",
)
POISSON = Family(
    "poisson",
    "Poisson",
    ("log", "identity"),
    # Written about log y, so that the terms of a large count do not cancel.
    "w*if(y, y*(log_mean - log(y) - expm1(log_mean - log(y))) + (y*log(y) - y - lgamma(y + 1)),"
    " if(mean >= 0, -mean, -1/0))",
    support=COUNTS,
    variance=lambda mean: mean,
    deviance=lambda y, mean: 2 * special.kl_div(y, mean),
)
STUDENT_T = Family(
    "student-t",
    "Student-t",
    GAUSSIAN.links,
    "lgamma((df + 1)/2) - lgamma(df/2) - log(pi*df)/2 - log(sigma) + log(w)/2"
    " - (df + 1)/2*log1p(w*((y - mean)/sigma)^2/df)",
    ("sigma", "df"),
    {"df": MOST_DF},
)
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON, STUDENT_T)}
