"""Where the run of an equation, or of constrained terms, begins, and the units that it walks in."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from regstudio.data.table import Floats
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.constraints import Constraints, constraints_on
from regstudio.fitting.misfit import visible_reach
from regstudio.fitting.nonlinear.guesses import library_guesses
from regstudio.fitting.nonlinear.misfit import CurveMisfit, settled
from regstudio.fitting.nonlinear.natural import Naturalness
from regstudio.fitting.nonlinear.search import Search
from regstudio.fitting.problem import Problem
from regstudio.fitting.sample import Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.mean import EquationRows, Mean, TermRows

SEARCH_ROWS, FINAL_ROWS = 300, 4000
FINALISTS = 4


def curve_misfit(sample: Sample, spec: FitSpec, progress: Progress) -> CurveMisfit:
    constraints = constraints_on(sample.parameters, spec)
    if not isinstance(mean := sample.right_side, EquationRows):
        return _term_misfit(sample, spec, constraints)
    theta, notes = constraints.start, tuple[Note, ...]()
    with np.errstate(all="ignore"):
        if np.isnan(theta).any():
            theta, notes = _found(sample, spec, constraints, progress)
        _check_defined(sample, mean, theta)
        sizes = np.sqrt(np.average(mean.jacobian(theta) ** 2, axis=0, weights=sample.weights))
    # Powers of two give the curvatures within a factor of 2, and cost the parameters no digit.
    scales = np.where((sizes > 1e-140) & (sizes < 1e140), sizes, 1) * np.sqrt(0.5)
    unscale = np.diag(np.ldexp(1.0, -np.frexp(scales)[1])) if spec.standardize else None
    return CurveMisfit(sample, mean, replace(constraints, start=theta), unscale, notes)


def _term_misfit(sample: Sample, spec: FitSpec, constraints: Constraints) -> CurveMisfit:
    """The start and the standardizing of free terms, as far as the constraints allow."""
    mean, weights = TermRows.of(sample.matrix), sample.weights
    middle = np.average(mean.x, axis=0, weights=weights)
    spread = np.sqrt(np.average((mean.x - middle) ** 2, axis=0, weights=weights))
    unscale = np.diag(
        1 / np.where(spread > 1e-12 * np.abs(middle), spread, np.abs(middle) + (middle == 0))
    )
    theta = constraints.clip(np.nan_to_num(constraints.start))
    if sample.formula.intercept:
        if np.isnan(constraints.start[0]):
            level = np.average(sample.y, weights=weights) - np.sqrt(sample.total / weights.sum())
            theta[0] = level - middle[1:] @ theta[1:]
        if np.isinf([constraints.lower[0], constraints.upper[0]]).all():
            unscale[0, 1:] = -middle[1:] * np.diag(unscale)[1:]
    start = replace(constraints, start=constraints.clip(theta))
    return CurveMisfit(sample, mean, start, unscale if spec.standardize else None)


def _found(
    sample: Sample, spec: FitSpec, constraints: Constraints, progress: Progress
) -> tuple[Floats, tuple[Note, ...]]:
    """What the user gave is held while the rest is searched for."""
    random = np.random.default_rng(spec.seed)
    given = ~np.isnan(constraints.start)
    held = constraints.fixing(given, constraints.start)
    sample, mean = _thinned(sample, FINAL_ROWS, random)
    few, few_mean = _thinned(sample, SEARCH_ROWS, random)
    leaders = Search(few_mean, few.y, few.weights, held, progress).leaders(
        library_guesses(sample, mean, held, progress), random
    )
    search = Search(mean, sample.y, sample.weights, held, progress)
    leaders, rss = search.completed(leaders)
    if not np.isfinite(rss).any():
        return constraints.clip(np.nan_to_num(constraints.start, nan=1.0)), ()
    finalists = []
    for theta in leaders[np.argsort(rss)][: min(FINALISTS, int(np.isfinite(rss).sum()))]:
        progress.report("Searching for a start")
        finalists.append(settled(sample, mean, replace(held, start=theta), 1e-5, 100))
    best, rivals = _winner(
        sample, mean, held, Naturalness(sample.equation, mean, search), finalists
    )
    if given[~constraints.fixed].any():
        return best, ()
    start = _set_back(sample, mean, replace(constraints, start=best)) if spec.is_watched else best
    return start, tuple(_rival_notes(mean, best, rivals))


def _thinned(
    sample: Sample, count: int, random: np.random.Generator
) -> tuple[Sample, EquationRows]:
    """Random rows, since evenly spaced ones would alias a wave, and each input's extremes, where
    the model is likeliest to be undefined."""
    mean = sample.right_side
    assert isinstance(mean, EquationRows)
    if len(sample) > count:
        ends = [pick(x) for x in (*mean.inputs, sample.y) for pick in (np.argmin, np.argmax)]
        places = np.union1d(random.choice(len(sample), count, replace=False), ends)
        mean = mean.take(places)
        sample = replace(
            sample,
            rows=sample.rows[places],
            y=sample.y[places],
            weights=sample.weights[places],
            right_side=mean,
        )
    return sample, mean


def _winner(
    sample: Sample, mean: Mean, held: Constraints, naturalness: Naturalness, finalists: list[Floats]
) -> tuple[Floats, list[Floats]]:
    """The most natural of the best, and the other minima that an F test would not reject."""
    problem = Problem(CurveMisfit(sample, mean, replace(held, start=finalists[0])))
    losses = np.array([problem.rss(theta) for theta in finalists])
    least, df = losses.min(), max(len(sample) - int(np.sum(~held.fixed)), 1)
    tolerance = 1e-8 * least + 1e-18 * sample.total
    pairs = list(zip(finalists, losses, strict=True))
    equals = [naturalness.improved(t, tolerance) for t, rss in pairs if rss <= least + tolerance]
    ceiling = least * (1 + special.fdtri(1, df, 0.95) / df)
    rivals = [
        naturalness.improved(theta, tolerance)
        for theta, rss in pairs
        if least + 100 * tolerance < rss < ceiling
        and problem.distance(theta) < 1e-4
        and len(problem.misfit.tangent(theta).kept) == np.sum(~held.fixed)
    ]
    return min(equals, key=naturalness.rank), rivals


def _rival_notes(mean: Mean, best: Floats, rivals: list[Floats]) -> Iterator[Note]:
    for theta in rivals[:1]:
        differing = np.flatnonzero(~np.isclose(theta, best, rtol=1e-3, atol=0))
        values = [f"{mean.names[index]} = {short(theta[index], 4)}" for index in differing]
        start = dict(zip(mean.names, map(float, theta), strict=True))
        yield Note(
            "other-minimum",
            f"Another minimum fits about equally well, at {listed(values)}. The data do not tell "
            "the two apart, and the intervals describe only this one.",
            Remedy("Go to the other minimum", {"start": start}),
        )


def _set_back(sample: Sample, mean: Mean, best: Constraints) -> Floats:
    """A point visibly away from the minimum, from which it is downhill all the way back."""
    theta, misfit = best.start, CurveMisfit(sample, mean, best)
    reach = visible_reach(misfit.tangent(theta), theta)
    move = np.where(theta > 0, -reach, reach)
    tolerance = 1e-6 * misfit.rss(theta) + 1e-12 * sample.total
    for share in 0.6 ** np.arange(12):
        start = best.clip(theta + share * move)
        climb = np.diff([misfit.rss_of(point) for point in np.linspace(theta, start, 12)])
        if (climb > 0).all():
            returned = settled(sample, mean, replace(best, start=start), 1e-4, 100)
            if misfit.rss_of(returned) <= misfit.rss(theta) + tolerance:
                return start
    return theta


def _check_defined(sample: Sample, mean: Mean, theta: Floats) -> None:
    if (bad := np.flatnonzero(~np.isfinite(mean.values(theta)))).size:
        values = [
            f"{name} = {short(value, 4)}" for name, value in zip(mean.names, theta, strict=True)
        ]
        raise InputError(
            f"The equation is undefined or infinite in {named_rows(sample.rows[bad], bad.size)} at "
            f"the start, {listed(values)}. Give another start, or correct or exclude those rows."
        )
