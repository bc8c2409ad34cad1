"""Whether one model is a special case of another, found by making the larger imitate it."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import predict
from regstudio.fitting.linear.least_squares import solve
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.sample import Sample
from regstudio.fitting.summary import Summary
from regstudio.models.families import GAUSSIAN
from regstudio.models.links import IDENTITY

EXACT = 1e-16
"""The share of the smaller model's sum of squares that an imitation may miss."""


class Nesting(Enum):
    NONE = auto()
    REGULAR = auto()
    AT_AN_EDGE = auto()
    """Only at a bound, or where a parameter loses its meaning. The usual test is then rough."""


def nesting(smaller: Summary, larger: Summary, progress: Progress) -> Nesting:
    """The imitated parameters are a little off the estimates, so that no coincidence counts."""
    if not _has_same_noise(smaller, larger):
        return Nesting.NONE
    target, random = np.full(len(smaller.fit.sample.table), np.nan), np.random.default_rng(0)
    with np.errstate(all="ignore"):
        for fit in smaller.fits:
            target[fit.sample.rows] = _right_side(fit, larger.fit.sample, random)
        found = [_imitation(fit, target[fit.sample.rows], progress) for fit in larger.fits]
    return next(one for one in (Nesting.NONE, Nesting.AT_AN_EDGE, Nesting.REGULAR) if one in found)


def _has_same_noise(smaller: Summary, larger: Summary) -> bool:
    def weights(summary: Summary) -> Floats:
        spread = np.zeros(len(summary.fit.sample.table))
        for fit in summary.fits:
            spread[fit.sample.rows] = fit.sample.weights
        return spread

    def kind(fit: Fit) -> tuple[object, ...]:
        held = sorted(item for item in fit.spec.fix.items() if item[0] not in fit.sample.parameters)
        return fit.spec.is_density, fit.spec.family, fit.sample.known_sigmas, held

    loses_noise = smaller.fit.sample.family.noise and len(smaller.fits) > len(larger.fits)
    is_alike = kind(smaller.fit) == kind(larger.fit) and not loses_noise
    return is_alike and np.allclose(weights(smaller), weights(larger), rtol=1e-12, atol=0)


def _right_side(fit: Fit, other: Sample, random: np.random.Generator) -> Floats:
    """What the other model's right side would have to give."""
    sample, theta = fit.sample, fit.best_theta.copy()
    if fit.uncertainty:
        theta[fit.tangent.kept] += fit.uncertainty.root @ random.normal(0, 0.1, fit.tangent.rank)
    theta = fit.limits.clip(theta)
    if fit.linear:  # which keeps the digits of a polynomial
        score = predict(fit, sample.table).given(theta)[sample.rows]
    else:
        score = sample.as_predictor().values(theta[: len(sample.parameters)])
    if sample.link is other.link and sample.classes == other.classes:
        return score
    mean = sample.link.inverse(score)
    return other.link.apply(mean if sample.classes == other.classes else 1 - mean)


def _imitation(fit: Fit, target: Floats, progress: Progress) -> Nesting:
    if not np.isfinite(target).all():
        return Nesting.NONE
    sample = replace(fit.sample, y=target, link=IDENTITY, family=GAUSSIAN, classes=None)
    allowed = EXACT * sample.total + 1e-26 * sample.size
    if fit.columns:
        return Nesting.REGULAR if solve(sample, progress).rss <= allowed else Nesting.NONE
    own, limits = slice(len(sample.parameters)), fit.limits
    start = Constraints(limits.lower[own], limits.upper[own], fit.best_theta[own])
    misfit = CurveMisfit(sample, sample.as_predictor(), Coordinates(start))
    theta = misfit.settled(1e-9)
    if not misfit.rss_of(theta) <= allowed:
        return Nesting.NONE
    tangent = misfit.tangent(misfit.point_of(theta))
    spreads = np.linalg.norm(tangent.directions * tangent.sizes[:, None], axis=1)
    is_faint = tangent.sizes[tangent.kept] < 1e-5 * misfit.tangent(misfit.start).sizes[tangent.kept]
    is_regular = (
        tangent.rank >= len(fit.coefficients) and spreads.max() < 1e6 and not is_faint.any()
    )
    # Rounding decides whether the imitation stops on a bound or a hair inside it.
    room = np.minimum(theta - start.lower, start.upper - theta)[tangent.kept]
    is_at_a_bound = room * tangent.sizes[tangent.kept] <= np.sqrt(allowed)
    return Nesting.REGULAR if is_regular and not is_at_a_bound.any() else Nesting.AT_AN_EDGE
