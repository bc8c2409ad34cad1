"""Censors drawn responses as the real ones were censored.

Each row gets a floor and a ceiling, past which its response is only a limit. A censored row shows
one of its own. The others are drawn from the Kaplan-Meier estimate of the limits, given that they
lie beyond the row's response: the conditional bootstrap of censored data. Between floor and
ceiling a row is exact, or is known only to a step of a grid.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.compute.survival import kaplan_meier
from regstudio.fitting.model.frame import ModelFrame


@dataclass(frozen=True, eq=False)
class CensoringScheme:
    """How each row of a data set is observed. It is the same in every data set."""

    floors: Floats
    ceilings: Floats
    origins: Floats
    widths: Floats
    """With `origins`, each row's own even grid. A width of 0 is an exact value."""
    visits: Floats
    """The ends of one uneven grid that takes the place of those, if the intervals share one."""
    ends: tuple[float, float]
    """The ends of the family's support."""

    @classmethod
    def like(cls, frame: ModelFrame, ends: tuple[float, float], seed: int) -> Self:
        """Infer the scheme of a frame's rows from their limits."""
        random = np.random.default_rng(seed).spawn(1)[0]  # not the stream that draws the responses
        low, high = frame.limits
        is_below = np.isinf(low)
        is_above = np.isinf(high)
        closed = np.flatnonzero(~is_below & ~is_above)
        if not closed.size:  # each row was inspected once
            return cls(frame.y, frame.y, frame.y, np.zeros(len(frame)), np.empty(0), ends)
        ceilings = _limits_above(np.where(is_above, low, high), is_above, random)
        floors = -_limits_above(-np.where(is_below, high, low), is_below, random)

        # A row that shows no width of its own takes that of another.
        donors = random.choice(closed, len(frame))
        donors[closed] = closed
        widths = high[donors] - low[donors]
        origins = np.where(is_below, high, low)
        return cls(floors, ceilings, origins, widths, _common_visits(low, high, widths), ends)

    @quietly
    def observed(self, y: Floats) -> tuple[Floats, Floats]:
        """Return the limits that are seen of true responses of the shape `[..., row]`."""
        low = self.origins + np.floor((y - self.origins) / self.widths) * self.widths
        high = low + self.widths
        if self.visits.size:
            visits = np.concatenate([[-np.inf], self.visits, [np.inf]])
            following = np.searchsorted(visits, y)
            low = visits[following - 1]
            high = visits[following]
        low = np.where(self.widths > 0, np.maximum(low, self.floors), y)
        high = np.where(self.widths > 0, np.minimum(high, self.ceilings), y)
        sides = [y < self.floors, y > self.ceilings]
        low = np.select(sides, [-np.inf, self.ceilings], low)
        high = np.select(sides, [self.floors, np.inf], high)
        least, greatest = self.ends
        return np.where(low <= least, -np.inf, low), np.where(high >= greatest, np.inf, high)

    def applied(self, frame: ModelFrame) -> ModelFrame:
        """Censor a frame whose y is the true responses of some data sets, end to end."""
        low, high = (ends.ravel() for ends in self.observed(frame.y.reshape(-1, len(self.floors))))
        return replace(frame, y=stand_ins(low, high), details={"low": low, "high": high})


def stand_ins(low: Floats, high: Floats) -> Floats:
    """Return each row's one limit, or the middle of its two."""
    return np.where(np.isinf(low), high, low) / 2 + np.where(np.isinf(high), low, high) / 2


def _limits_above(reached: Floats, is_limit: Mask, random: np.random.Generator) -> Floats:
    """Return a limit for each row: the value that it reached if that is one, or else one beyond."""
    limits = kaplan_meier(reached, is_limit, np.ones(len(reached)))
    below = np.append(0.0, limits.through)[np.searchsorted(limits.high, reached)]
    drawn = np.searchsorted(limits.through, random.uniform(np.minimum(below, 1), 1), side="right")
    return np.where(is_limit, reached, np.append(limits.high, np.inf)[drawn])


def _common_visits(low: Floats, high: Floats, widths: Floats) -> Floats:
    """Return the ends of the intervals, if they differ in width and no end lies inside another."""
    is_interval = np.isfinite(low) & np.isfinite(high) & (low < high)
    visits = np.union1d(low[is_interval], high[is_interval])
    spans = np.searchsorted(visits, high[is_interval]) - np.searchsorted(visits, low[is_interval])
    is_even = np.allclose(widths[widths > 0], widths.max(), atol=0)
    return np.empty(0) if is_even or (spans > 1).any() else visits
