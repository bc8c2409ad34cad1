"""Finds the parameters whose Wald interval is too short, because the objective is no parabola.

At δ standard errors from an estimate, the height of its profile is about δ·(1 + skew·δ). The skew
is a third derivative, and takes no refit (Clarke, 1987). Only where it is large is the profile
itself computed, at the end of the Wald interval.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices, any_of
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import wald_table
from regstudio.fitting.inference.profile import height_at, profile_of
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import descend
from regstudio.fitting.uncertainty.covariance import critical_value
from regstudio.fitting.uncertainty.stacked import StackUncertainty

SUSPECT = 0.3
"""The product of the skew and the interval's reach from which the profile is computed."""
STEP = 0.03
"""The step of the third difference, in standard errors."""
SAMPLE_ROWS = 2048
"""The fewest rows from which a large table's skews are estimated."""
MAX_PARAMETERS = 30
"""With more than this many, only those that groups share are tried."""
MAX_PROFILED = 5
_ANYWHERE = np.array([[2, 1, -1, -2], [1, -2, 2, -1]]) * [[STEP], [1 / (24 * STEP**3)]]
"""The offsets and the weights of a third difference. A sample of the rows has a slope too."""
_AT_A_MINIMUM = np.array([[1, -1], [1, -1]]) * [[STEP], [1 / (4 * STEP**3)]]
"""The offsets and the weights where there is no slope, which takes half as many values."""


def heights_at_ends(fit: Fit) -> dict[str, float]:
    """Return the height of each skewed coefficient's profile at the end of its Wald interval.

    It is the lower of the two, as a share of the height that the interval takes it to have.
    """
    assert fit.uncertainty
    places = _tried(fit)
    if not places.size:
        return {}
    variance = fit.uncertainty.variance if fit.model.by_squares else 1.0
    roots = fit.linearization.directions * np.sqrt(variance)
    stride = max(len(fit.frame) // SAMPLE_ROWS, 1) | 1
    objective = fit.objective
    if stride > 1:
        objective = objective.take(np.arange(0, len(fit.frame), stride))

    def values(theta: Floats) -> Floats:
        return objective.terms.values(theta) * (stride / variance)

    skews = _skews(
        fit.model, values, fit.best_theta, roots, places, _ANYWHERE if stride > 1 else _AT_A_MINIMUM
    )
    sizes = np.abs(skews) * fit.uncertainty.critical
    sizes[np.isnan(sizes)] = np.inf
    if not any_of(sizes > SUSPECT):
        return {}
    suspects = [place for place in np.argsort(-sizes)[:MAX_PROFILED] if sizes[place] > SUSPECT]
    errors = np.linalg.norm(roots, axis=1)
    return {
        fit.parameters.names[place]: _height_at_ends(fit, place, float(errors[place]))
        for place in places[sorted(suspects)].tolist()
    }


def stack_heights_at_ends(uncertainty: StackUncertainty) -> Floats:
    """Return the `heights_at_ends` as `[member, parameter]`, with 1 where there is little skew."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    model = stack.model
    roots = stack.directions @ uncertainty.roots

    def values(theta: Floats) -> Floats:
        rows = [stack.at(one).values for one in theta.reshape(-1, *minimum.theta.shape)]
        return np.reshape(rows, theta.shape[:-1]) / uncertainty.variances

    places = np.flatnonzero(model.parameters.free & model.parameters.is_coefficient)
    reaches = critical_value(uncertainty.df, model.spec.level)
    sizes = np.abs(_skews(model, values, minimum.theta, roots, places, _AT_A_MINIMUM)) * reaches
    heights = np.ones(minimum.theta.shape)
    for place, size in zip(places.tolist(), sizes, strict=True):
        members = np.flatnonzero(~(size <= SUSPECT))
        if members.size:
            heights[members, place] = _stack_heights(uncertainty, members, place) / reaches[members]
    return heights


def _tried(fit: Fit) -> Indices:
    """Return the places in θ of the parameters whose skew is worth the time."""
    model = fit.model
    if model.is_quadratic or not model.has_likelihood or fit.linearization.is_sparse:
        return np.empty(0, np.intp)
    places = fit.coefficients
    if len(places) > MAX_PARAMETERS:
        sharing = fit.frame.sharing
        return np.intersect1d(places, sharing.shared_places if sharing else []).astype(np.intp)
    return places


def _skews(
    model: Model,
    values: Callable[[Floats], Floats],
    theta: Floats,
    roots: Floats,
    places: Indices,
    stencil: Floats,
) -> Floats:
    """Return the skew of some parameters, on the scale of their intervals, as `[parameter, ...]`.

    θ is one vector or `[member, parameter]`.
    `values` is the objective over the noise's variance, and `roots` is the covariance's root.
    """
    own = roots[..., places, :]
    errors = np.sqrt(np.vecdot(own, own))
    # Along each of these, one parameter moves by its standard error and the others follow it.
    paths = (own / errors[..., None] @ roots.mT).swapaxes(0, -2)
    offsets, weights = stencil
    skews = values(theta + np.multiply.outer(offsets, paths)).T.dot(weights)
    on_log_scale = model.frame.statement.positive
    for index, place in enumerate(places.tolist()):
        if model.parameters.names[place] in on_log_scale:
            skews[..., index] += errors[..., index] / theta[..., place] / 2
    return np.asarray(skews.T)


def _wald_ends(model: Model, place: int, values: Floats, errors: Floats, df: Floats) -> Floats:
    """Return one parameter's intervals as `[member, end]`, with NaN for an end out of bounds."""
    parameters = model.parameters
    name = parameters.names[place]
    ends = wald_table(model, [name], values[:, None], errors[:, None], df[:, None])[:, 0, 4:]
    is_inside = (parameters.lower[place] < ends) & (ends < parameters.upper[place])
    return np.where(is_inside, ends, np.nan)


def _height_at_ends(fit: Fit, place: int, error: float) -> float:
    assert fit.uncertainty
    df = np.array([fit.uncertainty.df])
    (ends,) = _wald_ends(fit.model, place, fit.best_theta[[place]], np.array([error]), df)
    profile = profile_of(fit, place)
    heights = [height_at(profile, end) for end in ends[~np.isnan(ends)]]
    return min(heights, default=np.inf) / fit.uncertainty.critical


def _stack_heights(uncertainty: StackUncertainty, members: Indices, place: int) -> Floats:
    """Refit some members with one parameter held at each end, and return the lower height."""
    minimum = uncertainty.minimum
    model = minimum.stack.model
    errors = uncertainty.std_errors[members, place]
    ends = _wald_ends(model, place, minimum.theta[members, place], errors, uncertainty.df[members])
    twice = np.repeat(members, 2)
    is_held = np.arange(len(model.parameters)) == place
    stack = replace(minimum.stack.select(twice), held=is_held)
    theta = minimum.theta[twice]
    roots = minimum.stack.directions @ uncertainty.roots[twice]
    covariances = np.einsum("mij,mj->mi", roots, roots[:, place])
    moves = ends.reshape(-1, 1) - theta[:, [place]]
    # The others start where they would follow it to, unless they are better off where they are.
    following = model.parameters.clip(theta + moves * covariances / covariances[:, [place]])
    staying, following = (np.where(is_held, ends.reshape(-1, 1), one) for one in (theta, following))
    is_better = stack.at(following).values < stack.at(staying).values
    starts = np.where(is_better[:, None], following, staying)
    values = descend(stack, starts)[1] if stack.free.any() else stack.at(starts).values
    rises = np.maximum(values - minimum.values[twice], 0) / uncertainty.variances[twice]
    return np.asarray(np.sqrt(rises).reshape(-1, 2).min(axis=1))
