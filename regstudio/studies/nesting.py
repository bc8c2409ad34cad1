"""Whether one model is a special case of another, found by making the larger imitate it."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import predict
from regstudio.fitting.linear.least_squares import solve
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.result import FitResult
from regstudio.models.grouped import plain_name

EXACT = 1e-16
"""The share of the smaller model's sum of squares that an imitation may miss."""


class Nesting(Enum):
    """How a smaller model lies within a larger one."""

    NONE = auto()
    REGULAR = auto()
    AT_AN_EDGE = auto()
    """Only at a bound, or where a parameter loses its meaning. The usual test is then rough."""


@quietly
def nesting(smaller: FitResult, larger: FitResult, progress: Progress) -> Nesting:
    """Say whether the larger model can give exactly what the smaller one does."""
    if not _has_same_noise(smaller, larger):
        return Nesting.NONE
    if larger.fit.family.distribution and limit_count(smaller, larger):
        return Nesting.REGULAR
    target = np.full(len(smaller.fit.frame.table), np.nan)
    random = np.random.default_rng(0)
    for fit in smaller.fits:
        target[fit.frame.rows] = _right_side(fit, larger.fit.model, random)
    found = [_imitation(fit, target[fit.frame.rows], progress) for fit in larger.fits]
    return next(one for one in (Nesting.NONE, Nesting.AT_AN_EDGE, Nesting.REGULAR) if one in found)


def limit_count(smaller: FitResult, larger: FitResult) -> int:
    """Count the parameters that must be infinite for the larger fit to have the smaller's noise.

    That is the size of each negative binomial against a Poisson, and otherwise 0.
    """
    family = larger.fit.family
    constrained = {*larger.spec.fix, *larger.spec.bounds}
    if family.distribution and smaller.fit.family.distribution:
        is_limit = family.distribution.becomes == smaller.fit.family.distribution.call
        is_plain = not (constrained or larger.fit.frame.joint or smaller.fit.frame.joint)
        has_its_groups = smaller.spec.by in (None, larger.spec.by)
        return len(larger.fits) if is_limit and is_plain and has_its_groups else 0
    # Noise that the user has fixed or bounded cannot reach its limit.
    is_free = not any(plain_name(name) in family.noise for name in constrained)
    if family.becomes and family.becomes == smaller.fit.family.name and is_free:
        return sum(int(fit.parameters.is_noise.sum()) for fit in larger.fits)
    return 0


def _has_same_noise(smaller: FitResult, larger: FitResult) -> bool:
    def weights(result: FitResult) -> Floats:
        by_row = np.zeros(len(result.fit.frame.table))
        for fit in result.fits:
            by_row[fit.frame.rows] = fit.frame.weights
        return by_row

    def noise_of(fit: Fit) -> tuple[object, ...]:
        coefficients = fit.frame.coefficient_names
        fixed = {name: value for name, value in fit.spec.fix.items() if name not in coefficients}
        return fit.family.name, fit.frame.known_sigmas, fixed

    has_same_weights = np.allclose(weights(smaller), weights(larger), rtol=1e-12, atol=0)
    if limit_count(smaller, larger):
        return has_same_weights
    # Groups that are fitted apart each have a noise of their own, which one fit cannot imitate.
    if smaller.fit.parameters.is_noise.any() and len(smaller.fits) > len(larger.fits):
        return False
    has_same_family = noise_of(smaller.fit) == noise_of(larger.fit)
    return has_same_family and has_same_weights and _holds_the_spread(smaller.fit, larger.fit)


def _holds_the_spread(smaller: Fit, larger: Fit) -> bool:
    """Say whether the larger fit's spread is the smaller's, or is so with a power of 0 or 1.

    A part that has to vanish lies at the end of its range, where the usual test does not hold.
    """
    inner = smaller.frame.spread
    outer = larger.frame.spread
    if outer is None:
        return inner is None
    if inner and inner.quantity == outer.quantity:
        return True
    parameters = larger.parameters
    is_constrained = {*larger.spec.bounds, *larger.spec.fix} & {*larger.model.noise_names.values()}
    if outer.scale is None or is_constrained:
        return False
    wanted = np.ones(len(larger.frame))
    if inner:
        at_rows = inner.over(larger.frame.scope_for(larger.frame.table)).take(larger.frame.rows)
        wanted = at_rows.values(larger.fitted, smaller.best_theta[smaller.parameters.is_noise])
    noise = larger.best_theta[parameters.is_noise]
    for place, name in enumerate(outer.parameters):
        if name != outer.scale and name not in outer.unsigned:
            trials = np.where(np.arange(len(noise)) == place, [[0.0], [1.0]], noise)
            ratios = outer.values(larger.fitted, trials) / wanted
            if (np.ptp(ratios, axis=1) < 1e-9 * ratios.min(axis=1)).any():
                return True
    return False


def _right_side(fit: Fit, other: Model, random: np.random.Generator) -> Floats:
    """Return what the other model's right side would have to give.

    The parameters are a little off their estimates, so that no coincidence counts.
    """
    frame = fit.frame
    theta = fit.best_theta.copy()
    if fit.uncertainty:
        displacement = random.normal(0, 0.1, fit.linearization.rank)
        theta[fit.linearization.estimable] += fit.uncertainty.root @ displacement
    theta = fit.parameters.clip(theta)
    if fit.closed_form:  # which keeps the digits of a polynomial
        score = predict(fit, frame.table).given(theta)[frame.rows]
    else:
        score = fit.model.right_side.values(fit.model.coefficients_in(theta))

    has_same_event = frame.classes == other.frame.classes
    if fit.link is other.link and (has_same_event or frame.scored_classes):
        return score
    mean = fit.link.inverse(score)
    return other.link.apply(mean if has_same_event else 1 - mean)


def _imitation(fit: Fit, target: Floats, progress: Progress) -> Nesting:
    if not np.isfinite(target).all():
        return Nesting.NONE
    in_own_units = replace(fit.parameters, positive=np.zeros(len(fit.parameters), bool))
    model = fit.model.as_least_squares(target, in_own_units.starting_at(fit.best_theta))
    allowed = EXACT * model.frame.total_squares + 1e-26 * model.frame.raw_squares
    if fit.factorization and fit.family.has_mean:
        return Nesting.REGULAR if solve(model.frame, progress).rss <= allowed else Nesting.NONE

    objective = Objective(replace(model, penalties=()))
    theta = objective.minimize(1e-9)
    if not objective.terms.values(theta) <= allowed:
        return Nesting.NONE
    at_fit = objective.linearization(objective.start)
    here = objective.linearization(objective.coordinates.point_of(theta))
    estimable = here.estimable
    spreads = np.linalg.norm(here.directions * here.sizes[:, None], axis=1)
    is_faint = here.sizes[estimable] < 1e-5 * at_fit.sizes[estimable]
    is_determined = here.rank >= len(fit.coefficients) and spreads.max() < 1e6

    # Rounding decides whether the imitation stops on a bound or a hair inside it.
    room = np.minimum(theta - model.parameters.lower, model.parameters.upper - theta)
    is_at_a_bound = (room * here.sizes)[estimable] <= np.sqrt(allowed)
    if is_determined and not is_faint.any() and not is_at_a_bound.any():
        return Nesting.REGULAR
    return Nesting.AT_AN_EDGE
