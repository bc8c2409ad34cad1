"""The definition of a distribution, with its support, its limits and the data that it sees."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.passes import Places, summed
from regstudio.compute.products import totals
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Name
from regstudio.models.tails import Tails

Details = Mapping[str, Floats]
"""What is known of each row besides its response and its weight, such as its limits, by name."""
NO_DETAILS: Details = MappingProxyType({})


class Support(NamedTuple):
    """The values that a distribution can take, in words and as a test."""

    words: str
    contains: Callable[[Floats], Mask]
    discrete: bool = False
    ends: tuple[float, float] = (-math.inf, math.inf)


REAL = Support("finite numbers", np.isfinite)
POSITIVE = Support("numbers above 0", lambda x: x > 0, ends=(0, math.inf))
COUNTS = Support("whole numbers from 0", lambda x: (x >= 0) & (x == np.floor(x)), discrete=True)


class Limit(NamedTuple):
    """A bound of our own, past which a likelihood has no maximum, and what reaching it means."""

    meaning: str
    low: float = 0.0
    high: float = math.inf


class Observations(NamedTuple):
    """The values that a distribution is fitted to, with their weights."""

    x: Floats
    weights: Floats
    details: Details = NO_DETAILS

    def take(self, places: Places) -> "Observations":
        """Return some of the rows."""
        details = {name: values[places] for name, values in self.details.items()}
        return Observations(self.x[places], self.weights[places], details)

    def mean(self, transform: Callable[[Floats], Floats] = np.asarray) -> float:
        """Return the weighted mean of a transform of x."""
        first = transform(self.x[:1])[0]
        return float(first + self._average(lambda x: transform(x) - first))

    def moments(self, transform: Callable[[Floats], Floats] = np.asarray) -> tuple[float, float]:
        """Return the mean and the standard deviation of a transform of x, with divisor N."""
        mean = self.mean(transform)
        return mean, math.sqrt(self._average(lambda x: (transform(x) - mean) ** 2))

    def _average(self, of: Callable[[Floats], Floats]) -> float:
        def sums(rows: slice) -> tuple[Floats, float]:
            return totals(of(self.x[rows]), self.weights[rows]), self.weights[rows].sum()

        total, weight = summed(sums, len(self.x))
        return float(total / weight)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A named distribution: its log-density, its CDF and a way to guess its parameters."""

    call: str
    """The text that is typed after the ~, such as `gamma()`."""
    title: str
    parameters: tuple[str, ...]
    log_density: str
    """The log-density, as an expression in `x` and the parameters."""
    cdf: Callable[..., Any]
    """The cumulative distribution function, which takes x and then the parameters."""
    inverse_cdf: Callable[..., Any] | None
    """The quantile function, if it has a formula. It takes p and then the parameters."""
    guesses: Callable[[Observations, np.random.Generator], Sequence[Sequence[float]]]
    support: Support = REAL
    signed: tuple[str, ...] = ()
    """The parameters that need not be positive."""
    derived: Mapping[str, str] = field(default_factory=dict)
    limits: Callable[[Observations], Mapping[str, Limit]] = lambda data: {}
    parts: tuple[str, ...] = ()
    """The log-densities whose exponentials add up to a mixture's."""

    relabeled: Callable[[Floats, Floats], Floats] | None = None
    """A mixture's function that reorders the components of guesses, to match given values."""
    becomes: str = ""
    """The call of the distribution that it becomes as one parameter grows without bound."""
    tails: Tails | None = None
    """The tails of a continuous one, which let it be fitted to censored values."""

    def starts(self, data: Observations, given: Floats, random: np.random.Generator) -> Floats:
        """Return one or more guesses at θ. `given` has NaN for what the user left to us."""
        guesses = np.array(self.guesses(data, random))
        if self.relabeled and np.isfinite(given).any():
            return self.relabeled(guesses, given)
        return guesses

    def densities(self, x: Floats, theta: Floats) -> list[Floats]:
        """Return the density at x, followed by that of each part of a mixture."""
        pairs = zip(self.parameters, theta, strict=True)
        values: dict[str, Floats | float] = {**CONSTANTS, **dict(pairs), "x": x}
        logs = self._program({Name(name): value for name, value in values.items()})
        return [np.where(self.support.contains(x), np.exp(log), 0.0) for log in logs]

    def quantiles(self, shares: Floats, theta: Floats) -> Floats:
        """Return the quantiles at the probabilities `shares`.

        With no formula, it bisects over the floats in their order, which takes 64 halvings.
        """
        if self.inverse_cdf:
            return np.asarray(self.inverse_cdf(shares, *theta))
        if self.support.discrete and len(shares) > 2:
            least, greatest = self.quantiles(np.array([shares.min(), shares.max()]), theta)
            if greatest - least < len(shares):  # a table of the counts between is quicker
                counts = np.arange(least, greatest + 1)
                return counts[np.searchsorted(self.cdf(counts, *theta), shares)]
        high = np.full(len(shares), 1e100).view(np.int64)
        low = -high
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)  # low + high could overflow
            reached = self.cdf(_float_at(middle), *theta) >= shares
            low = np.where(reached, low, middle)
            high = np.where(reached, middle, high)
        return _float_at(high)

    @cached_property
    def _program(self) -> Program:
        return Program([parse(text) for text in (self.log_density, *self.parts)])


def _float_at(ranks: Any) -> Floats:
    """Return the floats at these ranks in the order of all floats, where 0.0 has rank 0."""
    return np.asarray(np.abs(ranks).view(np.float64) * np.sign(ranks))
