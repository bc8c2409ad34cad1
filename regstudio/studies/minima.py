"""Descents from many starts, and the distinct minima that they reach."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame
from regstudio.fitting.fit import Fit
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.resolve.model import model_of
from regstudio.fitting.solving.prepare import prepare
from regstudio.fitting.solving.run import Run
from regstudio.fitting.starts.search import Search
from regstudio.fitting.starts.thinning import SEARCH_ROWS, thinned
from regstudio.studies.lockstep import in_lockstep

DESCENT_STEPS = 120
"""After this many steps the automatic method finishes a descent, to tell where it was heading."""
FINISHING_STEPS = 100
SAME_FIT = 1e-4
"""Two fits are one if they differ nowhere by more than this share of their range."""


class Descent(NamedTuple):
    """The θ that a descent passed through, and the fit that it ended in."""

    path: Floats
    end: Fit


@dataclass(frozen=True, eq=False)
class Minima:
    """Descents, sorted by the minimum that each reached."""

    basins: tuple[tuple[Descent, ...], ...] = ()
    """The descents that reach each minimum, the lowest first."""
    lost: tuple[Descent, ...] = ()
    """The descents that reach none."""
    unsorted: tuple[Fit, ...] = ()
    """The descents whose minimum is not known yet, as far as they have got."""

    @property
    def paths(self) -> list[Floats]:
        """The θ that each descent has passed through."""
        descents = [one for basin in (*self.basins, self.lost) for one in basin]
        return [*(one.path for one in descents), *(fit.path for fit in self.unsorted)]

    def including(self, new: Descent) -> "Minima":
        """Return the minima with one more descent."""
        if not new.end.converged:
            return replace(self, lost=(*self.lost, new))
        home = next((basin for basin in self.basins if _is_same(basin[0].end, new.end)), ())
        basins = [*(basin for basin in self.basins if basin is not home), (*home, new)]
        basins.sort(key=lambda basin: basin[0].end.trace.losses[-1])
        return replace(self, basins=tuple(basins))


def find_minima(fit: Fit, method: str, count: int, progress: Progress) -> Iterator[Minima]:
    """Descend from `count` starts together, and then sort the descents one by one.

    This yields all that is known, again and again as that grows.
    """
    runs = []
    for number, theta in enumerate(_starts(fit, count, progress)):
        progress.report("Choosing starts", number / count)
        spec = fit.spec.run_by(method, start=fit.start_at(theta), max_steps=DESCENT_STEPS)
        with suppress(InputError):  # the model is undefined at that start
            runs.append(Run(prepare(model_of(fit.frame, spec), progress.nested()), spec))
    if not runs:
        raise InputError("The model is undefined at every start that was tried.")
    for _ in in_lockstep(runs, progress):
        yield Minima(unsorted=tuple(map(Fit.of, runs)))

    minima = Minima(unsorted=tuple(map(Fit.of, runs)))
    for number, first in enumerate(minima.unsorted):
        descent = Descent(first.path, first)
        with suppress(InputError):  # it has run off to where the model is undefined
            descent = _finished(first, progress)
        minima = replace(minima.including(descent), unsorted=minima.unsorted[1:])
        progress.report("Finishing the descents", number / len(runs))
        yield minima


def _finished(first: Fit, progress: Progress) -> Descent:
    """Take a descent on to its minimum by the automatic method, unless it is there."""
    if first.converged:
        return Descent(first.path, first)
    spec = first.spec.run_by(
        "auto", start=first.start_at(first.path[-1]), max_steps=FINISHING_STEPS
    )
    end = fit_frame(first.frame, spec, progress.nested())
    return Descent(np.vstack([first.path, end.path]) if end.converged else first.path, end)


def _is_same(one: Fit, other: Fit) -> bool:
    """Compare the fitted values and not θ, so that a flipped sign or two swapped peaks are one."""
    size = max(np.ptp(one.fitted), np.std(one.frame.y)) or np.abs(one.fitted).max()
    return bool(np.abs(one.fitted - other.fitted).max() <= SAME_FIT * size)


@np.errstate(all="ignore")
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
            starts[:, fit.parameters.is_coefficient] = np.vstack([found[: count // 5], even])[
                :count
            ]
    return starts


def _searched(fit: Fit, count: int, random: np.random.Generator, progress: Progress) -> Floats:
    """Return plausible coefficients of an equation, whatever start the fit itself had."""
    parameters = fit.parameters
    unstarted = parameters.starting_at(np.where(parameters.fixed, parameters.start, np.nan))
    squares = Objective(fit.model.as_least_squares(fit.frame.y, unstarted))
    search = Search(thinned(squares, SEARCH_ROWS, random), progress)
    return fit.model.coefficients_in(search.scattered(count, random))
