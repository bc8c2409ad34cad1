"""Intervals that do not assume the estimates are Gaussian: profile and bootstrap."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.covariance import FULL_LEVERAGE
from regstudio.fitting.likelihood.misfit import LikelihoodMisfit
from regstudio.fitting.likelihood.setup import with_weights
from regstudio.fitting.spec import FitSpec

MAX_STRIDES = 40
RESAMPLES = 1000


def profile_of(fit: Fit, index: int) -> Callable[[float], float]:
    """The root of the F or χ² statistic against a value of one parameter, with the rest refitted.
    For a linear model it is the distance in standard errors."""
    problem, uncertainty = fit.problem, fit.uncertainty
    assert uncertainty
    least, is_noise = fit.tangent.rss, problem.names[index] == problem.noise_name
    rss_at = None if is_noise else problem.misfit.profile(problem.of_model(fit.point), index)

    def height(value: float) -> float:
        with np.errstate(all="ignore"):
            rss = np.array(rss_at(value) if rss_at else least)
            if fit.spec.by_likelihood:
                loss = problem.loss_given(rss, np.array(value) if is_noise else None)
                rise = 2 * problem.divisor * (loss - problem.loss_given(np.array(least)))
            else:
                rise = (rss - least) / uncertainty.variance
        return math.sqrt(max(float(rise), 0)) if np.isfinite(rise) else math.inf

    return height


def strides(
    fit: Fit, index: int, height: Callable[[float], float], first: float, goal: float
) -> Iterator[tuple[float, float]]:
    """Values and heights, outward from the estimate by ever longer strides, until the height
    passes `goal` or a bound is met. Where the model is undefined, the stride shortens."""
    limits = fit.limits
    value, stride = float(fit.path[-1, index]), first
    for _ in range(MAX_STRIDES):
        trial = min(max(value + stride, limits.lower[index]), limits.upper[index])
        if trial == value:
            return
        if (reached := height(trial)) > 3 * goal:
            stride /= 3
            continue
        value, stride = trial, stride * 1.4
        yield value, reached
        if reached > goal:
            return


def profile_interval(fit: Fit, index: int, error: float, progress: Progress) -> tuple[float, float]:
    """An end is a bound if the profile meets one first, and infinite if it never rises enough."""
    from scipy.optimize import brentq  # it takes 0.2 s to import

    assert fit.uncertainty
    height, goal = profile_of(fit, index), fit.uncertainty.critical
    limits = fit.limits

    def end(side: int) -> float:
        inner = float(fit.path[-1, index])
        for value, reached in strides(fit, index, height, side * error * goal / 3, goal):
            progress.report(f"Profiling {fit.problem.names[index]}")
            if reached > goal:
                return float(brentq(lambda at: height(at) - goal, inner, value, xtol=error * 1e-9))
            inner = value
        return float((limits.upper if side > 0 else limits.lower)[index])

    return end(-1), end(1)


def resampled(fit: Fit, progress: Progress) -> Floats:
    """The parameters refitted to each of many data sets like this one. X stays as it is. The noise
    is drawn from the residuals; or from the known σ; or, for robust errors, is each row's own
    residual with a random sign. A likelihood has no residuals to draw, so its rows are drawn."""
    sample, problem, random = fit.sample, fit.problem, np.random.default_rng(fit.spec.seed)
    if isinstance(problem.misfit, LikelihoodMisfit):
        best = problem.misfit.starting_at(np.nan_to_num(fit.path[-1]))
        return _with_rows_resampled(best, fit.spec, random, progress)
    spread, frequencies = sample.weights**-0.5, sample.frequencies
    leverages = np.minimum(fit.leverages / frequencies, FULL_LEVERAGE)
    scaled = fit.residuals / spread / np.sqrt(frequencies * (1 - leverages))
    chances = frequencies * (leverages < FULL_LEVERAGE)
    chances /= chances.sum()
    results = np.empty((RESAMPLES, len(sample.parameters)))
    for number in range(RESAMPLES):
        progress.report("Resampling", number / RESAMPLES)
        if fit.spec.is_robust:
            noise = scaled * random.choice([-1.0, 1.0], len(sample))
        elif sample.known_sigmas:
            noise = random.normal(size=len(sample))
        else:
            noise = random.choice(scaled - chances @ scaled, len(sample), p=chances)
        results[number] = problem.misfit.refitted(problem.of_model(fit.point), noise * spread)
    return results


def _with_rows_resampled(
    best: LikelihoodMisfit, spec: FitSpec, random: np.random.Generator, progress: Progress
) -> Floats:
    sample, results = best.sample, []
    count = min(math.ceil(sample.observations), 2**62)
    for number in range(RESAMPLES):
        progress.report("Resampling", number / RESAMPLES)
        drawn = random.multinomial(count, sample.frequencies / sample.observations)
        if sample.is_tallied:
            other = with_weights(best, spec, drawn.astype(float)).take(np.flatnonzero(drawn))
        else:
            other = best.take(np.repeat(np.arange(count), drawn))
        results.append(other.settled(1e-2, 50))
    return np.array(results)


def percentiles(values: Floats, level: float) -> tuple[float, float]:
    if not (defined := values[np.isfinite(values)]).size:
        return math.nan, math.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
