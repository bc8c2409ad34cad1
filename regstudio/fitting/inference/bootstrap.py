"""The bootstrap: intervals from refits to many data sets like the one that was fitted."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.uncertainty.sandwich import FULL_LEVERAGE

RESAMPLES = 1000


def resampled(fit: Fit, progress: Progress) -> Floats:
    """Return θ refitted to each resample, as `[resample, parameter]`."""
    random = np.random.default_rng(fit.spec.seed)
    resampler = _noise_resampler if fit.model.by_squares else _row_resampler
    refit = resampler(fit, random)
    results = np.empty((RESAMPLES, len(fit.parameters)))
    for number in range(RESAMPLES):
        progress.report("Resampling", number / RESAMPLES)
        results[number] = refit()
    return results


def percentiles(values: Floats, level: float) -> tuple[float, float]:
    """Return the ends of the middle share `level` of the values that are defined."""
    defined = values[np.isfinite(values)]
    if not defined.size:
        return math.nan, math.nan
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)


def _noise_resampler(fit: Fit, random: np.random.Generator) -> Callable[[], Floats]:
    """Keep X as it is, and add fresh noise to the fitted values.

    The noise is drawn from the residuals, or from the known σ. For robust errors it is each row's
    own residual with a random sign.
    """
    frame = fit.frame
    spread = frame.weights**-0.5
    leverages = np.minimum(fit.leverages / frame.frequencies, FULL_LEVERAGE)
    scaled = fit.residuals / spread / np.sqrt(frame.frequencies * (1 - leverages))
    chances = frame.frequencies * (leverages < FULL_LEVERAGE)
    chances /= chances.sum()

    def refit() -> Floats:
        if fit.model.has_robust_errors:
            noise = scaled * random.choice([-1.0, 1.0], len(frame))
        elif frame.known_sigmas:
            noise = random.normal(size=len(frame))
        else:
            noise = random.choice(scaled - chances @ scaled, len(frame), p=chances)
        return fit.objective.refitted(fit.point, noise * spread)

    return refit


def _row_resampler(fit: Fit, random: np.random.Generator) -> Callable[[], Floats]:
    """Draw the observations with replacement, since a likelihood has no residuals to draw."""
    frame = fit.frame
    best = fit.objective.starting_at(fit.best_theta)
    count = min(math.ceil(frame.observations), 2**62)

    def refit() -> Floats:
        drawn = random.multinomial(count, frame.frequencies / frame.observations)
        if frame.has_frequencies:
            counted = replace(frame, weights=drawn.astype(float)).take(np.flatnonzero(drawn))
            other = best.of_model(replace(fit.model, frame=counted))
        else:
            other = best.take(np.repeat(np.arange(count), drawn))
        return other.minimize(1e-2, 50)

    return refit
