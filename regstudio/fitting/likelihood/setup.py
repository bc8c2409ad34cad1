"""Builds the misfit of a model with a link, a family or a density, and the units it walks in."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints, constraints_on, noise_names
from regstudio.fitting.likelihood.misfit import LikelihoodMisfit
from regstudio.fitting.likelihood.separation import separation_note
from regstudio.fitting.likelihood.starts import start_of
from regstudio.fitting.linear.centering import centering_of
from regstudio.fitting.linear.least_squares import LeastSquares, factored
from regstudio.fitting.linear.quick import quick_basis
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.misfit import CurveMisfit, Foresight
from regstudio.fitting.nonlinear.starts import checked, evening
from regstudio.fitting.nonlinear.terms import standardizing
from regstudio.fitting.sample import MANY_ROWS, Sample
from regstudio.fitting.spec import FitSpec
from regstudio.models.composed import Composed
from regstudio.models.distributions.distribution import Limit, Observations
from regstudio.models.mean import TermRows


def general_misfit(sample: Sample, spec: FitSpec, progress: Progress) -> CurveMisfit:
    mean, kind = _mean_of(sample, spec), CurveMisfit if spec.by_squares else LikelihoodMisfit
    logs = np.isin(mean.names, _positive(sample, spec))
    constraints = _limited(mean.names, logs, limits_of(sample, spec), spec)
    terms, columns, separation = mean.predictor, None, None
    unscale = np.eye(len(mean.names))
    if isinstance(terms, TermRows):
        own = slice(len(terms.names))
        if np.isinf([constraints.lower[own], constraints.upper[own]]).all():
            columns = _columns_of(sample, progress)
            redundant = np.isin(np.arange(len(logs)), list(columns.redundant))
            constraints = constraints.fixing(redundant, np.where(redundant, 0, constraints.start))
        seen = columns.sample if columns and spec.optimizer.invariant else sample
        unscale[own, own] = standardizing(seen, constraints)
        separation = separation_note(sample, unscale[own, own], constraints, progress)
    whitened = _whitened(columns, unscale) if columns else unscale
    trial = kind(sample, mean, Coordinates(constraints, whitened, logs))
    theta, notes = start_of(trial, spec, columns, progress)
    constraints = replace(constraints, start=theta)
    if spec.optimizer.invariant:
        unscale = whitened
    elif spec.standardize:
        unscale = _evened(checked(kind(sample, mean, Coordinates(constraints, unscale, logs))))
    else:
        unscale = np.eye(len(theta))
    foresight = Foresight(notes, columns, separation)
    return checked(kind(sample, mean, Coordinates(constraints, unscale, logs), foresight))


def with_weights(misfit: CurveMisfit, spec: FitSpec, weights: Floats) -> CurveMisfit:
    sample = replace(misfit.sample, weights=weights)
    return type(misfit)(sample, _mean_of(sample, spec), misfit.coordinates)


def limits_of(sample: Sample, spec: FitSpec) -> Mapping[str, Limit]:
    if sample.sharing and sample.single and sample.single.distribution:
        return sample.sharing.spread(limits_of(sample.single, spec))
    if sample.distribution:
        return sample.distribution.limits(Observations(sample.y, sample.weights))
    noise = noise_names(sample.parameters, spec)
    return {noise[name]: limit for name, limit in sample.family.limits.items()}


def _mean_of(sample: Sample, spec: FitSpec) -> Composed:
    predictor = sample.as_predictor()
    text = "w*eta" if spec.is_density else sample.family.log_likelihood_under(sample.link)
    text, noise = ("mean", {}) if spec.by_squares else (text, noise_names(predictor.names, spec))
    return Composed.of(text, sample.link, predictor, {"y": sample.y, "w": sample.weights}, noise)


def _columns_of(sample: Sample, progress: Progress) -> LeastSquares:
    """Columns that are plainly independent in some of the rows are so in all of them."""
    if (stride := len(sample) // (2 * MANY_ROWS)) > 2:
        some = sample.part(np.arange(0, len(sample), stride | 1))
        if basis := quick_basis(some, centering_of(some)):
            return LeastSquares(some, basis, {})
    return factored(sample, progress)


def _positive(sample: Sample, spec: FitSpec) -> list[str]:
    if sample.sharing and sample.single and sample.single.distribution:
        return list(sample.sharing.spread(dict.fromkeys(_positive(sample.single, spec))))
    if found := sample.distribution:
        return [name for name in found.parameters if name not in found.signed]
    return [] if spec.by_squares else list(noise_names(sample.parameters, spec).values())


def _limited(
    names: list[str], logs: Mask, limits: Mapping[str, Limit], spec: FitSpec
) -> Constraints:
    """Our own limits yield to whatever the user gave."""
    given = constraints_on(names, spec)
    lower, upper = np.where(logs, np.maximum(given.lower, 0), given.lower), given.upper.copy()
    for index, name in enumerate(names):
        if logs[index] and (least := np.fmin(given.start[index], upper[index])) <= 0:
            raise InputError(f"{name} must be positive, not {least:g}.")
        if limit := limits.get(name):
            if lower[index] == 0 and limit.low < upper[index]:
                lower[index] = np.fmin(limit.low, given.start[index])
            if upper[index] == np.inf and limit.high > lower[index]:
                upper[index] = np.fmax(limit.high, given.start[index])
    return Constraints(lower, upper, given.start)


def _whitened(columns: LeastSquares, unscale: Floats) -> Floats:
    """Coordinates in which the columns of X are orthogonal. Newton's path is the same in any, and
    these keep the digits of a polynomial."""
    whitened = np.diag(np.diag(unscale))
    root = columns.root * np.sign(np.diag(columns.root)) * np.sqrt(len(columns.sample))
    whitened[np.ix_(columns.kept, columns.kept)] = root
    return whitened


def _evened(misfit: CurveMisfit) -> Floats:
    """Terms stay standardized, and every other parameter gets a curvature like theirs."""
    sizes = np.linalg.norm(misfit.linearized(misfit.start)[0], axis=0)
    terms = len(misfit.predictor.names) * isinstance(misfit.predictor, TermRows)
    usual = sizes[:terms].max(initial=0) or np.sqrt(len(misfit.sample))
    factors = np.where(np.arange(len(sizes)) < terms, 1, evening(sizes / usual))
    return np.asarray(misfit.coordinates.unscale * factors)
