"""Continuous distributions. None has a hidden location: each starts at 0 or has no end."""

import math

import numpy as np
from scipy import special

from regstudio.compute.order import median_of, quantiles
from regstudio.models.distributions.distribution import (
    POSITIVE,
    Distribution,
    Limit,
    Observations,
    Support,
)
from regstudio.models.tails import Tails, extreme_tails, gamma_tails, normal_tails, t_tails

MOST_DF = Limit("The tails are no heavier than those of a normal distribution.", high=1e6)
GUMBEL_SD = math.pi / math.sqrt(6)
"""The standard deviation of a Gumbel distribution with a scale of 1."""
Guesses = list[tuple[float, ...]]


def _gamma_guess(data: Observations, random: np.random.Generator) -> Guesses:
    """Guess the shape and the rate by Thom's approximation, which is within a few percent."""
    mean = data.mean()
    gap = data.mean(lambda x: x / mean - 1 - np.log(x / mean))
    shape = (1 + math.sqrt(1 + 4 * gap / 3)) / (4 * gap or 1)
    return [(shape, shape / mean)]


def _weibull_guess(data: Observations, random: np.random.Generator) -> Guesses:
    """Guess the shape and the scale from log x, which has a mirrored Gumbel distribution."""
    shape = GUMBEL_SD / (data.moments(np.log)[1] or 1)
    top = float(data.x.max())  # dividing by it keeps the powers from overflowing
    return [(shape, top * data.mean(lambda x: (x / top) ** shape) ** (1 / shape))]


def _gumbel_guess(data: Observations, random: np.random.Generator) -> Guesses:
    scale = data.moments()[1] / GUMBEL_SD or 1
    lowest = float(data.x.min())
    mean = data.mean(lambda x: np.exp((lowest - x) / scale))
    return [(lowest - scale * math.log(mean), scale)]


def _beta_guess(data: Observations, random: np.random.Generator) -> Guesses:
    mean, sd = data.moments()
    total = max(mean * (1 - mean) / (sd**2 or 1) - 1, 0.01)
    return [(mean * total, (1 - mean) * total)]


def _t_guesses(data: Observations, random: np.random.Generator) -> Guesses:
    median = median_of(data.x)
    mean, sd = data.moments()
    spread = quantiles(lambda rows: np.abs(data.x[rows] - median), len(data.x), [0.5])[0] or sd
    return [(median, 1.3 * spread, 4), (mean, sd, 30)]


DISTRIBUTIONS = (
    Distribution(
        "normal()",
        "Normal",
        ("mean", "sd"),
        "-log(sd) - log(2*pi)/2 - ((x - mean)/sd)^2/2",
        lambda x, mean, sd: special.ndtr((x - mean) / sd),
        lambda p, mean, sd: mean + sd * special.ndtri(p),
        lambda data, _: [data.moments()],
        signed=("mean",),
        tails=normal_tails("(y - mean)/sd"),
    ),
    Distribution(
        "lognormal()",
        "Lognormal",
        ("meanlog", "sdlog"),
        "-log(sdlog) - (log(x) + log(2*pi)/2) - ((log(x) - meanlog)/sdlog)^2/2",
        lambda x, meanlog, sdlog: special.ndtr((np.log(np.maximum(x, 0)) - meanlog) / sdlog),
        lambda p, meanlog, sdlog: np.exp(meanlog + sdlog * special.ndtri(p)),
        lambda data, _: [data.moments(np.log)],
        POSITIVE,
        signed=("meanlog",),
        derived={"median": "exp(meanlog)", "mean": "exp(meanlog + sdlog^2/2)"},
        tails=normal_tails("(log(y) - meanlog)/sdlog"),
    ),
    Distribution(
        "exponential()",
        "Exponential",
        ("rate",),
        "log(rate) - rate*x",
        lambda x, rate: -np.expm1(-rate * np.maximum(x, 0)),
        lambda p, rate: -np.log1p(-p) / rate,
        lambda data, _: [(1 / data.mean(),)],
        Support("numbers from 0", lambda x: x >= 0, ends=(0, math.inf)),
        derived={"mean": "1/rate"},
        tails=extreme_tails("log(rate) + log(y)"),
    ),
    Distribution(
        "gamma()",
        "Gamma",
        ("shape", "rate"),
        "shape*log(rate*x) - rate*x - lgamma(shape) - log(x)",
        lambda x, shape, rate: special.gammainc(shape, rate * np.maximum(x, 0)),
        lambda p, shape, rate: special.gammaincinv(shape, p) / rate,
        _gamma_guess,
        POSITIVE,
        derived={"mean": "shape/rate"},
        tails=gamma_tails("rate*y", "shape"),
    ),
    Distribution(
        "weibull()",
        "Weibull",
        ("shape", "scale"),
        "log(shape) - log(x) + shape*(log(x) - log(scale)) - exp(shape*(log(x) - log(scale)))",
        lambda x, shape, scale: -np.expm1(-((np.maximum(x, 0) / scale) ** shape)),
        lambda p, shape, scale: scale * (-np.log1p(-p)) ** (1 / shape),
        _weibull_guess,
        POSITIVE,
        derived={"median": "scale*log(2)^(1/shape)", "mean": "scale*gamma(1 + 1/shape)"},
        tails=extreme_tails("shape*(log(y) - log(scale))"),
    ),
    Distribution(
        "beta()",
        "Beta",
        ("shape1", "shape2"),
        "(shape1 - 1)*log(x) + (shape2 - 1)*log1p(-x)"
        " + (lgamma(shape1 + shape2) - lgamma(shape1) - lgamma(shape2))",
        lambda x, shape1, shape2: special.betainc(shape1, shape2, np.clip(x, 0, 1)),
        lambda p, shape1, shape2: special.betaincinv(shape1, shape2, p),
        _beta_guess,
        Support("numbers above 0 and below 1", lambda x: (x > 0) & (x < 1), ends=(0, 1)),
        derived={"mean": "shape1/(shape1 + shape2)"},
        tails=Tails("log_beta_below(y, shape1, shape2)", "log_beta_below(1 - y, shape2, shape1)"),
    ),
    Distribution(
        "student_t()",
        "Student-t",
        ("location", "scale", "df"),
        "lgamma((df + 1)/2) - lgamma(df/2) - log(pi*df)/2 - log(scale)"
        " - (df + 1)/2*log1p(((x - location)/scale)^2/df)",
        lambda x, location, scale, df: special.stdtr(df, (x - location) / scale),
        lambda p, location, scale, df: location + scale * special.stdtrit(df, p),
        _t_guesses,
        signed=("location",),
        limits=lambda data: {"df": MOST_DF},
        tails=t_tails("(y - location)/scale", "df"),
    ),
    Distribution(
        "gumbel()",
        "Gumbel",
        ("location", "scale"),
        "(location - x)/scale - exp((location - x)/scale) - log(scale)",
        lambda x, location, scale: np.exp(-np.exp((location - x) / scale)),
        lambda p, location, scale: location - scale * np.log(-np.log(p)),
        _gumbel_guess,
        signed=("location",),
        tails=extreme_tails("(location - y)/scale").mirrored,
    ),
)
