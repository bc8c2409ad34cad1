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
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed
from regstudio.fitting.diagnosis.plateaus import missing_plateau
from regstudio.fitting.diagnosis.skew import heights_at_ends, least_heights
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import can_test
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.uncertainty.stacked import StackUncertainty
from regstudio.optimizers.loop import Status

CODE = "poorly-determined"
LEAST_HEIGHT = 0.7
"""A Wald interval is too short if the profile at its end has under this share of its due height."""
FLAT_SIGNIFICANCE = 0.01
"""A curve is no better than a flat line unless the F test between them has a lower p-value."""
_UNFINISHED = (Status.STALLED, Status.MAX_STEPS, Status.NO_OPTIMUM)
_USE_THE_PROFILE = Remedy("Use profile intervals", {"intervals": "profile"})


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
    placing = [name for one in positions for name in fit.parameters.named(one.places)]
    if placing and _has_one_curve(fit.model) and _is_flat(fit):
        mean = "mean" if len(placing) > 1 else "means"
        message = f"The curve fits no better than a flat line, so {listed(placing)} {mean} nothing."
        yield Note(CODE, f"{message} The data show no clear response.")
        return

    findings = [finding for one in positions for finding in _outside(fit, one)]
    heights = heights_at_ends(fit) if fit.converged else {}
    short = [name for name, height in heights.items() if height < LEAST_HEIGHT]
    if short:
        own = "their Wald intervals say" if len(short) > 1 else "its Wald interval says"
        findings.append(f"The data determine {listed(short)} less well than {own}.")
    plateau = missing_plateau(fit) if findings or has_failed else None
    has_profile = fit.spec.intervals == "profile"
    if plateau:
        findings.append(
            f"The data stop short of the plateau {plateau.name}. Measure at {plateau.side} "
            f"{plateau.predictor}, or fix {plateau.name} at a value that you know."
        )
    elif short and has_profile and len(findings) == 1:  # the intervals on show are the right ones
        return
    profile = _USE_THE_PROFILE if fit.converged and not has_profile else None
    remedies = [one for one in (plateau and plateau.remedy, profile) if one]
    if findings:
        yield Note(CODE, " ".join(findings), *remedies)


def may_be_poorly_determined(uncertainty: StackUncertainty) -> Mask:
    """Say which members of a stack may get the note."""
    minimum = uncertainty.minimum
    stack = minimum.stack
    model = stack.model
    if model.frame.has_terms and model.is_plain_least_squares:
        return np.zeros(len(stack), bool)
    is_flagged = least_heights(uncertainty) < LEAST_HEIGHT
    for position in _positions(model, model.frame.rows[stack.places]):
        values = minimum.theta[:, position.places[0]]
        is_flagged |= (values < position.low) | (values > position.high)
        rank = _coefficient_count(model.parameters)
        if model.by_squares:
            is_flagged |= _is_no_better(stack.total_squares, minimum.values, rank, stack.counts)
        else:
            gains = -minimum.values - 2 * minimum.log_likelihoods_at(stack.y_means)
            is_flagged |= _gains_nothing(gains, rank)
    return is_flagged


def _positions(model: Model, rows: Indices) -> list[Position]:
    """Return the free midpoints and centers of a model's curves, at some rows of its table."""
    frame = model.frame
    positions = []
    for part in frame.statement.components:
        own = part.curve.peak[0] if part.curve.peak else part.curve.midpoint
        if not own or parameters_in(part.argument) or not names(part.argument):
            continue
        name = part.name_of(own)
        places = model.parameters.places_of(
            frame.sharing.spread({name: None}) if frame.sharing else [name]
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


def _outside(fit: Fit, position: Position) -> Iterator[str]:
    values = fit.best_theta[position.places]
    sides = {"above the highest": values > position.high, "below the lowest": values < position.low}
    for side, is_beyond in sides.items():
        if beyond := fit.parameters.named(position.places[is_beyond]):
            lies, it_is = ("lie", "they are") if len(beyond) > 1 else ("lies", "it is")
            yield f"{listed(beyond)} {lies} {side} {position.axis}, so {it_is} extrapolated."


def _has_one_curve(model: Model) -> bool:
    """Say whether a flat line is what the model would be without its curve."""
    return len(model.frame.statement.predictors) == 1 and model.family.has_mean


def _is_flat(fit: Fit) -> bool:
    frame = fit.frame
    rank = _coefficient_count(fit.parameters)
    if fit.family.reduces_to_squares:
        total = np.array(frame.total_squares)
        return bool(_is_no_better(total, np.array(fit.least_rss), rank, np.array(len(frame))))
    if not fit.model.by_likelihood:
        return False
    flat = fit.family.log_likelihood_at(frame.y_mean, frame.data, fit.noise)
    return bool(_gains_nothing(np.array(2 * (fit.loss.log_likelihood(fit.best) - flat)), rank))


def _coefficient_count(parameters: ParameterSet) -> int:
    return int((parameters.free & parameters.is_coefficient).sum())


def _gains_nothing(statistics: Floats, rank: int) -> Mask:
    """Say which curves a likelihood-ratio test cannot tell from the mean."""
    return np.asarray(special.chdtrc(max(rank - 1, 1), np.abs(statistics)) > FLAT_SIGNIFICANCE)


def _is_no_better(total: Floats, rss: Floats, rank: int, rows: Indices) -> Mask:
    """Say which curves an F test cannot tell from the mean.

    One that is far worse than the mean has been kept from it, as by a plateau that is fixed.
    """
    extra = max(rank - 1, 1)
    df = rows - rank
    statistic = (total - rss) / extra / (rss / df)
    is_near = special.fdtrc(extra, df, np.abs(statistic)) > FLAT_SIGNIFICANCE
    return np.asarray(is_near & (df > 2))
