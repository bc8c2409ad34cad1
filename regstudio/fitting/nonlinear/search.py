"""Finds the basins of an equation's RSS with no starting values.

Thousands of random sets of the nonlinear parameters are drawn, and the linear ones solved exactly
for each. The best are refined together, ever fewer for ever longer. Where there are several
nonlinear parameters, the leaders are then crossed with fresh draws, which moves one misplaced
peak while the others stay.
"""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.expressions.program import Program
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.nonlinear.draws import Draws
from regstudio.models.mean import EquationRows

MOST_DRAWS = 5000
STAGES = ((1, 5), (1 / 3, 8), (1 / 12, 25))
"""The share of the field that goes on, and the steps that it then takes."""
MOST_CROSSINGS = 4
CHUNK_VALUES = 100_000
RIDGE = 1e-13


class Search:
    def __init__(
        self,
        mean: EquationRows,
        y: Floats,
        weights: Floats,
        constraints: Constraints,
        progress: Progress,
    ) -> None:
        self._mean, self._y, self._root_weights = mean, y, np.sqrt(weights)
        self._constraints, self._progress = constraints, progress
        unknown = np.flatnonzero(np.isnan(constraints.start)).tolist()
        self.linear = mean.compiled.linear_among(unknown)
        self.nonlinear = [index for index in unknown if index not in self.linear]
        slopes = mean.compiled.slopes
        self._linear_slopes = Program([slopes[index] for index in self.linear])
        self._slopes = Program([slopes[index] for index in self.linear + self.nonlinear])

    def leaders(self, guesses: Floats, random: np.random.Generator) -> Floats:
        """The best parameter sets found, the best first. Each of `guesses` gets to the end."""
        count = min(MOST_DRAWS, 400 * len(self.nonlinear) ** 2) or 1
        field = min(200, 40 * len(self.nonlinear)) or 1
        theta, rss = self._race(self._draw(count, random), field, guesses)
        for _ in range(MOST_CROSSINGS * (len(self.nonlinear) > 2 and len(rss) > 0)):
            fresh = self._draw(count // 4, random)
            kept = random.random(fresh.shape) < random.uniform(0.4, 0.9, (len(fresh), 1))
            parents = theta[random.integers(min(len(theta), 4), size=len(fresh))]
            best = rss[0]
            theta, rss = self._race(np.where(kept, parents, fresh), field // 2, theta[:4], random)
            if rss[0] > best * (1 - 1e-4):
                break
        return theta

    def scattered(self, count: int, random: np.random.Generator) -> Floats:
        """Plausible sets from all over: a random few of the better half of many."""
        theta, rss = self.completed(self._draw(10 * count, random))
        return np.asarray(theta[random.permutation(_ranked(rss)[: 5 * count])[:count]])

    def completed(self, theta: Floats) -> tuple[Floats, Floats]:
        """With the linear parameters solved for, and the RSS, which is infinite if undefined."""
        chunks = np.array_split(theta, 1 + len(theta) * len(self._y) // CHUNK_VALUES)
        solved, rss = zip(*map(self._completed, chunks), strict=True)
        return np.concatenate(solved), np.concatenate(rss)

    def _draw(self, count: int, random: np.random.Generator) -> Floats:
        limits = self._constraints
        theta = Draws(self._mean, self._y, limits.start, self.linear, count, random).theta
        with np.errstate(all="ignore"):  # what falls outside a bound is folded back in
            theta = np.where(theta < limits.lower, 2 * limits.lower - theta, theta)
            theta = np.where(theta > limits.upper, 2 * limits.upper - theta, theta)
            even = limits.lower + (limits.upper - limits.lower) * random.random(theta.shape)
        return np.where(np.isfinite(even) & (theta != limits.clip(theta)), even, theta)

    def _race(
        self, theta: Floats, field: int, seeded: Floats, random: np.random.Generator | None = None
    ) -> tuple[Floats, Floats]:
        """With `random`, the field is drawn from the better half, since crossings that barely
        differ from their parents would otherwise fill it."""
        theta, rss = self.completed(theta)
        order = _ranked(rss)
        if random is not None:
            order = random.permutation(order[: max(field, len(order) // 2)])
        theta = theta[order[:field]]
        for share, steps in STAGES:
            entrants = theta[: max(3, int(field * share))]
            theta, rss = self._refined(*self.completed(np.vstack([seeded, entrants])), steps)
            seeded, order = theta[: len(seeded)], _ranked(rss)
            theta, rss = theta[order], rss[order]
        return theta, rss

    def _completed(self, theta: Floats) -> tuple[Floats, Floats]:
        self._progress.report("Searching for a start")
        theta = self._constraints.clip(theta)
        with np.errstate(all="ignore"):
            if self.linear:
                theta[:, self.linear] = 0
                basis = self._mean.columns(self._linear_slopes, theta) * self._root_weights[:, None]
                theta[:, self.linear] = _solve(basis, self._residuals(theta), np.array(RIDGE))
                theta = self._constraints.clip(theta)
            rss = (self._residuals(theta) ** 2).sum(axis=1)
        return theta, np.where(np.isfinite(rss) & np.isfinite(theta).all(axis=1), rss, np.inf)

    def _refined(self, theta: Floats, rss: Floats, steps: int) -> tuple[Floats, Floats]:
        """Levenberg-Marquardt on all at once, with the linear parameters undamped."""
        damping = np.full((len(theta), 1), 1e-2)
        damped = np.repeat([0, 1], [len(self.linear), len(self.nonlinear)])
        active = np.flatnonzero(np.isfinite(rss))
        for _ in range(steps * bool(self.nonlinear)):
            if not active.size:
                break
            with np.errstate(all="ignore"):
                trial = theta[active]
                jacobian = self._mean.columns(self._slopes, trial) * self._root_weights[:, None]
                move = _solve(jacobian, self._residuals(trial), RIDGE + damping[active] * damped)
                trial[:, self.linear + self.nonlinear] += move
            trial, trial_rss = self.completed(trial)
            gain = 1 - trial_rss / np.maximum(rss[active], 1e-300)
            better = gain > 0
            theta[active[better]], rss[active[better]] = trial[better], trial_rss[better]
            damping[active] *= np.where(better, 0.15, 8)[:, None]
            is_held_back = (damping[active, 0] > 1e-3) & (np.abs(gain) * damping[active, 0] > 1e-15)
            active = active[(np.abs(gain) > 1e-7) | is_held_back]
        return theta, rss

    def _residuals(self, theta: Floats) -> Floats:
        return np.asarray((self._y - self._mean.values(theta)) * self._root_weights)


def _ranked(rss: Floats) -> Indices:
    """The defined ones, the best first, and only one of those that have met."""
    order = np.argsort(rss)[: np.count_nonzero(np.isfinite(rss))]
    is_new = np.diff(rss[order], prepend=-np.inf) > 1e-9 * rss[order]
    return order[is_new]


def _solve(matrices: Floats, vectors: Floats, ridge: Floats) -> Floats:
    """Least squares for each of a stack, by the normal equations of its unit columns."""
    across = np.swapaxes(matrices, 1, 2)
    gram, right = across @ matrices, (across @ vectors[..., None])[..., 0]
    sizes = np.sqrt(np.einsum("kii->ki", gram))
    sizes = np.where((sizes > 1e-150) & np.isfinite(sizes), sizes, np.inf)
    gram = np.nan_to_num(gram / sizes[:, :, None] / sizes[:, None, :], posinf=0, neginf=0)
    np.einsum("kii->ki", gram)[:] = 1 + ridge
    return np.asarray(np.linalg.solve(gram, (right / sizes)[..., None])[..., 0] / sizes)
