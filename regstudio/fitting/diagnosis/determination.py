"""Names the parameters that the data do not settle, and says what is missing.

Three things show one: its profile disagrees with its Wald interval, it is a curve's midpoint that
lies outside the data, or it is the midpoint of a curve that is no better than a flat line.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.data.table import Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import names, parameters_in, text_of
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed
from regstudio.fitting.diagnosis.plateaus import missing_plateau
from regstudio.fitting.diagnosis.remedies import USE_PROFILE
from regstudio.fitting.diagnosis.skew import heights_at_ends, stack_heights_at_ends
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import can_test
from regstudio.fitting.linear.f_test import p_value_of_gain
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.stack_minimum import StackMinimum
from regstudio.fitting.uncertainty.stacked import StackUncertainty
from regstudio.optimizers.loop import Status

CODE = "poorly-determined"
LEAST_HEIGHT = 0.7
"""A Wald interval is too short if the profile at its end has under this share of its due height."""
MIDPOINT_SIGNIFICANCE = 0.01
"""A midpoint means something only if a test tells its curve from the mean at this level."""
_UNFINISHED = (Status.STALLED, Status.MAX_STEPS, Status.NO_OPTIMUM)


class Position(NamedTuple):
    """The parameters that place one library curve along its x: one, or one for each group."""

    places: Indices
    """Where in θ they are."""
    axis: str
    low: Floats
    high: Floats
    """The range of x in the data, which for a stack is each member's own."""


def determination_notes(fit: Fit) -> Iterator[Note]:
    """Yield one note on all that is poorly determined, also where a run has failed for it."""
    has_failed = fit.status in _UNFINISHED and not fit.model.is_watched and not fit.spec.max_steps
    if not (has_failed or (fit.converged and can_test(fit))):
        return
    positions = _positions(fit.model, fit.frame.rows)
    if positions and _has_one_curve(fit.model) and _has_no_midpoint(fit):
        yield _flat_note(fit.model, positions)
        return
    heights = heights_at_ends(fit) if fit.converged else {}
    short = [name for name, height in heights.items() if height < LEAST_HEIGHT]
    yield from _notes(fit.model, fit.best_theta, positions, short, has_failed)


def stack_determination_notes(uncertainty: StackUncertainty) -> dict[int, list[Note]]:
    """Return the note of each member of a stack that gets one."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    model = stack.model
    if model.is_quadratic:
        return {}
    is_short = stack_heights_at_ends(uncertainty) < LEAST_HEIGHT
    positions = _positions(model, model.frame.rows[stack.places])
    is_flat = np.zeros(len(stack), bool)
    if positions and _has_one_curve(model):
        is_flat = _have_no_midpoint(minimum)
    is_flagged = is_short.any(axis=1) | is_flat
    for position in positions:
        values = minimum.theta[:, position.places[0]]
        is_flagged |= (values < position.low) | (values > position.high)

    def notes_of(member: int) -> list[Note]:
        if is_flat[member]:
            return [_flat_note(model, positions)]
        own = [one._replace(low=one.low[member], high=one.high[member]) for one in positions]
        short = model.parameters.named(is_short[member])
        return list(_notes(stack.model_of(member), minimum.theta[member], own, short, False))

    return {member: notes_of(member) for member in np.flatnonzero(is_flagged).tolist()}


def _flat_note(model: Model, positions: list[Position]) -> Note:
    placing = [name for one in positions for name in model.parameters.named(one.places)]
    mean = "mean" if len(placing) > 1 else "means"
    message = f"The curve fits no better than a flat line, so {listed(placing)} {mean} nothing."
    return Note(CODE, f"{message} The data show no clear response.")


def _notes(
    model: Model, theta: Floats, positions: list[Position], short: list[str], has_failed: bool
) -> Iterator[Note]:
    """Yield the note of one fit, given the parameters whose Wald intervals are too short."""
    findings = [finding for one in positions for finding in _outside(model, theta, one)]
    if short:
        own = "their Wald intervals say" if len(short) > 1 else "its Wald interval says"
        findings.append(f"The data determine {listed(short)} less well than {own}.")
    plateau = missing_plateau(model, theta) if findings or has_failed else None
    has_profile = model.spec.intervals == "profile"
    if plateau:
        findings.append(
            f"The data stop short of the {plateau.title}. Measure at {plateau.side} "
            f"{plateau.predictor}, or fix {plateau.name} at a value that you know."
        )
    elif short and has_profile and len(findings) == 1:  # the intervals on show are the right ones
        return
    profile = None if has_failed or has_profile else USE_PROFILE
    remedies = [one for one in (plateau and plateau.remedy, profile) if one]
    if findings:
        yield Note(CODE, " ".join(findings), *remedies)


def _positions(model: Model, rows: Indices) -> list[Position]:
    """Return the free midpoints and centers of a model's curves, at some rows of its table."""
    frame = model.frame
    positions = []
    for part in frame.statement.components:
        own = part.curve.position
        if not own or parameters_in(part.argument) or not names(part.argument):
            continue
        name = part.name_of(own)
        places = model.parameters.places_of(
            frame.sharing.per_group({name: None}) if frame.sharing else [name]
        )
        columns = (frame.table.by_name[one].take(rows.ravel()) for one in names(part.argument))
        x = numbers(part.argument, frame.scope_for(Table(tuple(columns)))).reshape(rows.shape)
        # A dose of 0 is a control, which says nothing of where the curve rises.
        counts = np.isfinite(x) & ((x > 0) | (not part.curve.log_x))
        low = x.min(axis=-1, where=counts, initial=np.inf)
        high = x.max(axis=-1, where=counts, initial=-np.inf)
        if (free := places[model.parameters.free[places]]).size:
            positions.append(Position(free, text_of(part.argument), low, high))
    return positions


def _outside(model: Model, theta: Floats, position: Position) -> Iterator[str]:
    values = theta[position.places]
    sides = {"above the highest": values > position.high, "below the lowest": values < position.low}
    for side, is_beyond in sides.items():
        if beyond := model.parameters.named(position.places[is_beyond]):
            lies, it_is = ("lie", "they are") if len(beyond) > 1 else ("lies", "it is")
            yield f"{listed(beyond)} {lies} {side} {position.axis}, so {it_is} extrapolated."


def _has_one_curve(model: Model) -> bool:
    """Say whether a flat line is what the model would be without its curve."""
    return len(model.frame.statement.predictors) == 1 and model.family.has_mean


def _has_no_midpoint(fit: Fit) -> bool:
    """Say whether a curve cannot be told from the mean, so that it could be placed anywhere."""
    frame = fit.frame
    rank = _coefficient_count(fit.parameters)
    if fit.family.reduces_to_squares:
        total = np.array(frame.total_squares)
        return bool(_is_no_better(total, np.array(fit.least_rss), rank, np.array(len(frame))))
    if not fit.model.by_likelihood:
        return False
    data = frame.data._replace(weights=fit.weights)
    flat = fit.family.log_likelihood_at(data.mean(), data, fit.noise)
    return bool(_gains_nothing(np.array(2 * (fit.loss.log_likelihood(fit.best) - flat)), rank))


def _have_no_midpoint(minimum: StackMinimum) -> Mask:
    """Say which members of a stack have a curve that cannot be told from their mean."""
    stack = minimum.stack
    rank = _coefficient_count(stack.model.parameters)
    if stack.model.by_squares:
        return _is_no_better(stack.total_squares, minimum.values, rank, stack.counts)
    return _gains_nothing(-minimum.values - 2 * minimum.log_likelihoods_at(stack.y_means), rank)


def _coefficient_count(parameters: ParameterSet) -> int:
    return int((parameters.free & parameters.is_coefficient).sum())


def _gains_nothing(statistics: Floats, rank: int) -> Mask:
    """Say which curves a likelihood-ratio test cannot tell from the mean."""
    return np.asarray(special.chdtrc(max(rank - 1, 1), np.abs(statistics)) > MIDPOINT_SIGNIFICANCE)


def _is_no_better(total: Floats, rss: Floats, rank: int, rows: Indices) -> Mask:
    """Say which curves an F test cannot tell from the mean.

    One that is far worse than the mean has been kept from it, as by a plateau that is fixed.
    """
    df = rows - rank
    p_values = p_value_of_gain(np.abs(total - rss), max(rank - 1, 1), rss, df)
    return np.asarray((p_values > MIDPOINT_SIGNIFICANCE) & (df > 2))
