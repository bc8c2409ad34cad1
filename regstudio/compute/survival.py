"""The distribution of censored values, estimated with no model.

That is the Kaplan-Meier estimate where the limits all face one way, and Turnbull's otherwise. Both
are the maximum of the likelihood over all distributions. A value lies in (low, high], or is exactly
`low` if the two are equal.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly

MAX_TURNBULL_ROWS = 5000
"""The most distinct intervals that are used. Of more, an evenly spread part is taken."""
MAX_ROUNDS = 3000
TOLERANCE = 1e-7
"""The change of the cumulative shares in one round at which Turnbull's iteration ends."""
NEGLIGIBLE = 1e-6
"""A share that the iteration has left below this is on its way to 0."""


class Masses(NamedTuple):
    """Shares that add up to 1, in rising order. Each is at a point, or somewhere in an interval."""

    low: Floats
    high: Floats
    shares: Floats
    method: str

    @property
    def through(self) -> Floats:
        """The share up to the end of each."""
        return np.cumsum(self.shares)


def masses_of(low: Floats, high: Floats, weights: Floats) -> Masses:
    """Estimate the distribution of values from their limits and their frequencies."""
    is_exact = low == high
    if (is_exact | np.isinf(high)).all():
        return kaplan_meier(low, is_exact, weights)
    if (is_exact | np.isinf(low)).all():
        mirrored = kaplan_meier(-high, is_exact, weights)
        return mirrored._replace(
            low=-mirrored.high[::-1], high=-mirrored.low[::-1], shares=mirrored.shares[::-1]
        )
    return _turnbull(low, high, weights)


def kaplan_meier(times: Floats, was_seen: Mask, weights: Floats) -> Masses:
    """Return the estimate for right-censored times. One censored at an event's time outlived it."""
    distinct, index = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(index, weights)[::-1])[::-1]
    events = np.bincount(index, weights * was_seen)
    surviving = np.cumprod(1 - events / at_risk)
    # What outlives the last time lies anywhere beyond it.
    shares = -np.diff(surviving, prepend=1.0, append=0.0)
    low = np.append(distinct, distinct[-1])
    high = np.append(distinct, np.inf)
    has_mass = shares > 0
    return Masses(low[has_mass], high[has_mass], shares[has_mass], "Kaplan-Meier")


@quietly
def _turnbull(low: Floats, high: Floats, weights: Floats) -> Masses:
    """Share each row's weight among the innermost intervals within its own, until that settles."""
    rows, index = np.unique(np.column_stack([low, high]), axis=0, return_inverse=True)
    some = slice(None, None, len(rows) // MAX_TURNBULL_ROWS + 1)
    low, high = rows[some].T
    counts = np.bincount(index.ravel(), weights)[some]
    weights = counts / counts.sum()

    # An innermost interval runs from a start to the next end, with no start between them.
    starts = np.where(low < high, np.nextafter(low, np.inf), low)
    opened = np.unique(starts)
    closed = np.unique(high)
    next_end = closed[np.searchsorted(closed, opened)]
    is_innermost = next_end < np.append(opened[1:], np.inf)
    is_innermost[-1] = True
    opened = opened[is_innermost]
    closed = next_end[is_innermost]

    first = np.searchsorted(opened, starts)
    past = np.searchsorted(closed, high, side="right")
    count = len(opened)
    shares = np.full(count, 1 / count)
    for _ in range(MAX_ROUNDS):
        through = np.append(0.0, np.cumsum(shares))
        claims = weights / (through[past] - through[first])
        changes = np.bincount(first, claims, count + 1) - np.bincount(past, claims, count + 1)
        shares = shares * np.cumsum(changes)[:-1]
        if np.abs(np.cumsum(shares) - through[1:]).max() < TOLERANCE:
            break
    has_mass = shares > NEGLIGIBLE
    opened = np.where(opened < closed, np.nextafter(opened, -np.inf), opened)
    shares = shares[has_mass] / shares[has_mass].sum()
    return Masses(opened[has_mass], closed[has_mass], shares, "Turnbull")
