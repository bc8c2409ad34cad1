"""The edge of a likelihood: where a row's fitted mean is at the end of its family's range.

Most rows keep their own mean inside the range, because their likelihood falls to 0 at its end. A
count of 0 does not, and nor does a class at its own end. So under a link that reaches the end, as
the identity does, the maximum can lie on the edge. Each such row is then a constraint on θ.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import filled, lazy
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.face import shortest_move
from regstudio.models.predictors.row_function import RowFunction

NEAR = 1e-7
"""Only a row within this share of the right side's usual size can be on the edge."""
ON_THE_EDGE = 1e-11
MARGIN = 1e-15
"""As shares of the numbers that a row's right side is summed from: how near the edge counts as on
it, and how far inside it a point is put, so that no rounding can carry the row across."""
MAX_ROUNDS = 12
ROWS_A_ROUND = 200
SIZING_ROWS = 256


class NearRows(NamedTuple):
    """The rows that are near the edge or past it."""

    places: Indices
    slacks: Floats
    """How far inside the edge each row's right side is."""
    normals: Floats
    """The gradient of each slack in θ, as `[row, parameter]`."""
    sizes: Floats
    """The size of the numbers that each slack is summed from."""


@dataclass(frozen=True, eq=False)
class Edges:
    """The rows whose mean can reach the end of its range."""

    model: Model
    places: Indices
    ends: Floats
    """The right side at which each of those rows is on the edge."""
    sides: Floats
    """1 for a row that has to stay above its end, and −1 for one that has to stay below."""

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """Return the model's edges, if it has any."""
        if model.by_squares or not model.family.mean_sets_spread:
            return None
        least, greatest = model.link.span
        low, high = model.family.mean_range
        reached = [end for end in (low, high) if least < end < greatest]
        if not reached:
            return None
        places = np.flatnonzero(np.isin(model.frame.y, reached))
        if not places.size:
            return None
        y = model.frame.y[places]
        return cls(model, places, model.link.apply(y), np.where(y == low, 1.0, -1.0))

    def touching(self, theta: Floats) -> NearRows | None:
        """Return the rows that are on the edge, if any are."""
        slacks = self._slacks(theta)
        chosen = np.flatnonzero(slacks <= NEAR * self._usual_size)
        if not chosen.size:
            return None
        near = self._described(chosen, slacks, theta)
        # A curve that only tends to the end, as a sigmoid does, has no edge there.
        can_cross = near.sizes > NEAR * self._usual_size
        is_on = can_cross & (near.slacks <= ON_THE_EDGE * near.sizes)
        return NearRows._make(values[is_on] for values in near) if is_on.any() else None

    def are_crossed(self, point: Floats, move: Floats, coordinates: Coordinates) -> bool:
        """Say whether a move heads across an edge. To leave a curved one at a tangent is not to."""
        ahead = self._slacks(coordinates.theta_at(point + move))
        past = _with_the_worst(np.empty(0, np.intp), ahead)
        if not past.size:
            return False
        theta = coordinates.theta_at(point)
        rows = self._described(past, self._slacks(theta), theta)
        straight = rows.slacks + rows.normals @ coordinates.jacobian(theta) @ move
        return bool((straight < -ON_THE_EDGE * rows.sizes).any())

    def confined(self, point: Floats, coordinates: Coordinates) -> Floats:
        """Return a point nearby at which no row is past the edge, as far as one can be found.

        Each round takes on the rows that are farthest past it, and treats their edges as straight.
        """
        taken = np.empty(0, np.intp)
        for count in range(MAX_ROUNDS):
            slacks = self._slacks(coordinates.theta_at(point))
            if not ((slacks < 0).any() and np.isfinite(slacks).all()):
                break
            taken = _with_the_worst(taken, slacks)
            # A margin that suits a point far outside would be too wide to count as on the edge.
            margin = MARGIN if count else 0.0
            move = shortest_move(*self._constraints(point, coordinates, taken, slacks, margin))
            if move is None:
                break
            point = coordinates.confined(point + move)
        return point

    def best_move(
        self, point: Floats, gradient: Floats, root: Floats, coordinates: Coordinates
    ) -> Floats:
        """Return the move to the minimum of a quadratic model, within the edges and the bounds.

        root·rootᵀ is the model's inverse Hessian. This is a step of sequential quadratic
        programming, in which a row becomes a constraint once a trial carries it past the edge.
        """
        move = newton = -root @ (gradient @ root)
        slacks = self._slacks(coordinates.theta_at(point))
        taken = np.empty(0, np.intp)
        for count in range(MAX_ROUNDS):
            more = _with_the_worst(taken, self._slacks(coordinates.theta_at(point + move)))
            if count and len(more) == len(taken):
                break
            taken = more
            normals, least = self._constraints(point, coordinates, taken, slacks, 0.0)
            change = shortest_move(normals @ root, least - normals @ newton)
            if change is None:
                break
            move = newton + root @ change
        return np.asarray(move)

    def _constraints(
        self,
        point: Floats,
        coordinates: Coordinates,
        chosen: Indices,
        slacks: Floats,
        margin: float,
    ) -> tuple[Floats, Floats]:
        """Return N and c, such that a move with N·δ ≥ c keeps to the bounds and some edges."""
        theta = coordinates.theta_at(point)
        axes = np.eye(len(point))
        normals = [axes, -axes]
        least = [coordinates.lower - point, point - coordinates.upper]
        if chosen.size:
            rows = self._described(chosen, slacks, theta)
            normals.append(rows.normals @ coordinates.jacobian(theta) * coordinates.parameters.free)
            least.append(margin * rows.sizes - rows.slacks)
        return np.vstack(normals), np.concatenate(least)

    def _slacks(self, theta: Floats) -> Floats:
        own = self.model.coefficients_in(theta)
        right_side = self._right_side
        values = filled(
            lambda rows: right_side.take(rows).values(own), len(self.places), right_side.width
        )
        return np.asarray(self.sides * (values - self.ends))

    def _described(self, chosen: Indices, slacks: Floats, theta: Floats) -> NearRows:
        own = self.model.coefficients_in(theta)
        jacobian = np.nan_to_num(self._right_side.take(chosen).derivatives(own).jacobian.T)
        normals = np.zeros((len(chosen), len(theta)))
        normals[:, self.model.parameters.is_coefficient] = self.sides[chosen, None] * jacobian

        # A linear parameter near 0 is still rounded as if it were large enough to matter.
        effects = np.abs(self._some_rows.derivatives(own).jacobian).max(axis=1)
        effects = np.maximum(effects, np.abs(jacobian).max(axis=0))
        reach = self._usual_size / np.where((effects > 0) & self._is_linear, effects, np.inf)
        sizes = np.abs(jacobian) @ (np.abs(own) + reach)
        return NearRows(self.places[chosen], slacks[chosen], normals, sizes)

    @lazy
    def _right_side(self) -> RowFunction:
        return self.model.right_side.take(self.places)

    @lazy
    def _is_linear(self) -> Mask | bool:
        """The coefficients in each of which the right side is a straight line."""
        frame = self.model.frame
        equation = frame.ungrouped.equation
        if equation is None:
            return True
        linear = [n for n in range(len(equation.names)) if equation.compiled.linear_among([n])]
        places = frame.sharing.places[:, linear] if frame.sharing else np.array(linear)
        return np.isin(np.arange(len(frame.coefficient_names)), places)

    @lazy
    def _some_rows(self) -> RowFunction:
        count = len(self.model.frame)
        return self.model.right_side.take(np.arange(0, count, count // SIZING_ROWS + 1))

    @lazy
    def _usual_size(self) -> float:
        return max(self.model.frame.y_mean, 1.0)


def _with_the_worst(taken: Indices, slacks: Floats) -> Indices:
    """Add to some rows those that are farthest past the edge."""
    past = np.setdiff1d(np.flatnonzero(slacks < 0), taken)
    return np.union1d(taken, past[np.argsort(slacks[past])[:ROWS_A_ROUND]])
