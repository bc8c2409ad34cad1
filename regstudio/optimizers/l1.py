"""The part of a lasso's loss that has no gradient: Σ w·|x|, with a corner wherever an x is 0.

An optimizer steps on the smooth rest, and deals with this part exactly. That gives exact zeros.
"""

from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, any_of

TIE = 1e-11
"""A slope that beats a corner by less than this share of its weight is taken not to."""
DAMPING = 1e-12
"""The share that is added to each curvature, so that redundant columns can be solved for."""
FEWEST_ENTERING = 8
"""The active set may grow by this many coordinates at a time, or double if that is more."""
CHANGES = 20
"""The most changes of the active set, for each coordinate."""


class L1Part(NamedTuple):
    """Σ w·|x|, for an x that lies within bounds."""

    weights: Floats
    lower: Floats
    upper: Floats

    def change(self, point: Floats, move: Floats) -> float:
        """Return how much a move adds to the sum."""
        return float(self.weights @ (np.abs(point + move) - np.abs(point)))

    def shrunk(self, point: Floats, rate: Floats | float) -> Floats:
        """Return the proximal step: each coordinate moves rate·w toward 0, and stops there."""
        reach = rate * self.weights
        return np.asarray(point - np.clip(point, -reach, reach))

    def steepest(self, point: Floats, gradient: Floats) -> Floats:
        """Return the slope of the whole loss along each coordinate, on the side that goes down.

        `gradient` is that of the smooth part. The slope is 0 where neither side goes down.
        """
        slope = gradient + self.weights * np.sign(point)
        corner = np.where(point == 0, self.weights, 0)
        is_downhill = np.abs(slope) > corner * (1 + TIE)
        is_downhill &= np.where(slope < 0, point < self.upper, point > self.lower)
        return np.where(is_downhill, slope - np.copysign(corner, slope), 0.0)

    def minimum(self, point: Floats, gradient: Floats, hessian: Floats) -> Floats:
        """Return the minimum of this part plus a convex quadratic, given as it is at a point.

        This is an active-set method (Osborne, Presnell and Turlach, 2000). While no coordinate
        changes its sign, the sum is a quadratic, and one linear solve gives its minimum. A move
        there ends early if a coordinate reaches 0 or a bound, and that one leaves the set. After a
        whole move, those enter that the slope pulls away from where they rest.
        """
        has_corner = self.weights > 0
        may_enter = True
        is_solved = False
        for _ in range(CHANGES * len(point)):
            slope = self.steepest(point, gradient)
            is_resting = (has_corner & (point == 0)) | (point <= self.lower) | (point >= self.upper)
            is_active = ~is_resting
            entering = np.flatnonzero(is_resting & (slope != 0) & may_enter)
            if is_solved and not entering.size:
                break
            room = max(FEWEST_ENTERING, int(np.count_nonzero(is_active)))
            if entering.size > room:
                entering = entering[np.argsort(-np.abs(slope[entering]))[:room]]
            is_active[entering] = True

            move = _newton_move(slope, hessian, np.flatnonzero(is_active))
            while any_of(is_uphill := is_resting & (move * slope > 0)):
                is_active &= ~is_uphill
                move = _newton_move(slope, hessian, np.flatnonzero(is_active))
            if is_solved and not any_of(move[entering] != 0):
                break

            end, is_solved = self._as_far_as_allowed(point, move)
            may_enter = is_solved
            gradient = gradient + hessian @ (end - point)
            point = end
        return point

    def _as_far_as_allowed(self, point: Floats, move: Floats) -> tuple[Floats, bool]:
        """Follow a move until a coordinate meets 0 or a bound. Say whether it went all the way."""
        end = point + move
        stops = np.minimum(np.maximum(end, self.lower), self.upper)
        stops[(self.weights > 0) & (point * stops < 0)] = 0
        stopped = np.flatnonzero(stops != end)
        if not stopped.size:
            return end, True
        shares = (stops - point)[stopped] / move[stopped]
        end = point + shares.min() * move
        first = stopped[shares == shares.min()]
        end[first] = stops[first]
        return end, False


def _newton_move(slope: Floats, hessian: Floats, active: Indices) -> Floats:
    """Return the move to the minimum of a quadratic, among the active coordinates."""
    block = hessian.take(active, axis=0).take(active, axis=1)
    diagonal = block.diagonal()
    np.fill_diagonal(block, np.where(diagonal > 0, diagonal * (1 + DAMPING), 1))
    move = np.zeros(len(slope))
    move[active] = np.linalg.solve(block, -slope[active])
    return move
