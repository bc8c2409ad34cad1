"""Whether the residuals of an equation plainly hold something that it should have caught.

The equation then lacks a part, or the run has ended in the wrong minimum.
"""

from collections.abc import Iterator

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.neighbors import neighbor_z, stacked_neighbor_z
from regstudio.compute.products import root_weighted
from regstudio.data.scope import counts_at
from regstudio.feedback.notes import Note
from regstudio.fitting.diagnosis.remedies import SEARCH_FOR_A_START
from regstudio.fitting.diagnosis.sample import Residuals, dots
from regstudio.fitting.diagnosis.shapes import MIN_POINTS, ResidualShape, shapes_in
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_columns
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import StackMinimum
from regstudio.models.predictors.equation import EquationPredictor

MAX_ROWS = 4000
"""The most rows that are looked at. Of more, a random sample is taken."""
MAX_COLUMNS = 3
SUSPECT_Z = 2.5
"""Shapes are looked for if neighbors are correlated by this many standard errors."""
WEAK_SHARE = 0.8
"""A fit is weak if it leaves more than this share of the variance, however significant it is."""
SMOOTH = 0.94
SMOOTH_IF_WEAK = 0.85
"""Residuals are a curve, and no noise, if their smooth part has more than this share of the RSS."""
ROOM = 0.9
"""The factor by which a stack eases each threshold, so that it hides no note."""


def poor_fit_notes(fit: Fit) -> Iterator[Note]:
    """Yield a note if an equation has converged and left a plain shape in its residuals."""
    if not fit.converged or fit.linearization.is_perfect:
        return
    if _equation_to_check(fit.model) is None or len(fit.frame) < MIN_POINTS:
        return
    is_whole = len(fit.frame) <= MAX_ROWS or fit.frame.joint
    yield from _notes(fit.model, fit.best_theta, fit.best_residuals if is_whole else None)


def _notes(model: Model, theta: Floats, residuals: Floats | None = None) -> Iterator[Note]:
    """Yield the note on one fit. Unless its residuals are given, a sample of them is computed."""
    if residuals is None:
        if len(model.frame) > MAX_ROWS:
            places = np.random.default_rng(0).choice(len(model.frame), MAX_ROWS, replace=False)
            model = model.take(np.sort(places))
        residuals = model.frame.y - model.fitted(theta)
    frame = model.frame
    equation = _equation_to_check(model)
    assert equation
    weights = model.weights_at(theta)
    if model.family.mean_sets_spread:
        scores = {"mean": model.fitted(theta), **model.noise_in(theta)}
        weights = weights / model.family.variance(scores)
    errors = root_weighted(residuals, weights)

    deviations = root_weighted(frame.y - frame.y.dot(weights) / weights.sum(), weights)
    is_weak = errors.dot(errors) > WEAK_SHARE * deviations.dot(deviations)
    # A fast wave leaves no likeness between neighbors.
    may_hide_a_wave = equation.compiled.has_waves or (is_weak and not equation.compiled.is_linear)
    shapes: list[ResidualShape] = []
    for name in continuous_columns(frame.ungrouped)[:MAX_COLUMNS]:
        x = counts_at(frame.table.by_name[name], frame.rows)
        if may_hide_a_wave or neighbor_z(x, errors) > SUSPECT_Z:
            jacobian = root_weighted(_jacobian(model, theta), weights)
            shapes += shapes_in(name, x, errors, jacobian, SMOOTH_IF_WEAK if is_weak else SMOOTH)
    if shapes and not _is_rounding(frame.y, residuals):
        yield _note(model, max(shapes), is_weak)


def stack_poor_fit_notes(minimum: StackMinimum, residuals: Residuals) -> dict[int, list[Note]]:
    """Return the note of each member of a stack that has left a plain shape."""
    stack = minimum.stack
    equation = _equation_to_check(stack.model)
    if equation is None:
        return {}
    is_suspect = np.full(len(stack), equation.compiled.has_waves)
    if not equation.compiled.is_linear:
        scales = residuals.scales
        responses = scales * residuals.fitted + residuals.errors
        totals = dots(responses, responses) - dots(responses, scales) ** 2 / dots(scales, scales)
        is_suspect |= residuals.rss > ROOM * WEAK_SHARE * totals
    for x in list(residuals.predictors.values())[:MAX_COLUMNS]:
        is_suspect |= stacked_neighbor_z(x, residuals.errors, residuals.present) > ROOM * SUSPECT_Z
    suspects = np.flatnonzero(is_suspect & (residuals.counts >= MIN_POINTS)).tolist()
    return {one: list(_notes(stack.model_of(one), minimum.theta[one])) for one in suspects}


def _equation_to_check(model: Model) -> EquationPredictor | None:
    """Return a model's equation, if it has one for the mean of a measurement or a count."""
    if not model.family.has_residuals or model.frame.classes:
        return None
    return model.frame.ungrouped.equation


def _jacobian(model: Model, theta: Floats) -> Floats:
    """Return how the mean follows each free coefficient.

    Groups that are fitted together may have too many coefficients for that, and get none.
    """
    if model.frame.joint:
        return np.empty((0, len(model.frame)))
    free = model.parameters.free[model.parameters.is_coefficient]
    return np.asarray(model.mean.derivatives(model.coefficients_in(theta)).jacobian[free])


def _is_rounding(y: Floats, residuals: Floats) -> bool:
    """Say whether the residuals are within the last digit of y, whose rounding makes shapes."""
    last_digit = np.diff(np.unique(y)).min(initial=np.ptp(y))
    is_rounded = last_digit < np.ptp(y) / 10  # and not a few levels, such as those of a step
    size = np.abs(residuals).max()
    return bool((is_rounded and size < last_digit) or size < 1e-4 * np.ptp(y))


def _note(model: Model, shape: ResidualShape, is_weak: bool) -> Note:
    opening = "The fit is little better than a flat line, and its" if is_weak else "The"
    message = (
        f"{opening} residuals still hold {shape.description}, which would explain "
        f"{shape.share:.0%} of what is left. The estimates and intervals may be far off."
    )
    if model.spec.start:
        advice = "The start may have led to the wrong minimum, or the equation may lack a part."
        return Note("poor-fit", f"{message} {advice}", SEARCH_FOR_A_START)
    advice = "Add that to the equation or, if it is there already, give it a start."
    return Note("poor-fit", f"{message} {advice}")
