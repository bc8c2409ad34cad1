"""Where the run of an equation, or of constrained terms, begins, and the units that it walks in."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import found, summed
from regstudio.compute.products import totals
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.constraints import Constraints, constraints_on
from regstudio.fitting.misfit import visible_reach
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.guesses import library_guesses
from regstudio.fitting.nonlinear.misfit import CurveMisfit, Foresight
from regstudio.fitting.nonlinear.natural import Naturalness
from regstudio.fitting.nonlinear.search import Search
from regstudio.fitting.nonlinear.terms import flat_start, standardizing
from regstudio.fitting.sample import MANY_ROWS, Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.expansion import expansion_of, width_of
from regstudio.models.grouped import JointRows
from regstudio.models.mean import EquationRows, Mean, TermRows

SEARCH_ROWS, FINAL_ROWS = 300, 4000
FINALISTS = 4


def curve_misfit(sample: Sample, spec: FitSpec, progress: Progress) -> CurveMisfit:
    constraints = constraints_on(sample.parameters, spec)
    if isinstance(mean := sample.right_side, DesignMatrix):
        start = replace(constraints, start=flat_start(sample, constraints, sample.start_level))
        unscale = standardizing(sample, constraints) if spec.standardize else None
        return CurveMisfit(sample, TermRows(mean), Coordinates(start, unscale))
    theta, notes = constraints.start, tuple[Note, ...]()
    if np.isnan(theta).any():
        theta, rivals = searched(sample, constraints, spec.seed, progress)
        if is_ours(constraints):
            notes = tuple(rival_notes(mean.names, theta, rivals))
            best = CurveMisfit(sample, mean, Coordinates(replace(constraints, start=theta)))
            theta = set_back(best) if spec.is_watched else theta
    unscale = np.diag(evening(_sizes(sample, mean, theta, spec))) if spec.standardize else None
    coordinates = Coordinates(replace(constraints, start=theta), unscale)
    return checked(CurveMisfit(sample, mean, coordinates, Foresight(notes)))


def _sizes(sample: Sample, mean: Mean, theta: Floats, spec: FitSpec) -> Floats:
    """Of the Jacobian's columns. An optimizer that any units suit can do with some of the rows."""
    stride = len(sample) // MANY_ROWS + 1 if spec.optimizer.invariant else 1
    few, weights = mean.take(slice(None, None, stride)), sample.weights[::stride]

    def squares(rows: slice) -> Floats:
        return totals(expansion_of(few.take(rows), theta).slopes ** 2, weights[rows])

    return np.asarray(np.sqrt(summed(squares, len(weights), width_of(few)) / weights.sum()))


def is_ours(constraints: Constraints) -> bool:
    """Whether the user left the whole start to us."""
    return bool(np.isnan(constraints.start[~constraints.fixed]).all())


def evening(sizes: Floats) -> Floats:
    """Powers of two give the curvatures within a factor of 2, and cost the parameters no digit."""
    scales = np.where((sizes > 1e-140) & (sizes < 1e140), sizes, 1) * np.sqrt(0.5)
    return np.asarray(np.ldexp(1.0, -np.frexp(scales)[1]))


def searched(
    sample: Sample, constraints: Constraints, seed: int, progress: Progress
) -> tuple[Floats, list[Floats]]:
    """The least squares of an equation, and its rivals. What the user gave is held meanwhile."""
    random = np.random.default_rng(seed)
    held = constraints.fixing(~np.isnan(constraints.start), constraints.start)
    if isinstance(joint := sample.right_side, JointRows):
        return _best_guess(
            CurveMisfit(sample, joint, Coordinates(held)), joint.guesses, progress
        ), []
    sample = sample.take(thinned(sample, FINAL_ROWS, random))
    few = sample.take(thinned(sample, SEARCH_ROWS, random))
    mean, few_mean = sample.right_side, few.right_side
    assert isinstance(mean, EquationRows) and isinstance(few_mean, EquationRows)
    leaders = Search(few_mean, few.y, few.weights, held, progress).leaders(
        library_guesses(sample, mean, held, progress), random
    )
    search = Search(mean, sample.y, sample.weights, held, progress)
    leaders, rss = search.completed(leaders)
    if not np.isfinite(rss).any():
        return constraints.clip(np.nan_to_num(constraints.start, nan=1.0)), []
    misfit, finalists = CurveMisfit(sample, mean, Coordinates(replace(held, start=leaders[0]))), []
    for theta in leaders[np.argsort(rss)][: min(FINALISTS, int(np.isfinite(rss).sum()))]:
        progress.report("Searching for a start")
        finalists.append(misfit.starting_at(theta).settled(1e-5, 100))
    return _winner(misfit, Naturalness(sample.equation, mean, search), finalists)


def _best_guess(misfit: CurveMisfit, guesses: Floats, progress: Progress) -> Floats:
    ends = []
    for theta in misfit.constraints.clip(guesses):
        progress.report("Searching for a start")
        ends.append(misfit.starting_at(theta).settled(1e-5, 100))
    return min(ends, key=lambda theta: float(misfit.rss_of(theta)))


def thinned(sample: Sample, count: int, random: np.random.Generator) -> Indices:
    """Random rows, since evenly spaced ones would alias a wave, and each input's extremes, where
    the model is likeliest to be undefined."""
    if len(sample) <= count or isinstance(sample.right_side, JointRows):  # no group may drop out
        return np.arange(len(sample))
    inputs = sample.right_side.inputs if isinstance(sample.right_side, EquationRows) else ()
    ends = [pick(x) for x in (*inputs, sample.y) for pick in (np.argmin, np.argmax)]
    return np.union1d(random.choice(len(sample), count, replace=False), ends)


def _winner(
    misfit: CurveMisfit, naturalness: Naturalness, finalists: list[Floats]
) -> tuple[Floats, list[Floats]]:
    """The most natural of the best, and the other minima that an F test would not reject."""
    problem, sample, held = misfit.problem(), misfit.sample, misfit.constraints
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


def rival_notes(names: list[str], best: Floats, rivals: list[Floats]) -> Iterator[Note]:
    for theta in rivals[:1]:
        differing = np.flatnonzero(~np.isclose(theta, best, rtol=1e-3, atol=0))
        values = [f"{names[index]} = {short(theta[index], 4)}" for index in differing]
        start = dict(zip(names, map(float, theta), strict=True))
        yield Note(
            "other-minimum",
            f"Another minimum fits about equally well, at {listed(values)}. The data do not tell "
            "the two apart, and the intervals describe only this one.",
            Remedy("Go to the other minimum", {"start": start}),
        )


def set_back(best: CurveMisfit) -> Floats:
    """A point visibly away from the minimum, from which it is downhill all the way back."""
    misfit = best.take(thinned(best.sample, FINAL_ROWS, np.random.default_rng(0)))
    theta = misfit.settled(1e-5, 100) if len(best.sample) > FINAL_ROWS else best.constraints.start
    tangent = misfit.tangent(misfit.point_of(theta))
    move = _uphill(misfit, theta, visible_reach(tangent, theta) * ~tangent.at_bound)
    ceiling = tangent.rss + 1e-6 * abs(tangent.rss) + 1e-12 * tangent.total
    for share in 0.6 ** np.arange(12):
        start = misfit.constraints.clip(theta + share * move)
        heights = misfit.rss_of(np.linspace(theta, start, 12))
        climbs = (np.diff(heights) > 0).all() and np.isfinite(best.rss_of(start))
        if climbs and misfit.rss_of(misfit.starting_at(start).settled(1e-4, 100)) <= ceiling:
            return start
    return best.constraints.start


def _uphill(misfit: CurveMisfit, theta: Floats, reach: Floats) -> Floats:
    """Each parameter moves to the side where it adds to what the earlier ones did. Otherwise two
    could make up for each other, and the start would lie along the floor of a valley."""
    coordinates, move = misfit.coordinates, np.where(theta > 0, -reach, reach)
    matrix = misfit.linearized(misfit.point_of(theta))[0]
    effects = np.linalg.solve(coordinates.slopes(theta).T, matrix.T) * move[:, None]
    total = np.zeros(len(matrix))
    for index, effect in enumerate(effects):
        sign = -1 if total @ effect < -0.5 * np.linalg.norm(total) * np.linalg.norm(effect) else 1
        move[index], total = sign * move[index], total + sign * effect
    return move


def checked(misfit: CurveMisfit) -> CurveMisfit:
    """The run needs the RSS at its start anyway, and where that is finite so is every row."""
    sample, mean, theta = misfit.sample, misfit.mean, misfit.constraints.start
    if np.isfinite(misfit.rss(misfit.start)):
        return misfit
    if (bad := found(lambda rows: ~np.isfinite(mean.take(rows).values(theta)), len(sample))).size:
        values = [
            f"{name} = {short(value, 4)}" for name, value in zip(mean.names, theta, strict=True)
        ]
        raise InputError(
            f"The model is undefined or infinite in {named_rows(sample.rows[bad], bad.size)} at "
            f"the start, {listed(values)}. Give another start, or correct or exclude those rows."
        )
    return misfit
