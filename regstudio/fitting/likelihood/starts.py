"""Where the run of a model with a link, a family or a density begins."""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.order import median_of
from regstudio.compute.products import triangle_of
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.likelihood.evolution import evolved
from regstudio.fitting.linear.basis import EPSILON
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.starts import (
    FINAL_ROWS,
    SEARCH_ROWS,
    is_ours,
    rival_notes,
    searched,
    set_back,
    thinned,
)
from regstudio.fitting.nonlinear.terms import flat_start
from regstudio.fitting.sample import MANY_ROWS, Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.distributions.distribution import Observations
from regstudio.models.distributions.mixture import relabeled
from regstudio.models.grouped import JointRows
from regstudio.models.links import IDENTITY
from regstudio.models.mean import TermRows

FINALISTS = 10
SAME = 1e-6
RIVAL = 3.84
"""In −2l: the differences that are none, and that a χ² test would not reject."""
TRIAL_DFS = (4.0, 1.5)


def start_of(
    misfit: CurveMisfit, spec: FitSpec, columns: LeastSquares | None, progress: Progress
) -> tuple[Floats, tuple[Note, ...]]:
    """`misfit` has NaN in its start for what the user left to us."""
    constraints, random = misfit.constraints, np.random.default_rng(spec.seed)
    given = ~np.isnan(constraints.start)
    if given.all():
        return constraints.start, ()
    held = misfit.under(constraints.fixing(given, constraints.start))
    candidates = held.constraints.clip(_candidates(held, spec, columns, random, progress))
    is_flat = isinstance(misfit.predictor, TermRows) and not misfit.sample.family.noise
    if is_flat or (len(candidates) == 1 and not spec.is_watched):
        return candidates[0], ()
    pilot = held.take(thinned(misfit.sample, FINAL_ROWS, random))
    best, rivals = _winner(pilot, candidates, progress)
    if not is_ours(constraints):
        return best, ()
    notes = tuple(rival_notes(misfit.names, best, [] if spec.by_squares else rivals))
    return set_back(misfit.starting_at(best)) if spec.is_watched else best, notes


def _candidates(
    misfit: CurveMisfit,
    spec: FitSpec,
    columns: LeastSquares | None,
    random: np.random.Generator,
    progress: Progress,
) -> Floats:
    sample, predictor, limits = misfit.sample, misfit.predictor, misfit.constraints
    own = slice(len(predictor.names))
    if isinstance(predictor, JointRows):
        return _with_noise(misfit, list(predictor.guesses))
    if sample.distribution:
        guesses = sample.distribution.guesses(Observations(sample.y, sample.weights), random)
        is_relabeled = sample.distribution.parts and np.isfinite(limits.start).any()
        return relabeled(np.array(guesses), limits.start) if is_relabeled else np.array(guesses)
    if isinstance(predictor, TermRows):
        seeds = [flat_start(sample, limits, _level(sample))[own]]
        is_level = sample.formula.intercept and np.isinf([limits.lower, limits.upper]).all()
        if not (is_level or sample.family.noise) and np.isinf(misfit.rss_of(seeds[0])):
            seeds = [_nearest_to_level(sample)]
        if columns and sample.link is IDENTITY and sample.family.noise:
            seeds.append(np.zeros(own.stop))
            seeds[-1][columns.kept] = columns.estimates
        return _with_noise(misfit, seeds)
    seeded = np.empty((0, len(misfit.names)))
    if not spec.is_density:
        some = sample.take(thinned(sample, FINAL_ROWS, random))
        linked = replace(some, y=sample.link.apply(_within_the_span(sample, some.y)))
        of_curve = Constraints(limits.lower[own], limits.upper[own], limits.start[own])
        best, rivals = searched(linked, of_curve, spec.seed, progress)
        seeded = _with_noise(misfit, [best, *rivals])
    few = misfit.take(thinned(sample, SEARCH_ROWS, random))
    return np.vstack([seeded, evolved(few, random, progress)])


def _nearest_to_level(sample: Sample) -> Floats:
    """The coefficients whose fit is the flattest, where no intercept can make it flat."""

    def columns(rows: slice) -> Floats:
        joined = sample.matrix.floats(rows, spare=1)
        joined[-1] = level
        return joined

    level, count = _level(sample), len(sample.parameters)
    triangle = triangle_of(columns, len(sample), count + 1)
    return np.asarray(np.linalg.lstsq(triangle[:, :-1], triangle[:, -1], EPSILON * len(sample))[0])


def _level(sample: Sample) -> float:
    """For a flat start: below the mean of y, so that the fit has both to rise and to turn."""
    mean = np.array(sample.y_mean)
    if sample.family.noise and sample.link is IDENTITY:
        return median_of(sample.y)
    return float(sample.link.apply(_within_the_span(sample, mean) / 2))


def _within_the_span(sample: Sample, y: Floats) -> Floats:
    low, high = sample.link.span
    if ((y > low) & (y < high)).all():
        return y
    spread = Observations(sample.y, np.broadcast_to(1.0, len(sample))).moments()[1]
    margin = min(0.25, spread / 4) or 0.25
    return np.where(y <= low, low + margin, np.where(y >= high, high - margin, y))


def _with_noise(misfit: CurveMisfit, seeds: list[Floats]) -> Floats:
    """Student-t noise starts with heavy tails, at the size of the typical residual."""
    sample = misfit.sample
    if not sample.family.noise:
        return np.array(seeds)
    rows = slice(None, None, len(sample) // MANY_ROWS + 1)
    errors = (sample.y[rows] - misfit.fitted_at(seed, rows) for seed in seeds)
    roots = np.sqrt(sample.weights[rows])
    spreads = [np.median(np.abs(e) * roots) or np.std(sample.y) for e in errors]
    pairs = zip(seeds, spreads, strict=True)
    return np.array([[*seed, 1.3 * spread or 1, df] for seed, spread in pairs for df in TRIAL_DFS])


def _winner(
    misfit: CurveMisfit, candidates: Floats, progress: Progress
) -> tuple[Floats, list[Floats]]:
    """The best true maximum, and its rivals. A component that collapses beats any, and is none."""
    rss = misfit.rss_of(candidates)
    _, distinct = np.unique(np.round(rss, 2), return_index=True)
    order = sorted({0, *distinct}, key=lambda n: (n > 0, rss[n]))  # the first wins a tie
    finalists: list[tuple[bool, float, Floats]] = []
    for index in [index for index in order if np.isfinite(rss[index])][:FINALISTS]:
        progress.report("Searching for a start")
        theta = misfit.starting_at(candidates[index]).settled(1e-5, 100)
        reached = float(misfit.rss_of(theta))
        if all(abs(reached - other) > SAME * min(1, abs(other)) for _, other, _ in finalists):
            finalists.append((not _is_sound(misfit, theta), reached, theta))
    if not finalists:
        return candidates[0], []
    (_, least, best), *rest = sorted(finalists, key=lambda finalist: finalist[:2])
    rivals = [theta for unsound, rss, theta in rest if not unsound and 1e-3 < rss - least < RIVAL]
    return _with_fewest_minus_signs(misfit, best), rivals


def _is_sound(misfit: CurveMisfit, theta: Floats) -> bool:
    point, limits = misfit.point_of(theta), misfit.constraints
    collapsed = misfit.coordinates.logs & (theta <= limits.lower) & ~limits.fixed
    is_level = misfit.problem().distance(point) < 1e-2
    tangent = misfit.tangent(point)
    return is_level and not (collapsed.any() or tangent.flat.any() or tangent.is_saddle)


def _with_fewest_minus_signs(misfit: CurveMisfit, theta: Floats) -> Floats:
    """A typed scale that appears only squared may have come out negative."""
    for index in np.flatnonzero(theta < 0):
        flipped = misfit.constraints.clip(np.where(np.arange(len(theta)) == index, -theta, theta))
        theta = flipped if misfit.rss_of(flipped) == misfit.rss_of(theta) else theta
    return theta
