"""Descents from many starts, and the distinct minima that they reach."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame
from regstudio.fitting.fit import Fit
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.objective.stack_minimum import polish
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.model import model_of
from regstudio.fitting.solving.prepare import prepare
from regstudio.fitting.starts.search import Search
from regstudio.fitting.starts.thinning import SEARCH_ROWS, thinned
from regstudio.optimizers.batched import minimize_stack
from regstudio.optimizers.registry import OPTIMIZERS
from regstudio.studies.descents import descents, stack_of_copies
from regstudio.studies.trough import Trough, is_trough

DESCENT_STEPS = 120
"""After this many steps the automatic method finishes a descent, to tell where it was heading."""
FINISHING_STEPS = 100
FIRST_DAMPING = 1.0
"""Finishing starts with short steps, so that a descent does not leap into another basin."""
TOLERANCE = 1e-8
"""How near its minimum a stack brings each descent, in standard errors."""
LEADING_ENDS = 5
"""How many of the ends on a flat floor are listed first, and numbered in the picture."""
SAME_FIT = 1e-4
"""Two fits are one if they differ nowhere by more than this share of their range."""


class Descent(NamedTuple):
    """The θ that a descent passed through, and the fit at the minimum that it reached."""

    path: Floats
    end: Fit

    @property
    def loss(self) -> float:
        """The loss where the path itself ends, which on a flat floor is not where `end` does."""
        theta = self.path[-1]
        return float(self.end.loss.given(self.end.objective.terms.values(theta), theta))


@dataclass(frozen=True, eq=False)
class Minima:
    """Descents, sorted by the minimum that each reached."""

    basins: tuple[tuple[Descent, ...], ...] = ()
    """The descents that reach each minimum, the lowest first."""
    lost: tuple[Floats, ...] = ()
    """The paths of the descents that reach none."""
    unsorted: tuple[Floats, ...] = ()
    """The paths of the descents whose minimum is not known yet, as far as they have got."""

    @property
    def paths(self) -> list[Floats]:
        """The θ that each descent has passed through."""
        return [*(one.path for basin in self.basins for one in basin), *self.lost, *self.unsorted]

    @property
    def is_flat(self) -> bool:
        """Whether the lowest minimum is a floor, on which each descent ends at its own place."""
        if not self.basins:
            return False
        end = self.basins[0][0].end
        return is_trough(end) or end.linearization.rank > len(end.linearization.estimable)

    @property
    def ends(self) -> list[tuple[Descent, int]]:
        """A descent to each place where some end, with how many do. The lowest come first."""
        ends = [(basin[0], len(basin)) for basin in self.basins]
        if self.is_flat:
            ends[:1] = [(descent, 1) for descent in _spread_first(self.basins[0])]
        return ends

    def fit_with(self, fitted: Floats) -> Fit | None:
        """Return the fit at the known minimum that has these fitted values, if there is one."""
        ends = (basin[0].end for basin in self.basins)
        return next((end for end in ends if _is_same(end, fitted)), None)

    def including(self, new: Descent) -> "Minima":
        """Return the minima with one more descent."""
        known = self.fit_with(new.end.fitted)
        home = next((basin for basin in self.basins if basin[0].end is known), ())
        basins = [*(basin for basin in self.basins if basin is not home), (*home, new)]
        basins.sort(key=lambda basin: basin[0].end.trace.losses[-1])
        return replace(self, basins=tuple(basins))


def _spread_first(floor: Sequence[Descent]) -> list[Descent]:
    """Order descents along the floor that they end on, with a few from all along it first."""
    theta = np.array([descent.path[-1] for descent in floor])
    relative_ranges = np.ptp(theta, axis=0) / np.maximum(np.abs(theta).max(axis=0), 1e-300)
    order = np.argsort(theta[:, np.argmax(relative_ranges)])
    ranks = (np.linspace(0.1, 0.9, LEADING_ENDS) * len(order)).astype(np.intp)
    return [floor[index] for index in dict.fromkeys([*order[ranks], *order])]


def descent_spec(fit: Fit, method: str) -> FitSpec:
    """Return the request that each descent runs under. It keeps the fit's own learning rate."""
    rate = fit.spec.learning_rate if OPTIMIZERS[method].takes_rate else None
    start = fit.start_at(fit.path[0])
    return fit.spec.run_by(method, start=start, learning_rate=rate, max_steps=DESCENT_STEPS)


def find_minima(fit: Fit, method: str, count: int, progress: Progress) -> Iterator[Minima]:
    """Descend from `count` starts together, and then sort the descents one by one.

    This yields all that is known, again and again as that grows.
    """
    progress.report("Choosing starts")
    spec = descent_spec(fit, method)
    loss = prepare(model_of(fit.frame, spec), progress)
    trough = Trough(fit, loss) if is_trough(fit) else None
    if trough:
        starts = trough.starts(count, np.random.default_rng(spec.seed))
        walk = descents(trough.loss, trough.descending(spec), starts, progress)
    else:
        walk = descents(loss, spec, _starts(fit, count, progress), progress)
    ended = None
    for ended in walk:
        yield Minima(unsorted=tuple(ended.paths))
    if ended is None:
        raise InputError("The model is undefined at every start that was tried.")

    minima = Minima(unsorted=tuple(ended.paths))
    lasts = np.array([path[-1] for path in ended.paths])
    plain_minima = _plain_minima(loss, trough.held_at_zero(lasts) if trough else lasts)
    for path, has_diverged, theta in zip(ended.paths, ended.diverged, plain_minima, strict=True):
        progress.report("Finishing the descents", 1 - len(minima.unsorted) / len(ended.paths))
        if has_diverged:
            descent = None
        elif trough:
            descent = _finished(fit, trough.held_at_zero(path), theta, minima, progress)
            if descent:
                floor = trough.nearest_on_the_floor(path[-1], descent.path[-1])
                descent = Descent(np.vstack([path, floor]), descent.end)
        else:
            descent = _finished(fit, path, theta, minima, progress)
        if descent:
            minima = minima.including(descent)
        else:
            minima = replace(minima, lost=(*minima.lost, path))
        minima = replace(minima, unsorted=minima.unsorted[1:])
        yield minima


@quietly
def _plain_minima(loss: Loss, starts: Floats) -> list[Floats | None]:
    """Minimize from all the starts at once. Return θ for those that reach a plain minimum."""
    stack = stack_of_copies(loss, len(starts))
    if stack is None:
        return [None] * len(starts)
    points = stack.coordinates.points_of(np.nan_to_num(starts))
    points, _ = minimize_stack(stack, points, FINISHING_STEPS, FIRST_DAMPING)
    minimum = polish(stack, stack.coordinates.theta_at(points), TOLERANCE)
    pairs = zip(loss.with_best_sigma(minimum.theta, minimum.values), minimum.is_plain, strict=True)
    return [theta if is_plain else None for theta, is_plain in pairs]


def _finished(
    fit: Fit, path: Floats, theta: Floats | None, known: Minima, progress: Progress
) -> Descent | None:
    """Take a descent on to its minimum, which is θ if the stack has found it.

    The automatic method verifies each minimum once, and finishes what the stack could not.
    """
    if theta is not None:
        path = np.vstack([path, theta])
        if end := known.fit_with(fit.model.fitted(theta)):
            return Descent(path, end)
    spec = fit.spec.run_by("auto", start=fit.start_at(path[-1]), max_steps=FINISHING_STEPS)
    with suppress(InputError):  # it has run off to where the model is undefined
        end = fit_frame(fit.frame, spec, progress.nested())
        if end.converged:
            return Descent(np.vstack([path, end.path[1:]]), end)
    return None


def _is_same(fit: Fit, fitted: Floats) -> bool:
    """Compare the fitted values and not θ, so that a flipped sign or two swapped peaks are one."""
    size = max(np.ptp(fit.fitted), np.std(fit.frame.y)) or np.abs(fit.fitted).max()
    return bool(np.abs(fit.fitted - fitted).max() <= SAME_FIT * size)


@quietly
def _starts(fit: Fit, count: int, progress: Progress) -> Floats:
    """Scatter starts about the fit. Those of an equation come from the search for a start."""
    random = np.random.default_rng(fit.spec.seed)
    best = fit.best_theta
    noise = random.normal(size=(count, len(best)))
    shifted = best + noise * fit.visible_reach
    starts = np.where(fit.parameters.positive, best * np.exp(noise / 2), shifted)

    distribution = fit.family.distribution
    if distribution and distribution.parts and not fit.frame.joint:
        # A mixture's components start at random values of the data, with even weights.
        means = np.isin(distribution.parameters, distribution.signed)
        starts[:, means] = np.sort(random.choice(fit.frame.y, (count, means.sum())))
        starts[:, 2 * means.sum() :] = 1 / means.sum()
    elif fit.frame.equation and fit.family.has_mean and fit.link.is_identity:
        found = _searched(fit, count, random, progress)
        if len(found):
            # A few stay as they were found, to cover the decades. The rest lie evenly between them.
            low, high = np.quantile(found, [0.03, 0.97], axis=0)
            even = random.uniform(low, high, (count, len(low)))
            mixed = np.vstack([found[: count // 5], even])
            starts[:, fit.parameters.is_coefficient] = mixed[:count]
    return starts


def _searched(fit: Fit, count: int, random: np.random.Generator, progress: Progress) -> Floats:
    """Return plausible coefficients of an equation, whatever start the fit itself had."""
    parameters = fit.parameters
    unstarted = parameters.starting_at(np.where(parameters.fixed, parameters.start, np.nan))
    squares = Objective(fit.model.as_least_squares(fit.frame.y, unstarted))
    search = Search(thinned(squares, SEARCH_ROWS, random), progress)
    return fit.model.coefficients_in(search.scattered(count, random))
