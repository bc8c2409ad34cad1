"""Finds the basins of an equation's sum of squares, with no starting values.

Thousands of random sets of the nonlinear parameters are drawn, and the linear ones are solved for
exactly (variable projection). The best are refined together, ever fewer for ever longer.
Where there are several nonlinear parameters, the leaders are then crossed with fresh draws, which
moves one misplaced peak while the others stay.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.products import root_weighted
from regstudio.compute.stacks import best_coefficients
from regstudio.expressions.program import Program
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.draws import Draws
from regstudio.models.predictors.equation import EquationPredictor
from regstudio.optimizers.batched import NormalEquations, minimize_stack

MAX_DRAWS = 5000
STAGES = ((1, 5), (1 / 3, 8), (1 / 12, 25))
"""For each stage, the share of the candidates that goes on, and the steps that it then takes."""
MAX_CROSSINGS = 4
FIRST_DAMPING = 1e-2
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
        self.directions = np.eye(len(parameters))[:, self.linear + self.nonlinear]
        self.damped = np.repeat([False, True], [len(self.linear), len(self.nonlinear)])
        self._linear_columns = Program([compiled.first_derivatives[n] for n in self.linear])

    def leaders(self, guesses: Floats, random: np.random.Generator) -> Floats:
        """Return the best θ that are found, the best first. Each of `guesses` gets to the end."""
        draw_count = min(MAX_DRAWS, 400 * len(self.nonlinear) ** 2) or 1
        entrants = min(200, 40 * len(self.nonlinear)) or 1
        theta, values = self._race(self.draw(draw_count, random), entrants, guesses)
        if len(self.nonlinear) <= 2 or not len(theta):
            return theta

        for _ in range(MAX_CROSSINGS):
            fresh = self.draw(draw_count // 4, random)
            inherited = random.random(fresh.shape) < random.uniform(0.4, 0.9, (len(fresh), 1))
            parents = theta[random.integers(min(len(theta), 4), size=len(fresh))]
            children = np.where(inherited, parents, fresh)
            best = values[0]
            theta, values = self._race(children, entrants // 2, theta[:4], random)
            if values[0] > best - 1e-4 * abs(best):
                break
        return theta

    def scattered(self, count: int, random: np.random.Generator) -> Floats:
        """Return plausible θ from all over: a random few of the better half of many."""
        theta, values = self.evaluate(self.draw(10 * count, random))
        return np.asarray(theta[random.permutation(_ranked(values)[: 5 * count])[:count]])

    def evaluate(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return each θ with its linear parameters solved for, and the objective there."""
        chunks = np.array_split(theta, 1 + len(theta) * len(self._frame) // CHUNK_VALUES)
        solved, values = zip(*map(self._evaluate_chunk, chunks), strict=True)
        return np.concatenate(solved), np.concatenate(values)

    def normal_equations(self, points: Floats, members: Indices) -> NormalEquations:
        """Evaluate each θ with its linear parameters solved for. All members have the same rows."""
        theta, values = self.evaluate(points)
        evaluation = self.objective.terms.evaluate(theta)
        curvature = evaluation.curvature(self.directions)
        return NormalEquations(theta, values, curvature, evaluation.gradient(self.directions))

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Return random θ that suit the data. The linear parameters are still to be solved for."""
        parameters = self._parameters
        given = parameters.start[parameters.is_coefficient]
        draws = Draws(self.equation, self._frame.y, given, self.linear, count, random)
        theta = parameters.with_coefficients(draws.theta)

        # What falls outside a bound is folded back in. If that is not enough, it is drawn evenly.
        lower = parameters.lower
        upper = parameters.upper
        with np.errstate(all="ignore"):
            theta = np.where(theta < lower, 2 * lower - theta, theta)
            theta = np.where(theta > upper, 2 * upper - theta, theta)
            even = lower + (upper - lower) * random.random(theta.shape)
        return np.where(np.isfinite(even) & (theta != parameters.clip(theta)), even, theta)

    def linear_parts(self, equation: EquationPredictor, theta: Floats) -> tuple[Floats, Floats]:
        """Split the equation at any rows into a column for each linear parameter, and the rest."""
        coefficients = self.objective.model.coefficients_in(theta).copy()
        coefficients[..., self.linear] = 0
        return equation.results(self._linear_columns, coefficients), equation.values(coefficients)

    def _race(
        self,
        theta: Floats,
        entrants: int,
        seeded: Floats,
        random: np.random.Generator | None = None,
    ) -> tuple[Floats, Floats]:
        """Refine the best of θ in stages, beside the `seeded` ones, which never drop out.

        With `random`, the entrants are drawn from the better half. Crossings that barely differ
        from their parents would otherwise take every place.
        """
        theta, values = self.evaluate(theta)
        order = _ranked(values)
        if random is not None:
            order = random.permutation(order[: max(entrants, len(order) // 2)])
        theta = theta[order[:entrants]]
        for share, steps in STAGES:
            starts = np.vstack([seeded, theta[: max(3, int(entrants * share))]])
            theta, values = minimize_stack(
                self, starts, steps if self.nonlinear else 0, FIRST_DAMPING
            )
            seeded = theta[: len(seeded)]
            order = _ranked(values)
            theta = theta[order]
            values = values[order]
        return theta, values

    def _evaluate_chunk(self, theta: Floats) -> tuple[Floats, Floats]:
        self._progress.report("Searching for a start")
        theta = self._parameters.clip(theta)
        if self.linear:
            weights = self._frame.weights
            with np.errstate(all="ignore"):
                columns, rest = self.linear_parts(self.equation, theta)
                theta[:, self.linear] = best_coefficients(
                    root_weighted(columns, weights), root_weighted(self._frame.y - rest, weights)
                )
            theta = self._parameters.clip(theta)
        values = self.objective.terms.values(theta)
        return theta, np.where(np.isfinite(theta).all(axis=1), values, np.inf)


def _ranked(values: Floats) -> Indices:
    """Return the places of the finite values, the least first, and only one of those that meet."""
    order = np.argsort(values)[: np.count_nonzero(np.isfinite(values))]
    is_new = np.diff(values[order], prepend=-np.inf) > 1e-9 * np.abs(values[order])
    return order[is_new]
