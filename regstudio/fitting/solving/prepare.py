"""Makes a model ready to run: its checks, its start, and the coordinates of its optimizer."""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats, any_of, are_equal, column_lengths, identity
from regstudio.compute.passes import found
from regstudio.compute.quiet import quietly
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, named_rows
from regstudio.fitting.linear.centering import centering_of
from regstudio.fitting.linear.least_squares import LeastSquares, factored, solve
from regstudio.fitting.linear.quick import quick_basis
from regstudio.fitting.model.frame import MANY_ROWS, ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.blocks import TOO_MANY
from regstudio.fitting.objective.coordinates import Coordinates, units_for
from regstudio.fitting.objective.loss import Loss, loss_of
from regstudio.fitting.objective.objective import Objective, PrefitChecks
from regstudio.fitting.objective.quadratic import QuadraticObjective
from regstudio.fitting.solving.cross_validation import with_strength_chosen
from regstudio.fitting.solving.scaling import (
    equilibrated,
    linear_coordinates,
    standardizing,
    whitening_of,
)
from regstudio.fitting.solving.separation import separation_note
from regstudio.fitting.solving.training import network_objective
from regstudio.fitting.starts.choose import Start, choose_start
from regstudio.fitting.starts.origin import offer_in_place_of_starts
from regstudio.models.spread_presets import BOTH


@quietly
def prepare(model: Model, progress: Progress) -> Loss:
    """Return the model's loss, with a start at which it is defined."""
    if model.frame.joint and model.parameters.exceeds_dense_limit:
        raise InputError(TOO_MANY)
    model = with_strength_chosen(model, progress)
    # The loss chooses a Gaussian's σ once the rest has a start. Until then any value serves.
    parameters = model.parameters
    is_waiting = ~parameters.in_objective & ~parameters.has_start
    if any_of(is_waiting):
        ones = parameters.clip(np.ones(len(parameters)))
        parameters = parameters.starting_at(np.where(is_waiting, ones, parameters.start))
    if model.has_closed_form:
        return loss_of(_quadratic(model, parameters, progress))
    if model.frame.network:
        objective = network_objective(model, parameters)
        _check_start(objective)
        return loss_of(objective)
    return loss_of(_general(model, parameters, progress))


def _quadratic(model: Model, parameters: ParameterSet, progress: Progress) -> Objective:
    solved = solve(model.frame, progress)
    coordinates, form = linear_coordinates(
        model, _without_redundant(model, parameters, solved), solved
    )
    return QuadraticObjective(model, coordinates, solved, form)


def _general(model: Model, parameters: ParameterSet, progress: Progress) -> Objective:
    frame = model.frame
    checks = PrefitChecks()
    standardized = whitened = identity(len(parameters))
    if frame.has_terms and model.is_penalized:  # redundant or separating columns do it no harm
        parameters = _without_constants(frame, parameters)
        standardized = whitened = standardizing(frame, parameters)
    elif frame.has_terms:
        factorization = None
        if not parameters.bounded[parameters.is_coefficient].any():
            factorization = _factorization(frame.with_one_score, progress)
            parameters = _without_redundant(model, parameters, factorization)
        # An optimizer that any units suit can make do with the rows that were factored.
        rows = factorization.frame if factorization and model.optimizer.invariant else frame
        standardized = whitened = standardizing(rows, parameters)
        if factorization:
            whitened = whitening_of(factorization, standardized, frame.column_places)
        separation = separation_note(model, parameters, standardized, progress)
        checks = PrefitChecks(factorization, separation)

    trial = Objective(model, Coordinates(parameters, whitened), checks)
    theta, notes = _start_of(trial, progress)

    if model.optimizer.invariant:
        unscale = whitened
    else:
        unscale = standardized if model.spec.standardize else identity(len(parameters))
    if frame.equation and not model.by_squares and model.spec.standardize:
        unscale = unscale * units_for(theta, frame.equation)
    objective = trial
    if unscale is not whitened or not are_equal(theta, parameters.start):
        objective = trial.in_coordinates(Coordinates(parameters.starting_at(theta), unscale))
    if _needs_equilibrating(objective):
        objective = objective.in_coordinates(equilibrated(objective))
    objective.checks = replace(checks, notes=notes)
    _check_start(objective)
    return objective


def _start_of(objective: Objective, progress: Progress) -> Start:
    """Choose a start, and bring it within the ranges and the orders of any library curves."""
    if not objective.model.frame.statement.components:
        return choose_start(objective, progress)
    parameters = objective.parameters
    start = choose_start(objective.under(parameters.with_started_orders_lifted()), progress)
    return start._replace(theta=parameters.clip(start.theta))


def _needs_equilibrating(objective: Objective) -> bool:
    """Say whether the parameters that are not those of terms must be brought to like sizes.

    An optimizer that any units suit needs it only to keep the squares of a Jacobian in range.
    """
    model = objective.model
    if not model.spec.standardize:
        return False
    if model.frame.has_terms and not model.parameters.is_noise.any():
        return False
    if not model.optimizer.invariant:
        return True
    if not model.is_plain_least_squares:
        return False
    if objective.count > MANY_ROWS:  # to equilibrate takes only some of the rows
        return True
    matrix, _ = objective.linearized(objective.start)  # the first step needs it anyway
    return not all(1e-20 < size < 1e20 for size in column_lengths(matrix).tolist())


def _factorization(frame: ModelFrame, progress: Progress) -> LeastSquares:
    """Factor X. Columns that are plainly independent in some of the rows are so in all of them."""
    stride = len(frame) // (2 * MANY_ROWS)
    if stride > 2:
        some = frame.take(np.arange(0, len(frame), stride | 1))
        if basis := quick_basis(some.less_offset, centering_of(some)):
            return LeastSquares(some, basis, {})
    return factored(frame, progress)


def _without_redundant(
    model: Model, parameters: ParameterSet, factorization: LeastSquares
) -> ParameterSet:
    """Fix at 0 the coefficient of each column that repeats earlier ones."""
    places = model.frame.column_places[:, list(factorization.redundant)]
    redundant = np.isin(np.arange(len(parameters)), places)
    return parameters.fixing(redundant, np.where(redundant, 0, parameters.start))


def _without_constants(frame: ModelFrame, parameters: ParameterSet) -> ParameterSet:
    """Fix at 0 the coefficient of a constant column, since a free intercept does its work."""
    if not frame.has_intercept or parameters.bounded[frame.column_places[:, 0]].any():
        return parameters
    places = frame.column_places[:, frame.matrix.constant_columns()]
    is_idle = np.isin(np.arange(len(parameters)), places) & ~parameters.bounded
    return parameters.fixing(is_idle, np.where(is_idle, 0, parameters.start))


def _check_start(objective: Objective) -> None:
    """Name the rows in which the model is undefined at its start, if there are any."""
    # The run needs the value at its start anyway, and where that is finite so is every row.
    if np.isfinite(objective.value(objective.start)):
        return
    data = objective.terms.data
    theta = objective.parameters.start[data.places]
    bad = found(lambda rows: ~np.isfinite(data.function.take(rows).values(theta)), objective.count)
    _check_spread(objective.model, objective.parameters.start)
    if bad.size:
        pairs = zip(data.function.names, theta, strict=True)
        values = listed([f"{name} = {short(value, 4)}" for name, value in pairs])
        numbers = np.unique(data.frame.rows[bad])
        rows = named_rows(numbers, numbers.size)
        fault = f"The model is undefined or infinite in {rows} at the start, {values}."
        if (offer := offer_in_place_of_starts(objective)) and offer.remedy:
            raise MendableError(f"{fault} {offer.message}", offer.remedy)
        raise InputError(f"{fault} Give another start, or correct or exclude those rows.")


def _check_spread(model: Model, theta: Floats) -> None:
    """Name the rows in which a spread is not positive, though the model itself is defined."""
    spread = model.frame.spread
    if spread is None or not np.isfinite(fitted := model.fitted(theta)).all():
        return
    bad = np.flatnonzero(~(model.weights_at(theta) > 0))
    if not bad.size:
        return
    rows = named_rows(model.frame.rows[bad], bad.size)
    fault = f"An SD must be above 0, but the spread {spread.quantity.label} is not in {rows}"
    if spread.follows_the_fit and (fitted[bad] <= 0).all():
        raise MendableError(
            f"{fault}, where the fit is at or below 0. Give the spread a constant part.",
            Remedy("Add a constant part", {"spread": BOTH.text(model.names_taken)}),
        )
    raise InputError(f"{fault}. Change the spread or its start, or exclude those rows.")
