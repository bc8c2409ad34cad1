"""Descents from many starts, and the distinct minima that they reach."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import constraints_on
from regstudio.fitting.fit import Fit, fit_sample, positive_among
from regstudio.fitting.misfit import visible_reach
from regstudio.fitting.nonlinear.search import Search
from regstudio.fitting.nonlinear.starts import SEARCH_ROWS, thinned
from regstudio.models.links import IDENTITY
from regstudio.models.mean import EquationRows

DESCENT_STEPS = 120
"""After these, the automatic method finishes a descent, so as to tell where it was heading."""
FINISHING_STEPS = 100
SAME_FIT = 1e-4


class Descent(NamedTuple):
    path: Floats
    end: Fit


@dataclass(frozen=True, eq=False)
class Census:
    basins: tuple[tuple[Descent, ...], ...] = ()
    """The descents that reach each minimum, the lowest first."""
    lost: tuple[Descent, ...] = ()

    def including(self, new: Descent) -> "Census":
        if not new.end.converged:
            return replace(self, lost=(*self.lost, new))
        home = next((basin for basin in self.basins if _is_same(basin[0].end, new.end)), ())
        basins = [*(basin for basin in self.basins if basin is not home), (*home, new)]
        basins.sort(key=lambda basin: basin[0].end.trace.losses[-1])
        return replace(self, basins=tuple(basins))


def censuses(fit: Fit, method: str, count: int, progress: Progress) -> Iterator[Census]:
    """The census so far, after each descent."""
    census = Census()
    for number, theta in enumerate(_starts(fit, count, progress)):
        with suppress(InputError):  # the model is undefined at that start
            census = census.including(_descent(fit, method, theta, progress))
        progress.report("Descending", number / count)
        yield census


def _descent(fit: Fit, method: str, theta: Floats, progress: Progress) -> Descent:
    spec = fit.spec.run_by(method, start=fit.start_at(theta), max_steps=DESCENT_STEPS)
    first = fit_sample(fit.sample, spec, progress.nested())
    if first.converged:
        return Descent(first.path, first)
    spec = spec.run_by("auto", start=fit.start_at(first.path[-1]), max_steps=FINISHING_STEPS)
    end = fit_sample(fit.sample, spec, progress.nested())
    return Descent(np.vstack([first.path, end.path]) if end.converged else first.path, end)


def _is_same(one: Fit, other: Fit) -> bool:
    """By the fit and not the parameters, so that a flipped sign or two swapped peaks are one."""
    first, second = one.fitted_at(one.point), other.fitted_at(other.point)
    size = max(np.ptp(first), np.std(one.sample.y)) or np.abs(first).max()
    return bool(np.abs(first - second).max() <= SAME_FIT * size)


@np.errstate(all="ignore")
def _starts(fit: Fit, count: int, progress: Progress) -> Floats:
    """An equation's come from the search for a start. Others are scattered about the fit."""
    random, sample = np.random.default_rng(fit.spec.seed), fit.sample
    best, own = fit.best_theta, len(fit.tangent.sizes)
    noise = random.normal(size=(count, len(best)))
    reach = np.pad(visible_reach(fit.tangent, best[:own]), (0, len(best) - own))
    starts = np.where(positive_among(fit.problem), best * np.exp(noise / 2), best + noise * reach)
    few = sample.take(thinned(sample, SEARCH_ROWS, random))
    is_plain = sample.link is IDENTITY and not fit.spec.is_density
    if (mixture := sample.distribution) and mixture.parts:
        means = np.isin(mixture.parameters, mixture.signed)
        starts[:, means] = np.sort(random.choice(sample.y, (count, means.sum())))
        starts[:, 2 * means.sum() :] = 1 / means.sum()
    elif isinstance(few.right_side, EquationRows) and is_plain:
        given = constraints_on(sample.parameters, replace(fit.spec, start={}))
        found = Search(few.right_side, few.y, few.weights, given, progress).scattered(count, random)
        if len(found):  # a few as found, to cover the decades, and the rest evenly between them
            low, high = np.quantile(found, [0.03, 0.97], axis=0)
            even = random.uniform(low, high, (count, own))
            starts[:, :own] = np.vstack([found[: count // 5], even])[:count]
    return np.asarray(starts)
