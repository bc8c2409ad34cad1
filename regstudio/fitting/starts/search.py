"""An equation's sum of squares, as a function of its nonlinear parameters alone.

At each trial of those, the linear ones are solved for exactly (variable projection). Every method
takes a whole stack of θ.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.products import root_weighted
from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import best_coefficients, solve_for_each
from regstudio.expressions.program import Program
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.draws import ROWS, Draws, rows_near, within_bounds
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.optimizers.batched import NormalEquations

CHUNK_VALUES = 100_000
"""How many fitted values are computed at once, so that they stay in the cache."""


class Search:
    """A search over the parameters that have no start. It is a `StackedFunction` of them."""

    def __init__(self, objective: Objective, progress: Progress) -> None:
        self.objective = objective
        self._progress = progress
        self._frame = objective.model.frame
        self._parameters = parameters = objective.parameters
        assert self._frame.equation
        self.equation = self._frame.equation

        unknown = np.flatnonzero(~parameters.has_start).tolist()
        compiled = self.equation.compiled
        self.linear = compiled.linear_among(unknown)
        self.nonlinear = [index for index in unknown if index not in self.linear]
        self._unknown_directions = np.eye(len(parameters))[:, self.linear + self.nonlinear]
        self.directions = np.eye(len(parameters))[:, self.nonlinear]
        self.damped = np.ones(len(self.nonlinear), bool)
        self._linear_columns = Program([compiled.first_derivatives[n] for n in self.linear])

    def of(self, objective: Objective) -> "Search":
        """Return the search of another objective, which reports to the same place."""
        return Search(objective, self._progress)

    def holding(self, which: Mask, theta: Floats) -> "Search":
        """Return the search with some more parameters fixed at their values in θ."""
        held = self._parameters.fixing(which, np.where(which, theta, self._parameters.start))
        return self.of(self.objective.under(held))

    def scattered(self, count: int, random: np.random.Generator) -> Floats:
        """Return plausible θ from all over: a random few of the better half of many."""
        theta, values = self.evaluate(self.draw(10 * count, random))
        return np.asarray(theta[random.permutation(ranked(values)[: 5 * count])[:count]])

    def evaluate(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return each θ with its linear parameters solved for, and the objective there."""
        chunks = np.array_split(theta, 1 + len(theta) * len(self._frame) // CHUNK_VALUES)
        solved, values = zip(*map(self._evaluate_chunk, chunks), strict=True)
        return np.concatenate(solved), np.concatenate(values)

    def normal_equations(self, points: Floats, members: Indices) -> NormalEquations:
        """Evaluate each θ with its linear parameters solved for. All members have the same rows."""
        size = max(4 * CHUNK_VALUES // (len(self._frame) * self.equation.width), 4)
        chunks = np.split(points, range(size, len(points), size))
        parts = zip(*map(self._normal_equations_of_chunk, chunks), strict=True)
        return NormalEquations(*map(np.concatenate, parts))

    def residuals(self, theta: Floats) -> Floats:
        """Return √w·(y − f) at one θ."""
        fitted = self.equation.values(self.objective.model.coefficients_in(theta))
        return root_weighted(self._frame.y - fitted, self._frame.weights)

    def report(self) -> None:
        """Say that the search is under way, which lets it be cancelled."""
        self._progress.report("Searching for a start")

    def draw(self, count: int, random: np.random.Generator, near: Floats | None = None) -> Floats:
        """Return random θ that suit the data. The linear parameters are still to be solved for.

        With residuals as `near`, each draw suits a stretch of rows, likely where they are large.
        """
        parameters = self._parameters
        given = parameters.start[parameters.is_coefficient]
        if near is None:
            rows = random.integers(self.equation.length, size=(count, ROWS))
        else:
            rows = rows_near(self.equation, near, count, random)
        draws = Draws(self.equation, self._frame.y, given, self.linear, rows, random)
        return within_bounds(parameters.with_coefficients(draws.theta), parameters, random)

    def linear_parts(self, equation: EquationPredictor, theta: Floats) -> tuple[Floats, Floats]:
        """Split the equation at any rows into a column for each linear parameter, and the rest."""
        coefficients = self.objective.model.coefficients_in(theta).copy()
        coefficients[..., self.linear] = 0
        return equation.results(self._linear_columns, coefficients), equation.values(coefficients)

    def _normal_equations_of_chunk(self, points: Floats) -> NormalEquations:
        theta, values = self._evaluate_chunk(points)
        evaluation = self.objective.terms.evaluate(theta)
        curvature = evaluation.curvature(self._unknown_directions)
        gradient = evaluation.gradient(self._unknown_directions)

        # The linear parameters follow every move, which takes their part off both (Kaufman, 1975).
        count = len(self.linear)
        mixed = curvature[:, count:, :count]
        following = solve_for_each(curvature[:, :count, :count], mixed)
        curvature = curvature[:, count:, count:] - following @ mixed.swapaxes(1, 2)
        gradient = gradient[:, count:] - np.einsum("mnl,ml->mn", following, gradient[:, :count])
        return NormalEquations(theta, values, curvature, gradient)

    @quietly
    def _evaluate_chunk(self, theta: Floats) -> tuple[Floats, Floats]:
        self.report()
        theta = self._parameters.clip(theta)
        if self.linear:
            weights = self._frame.weights
            columns, rest = self.linear_parts(self.equation, theta)
            theta[:, self.linear] = best_coefficients(
                root_weighted(columns, weights), root_weighted(self._frame.y - rest, weights)
            )
            theta = self._parameters.clip(theta)
        values = self.objective.terms.values(theta)
        return theta, np.where(np.isfinite(theta).all(axis=1), values, np.inf)


def ranked(values: Floats, same: float = 1e-9) -> Indices:
    """Return the places of the finite values, the least first, and only one of those that meet."""
    order = np.argsort(values)[: np.count_nonzero(np.isfinite(values))]
    is_new = np.diff(values[order], prepend=-np.inf) > same * np.abs(values[order])
    return order[is_new]
