"""Finds outliers by ROUT (Motulsky and Brown, 2006).

A robust fit, which takes the noise to be Lorentzian, is hardly moved by a few wild rows. Its
largest residuals are then tested together, at a false discovery rate Q. The rest are fitted as
usual.

We add a check, because with few rows for each parameter the robust SD is often too small: a row
goes only if the least-squares fit to the rest also fails to predict it.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError, MendableError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import counted, named_rows
from regstudio.fitting.estimation import fit_frame, fit_reweighting
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import reweighted
from regstudio.fitting.resolve.values import check_part
from regstudio.models.terms import MAX_PARAMETERS

WITHIN_ONE_SD = 0.6827
MAX_SHARE = 0.3
"""The greatest share of the rows that can be outliers."""
MAX_ROUNDS = 30
TOLERANCE = 0.01
"""The robust fit has settled when no residual changes by this share of their robust SD."""
LENIENCY = 2
"""The check's false discovery rate, as a multiple of Q. It is to catch only ROUT's plain errors."""
ROUNDING = 1e-9
"""The least robust SD, as a share of the size of a typical response."""

KEEP_ALL = Remedy("Keep every row", {"outliers": None})


class RobustFit(NamedTuple):
    """A robust fit, with its weighted residuals and their robust SD."""

    model: Model
    """The model, with the weights that it had there."""
    theta: Floats
    errors: Floats
    sd: float


def pilot_request(spec: FitSpec) -> FitSpec:
    """Return the request for the fit to every row, which the robust fit sets out from."""
    return spec.run_by("auto", outliers=None, intervals="wald", derive={})


def without_outliers(frame: ModelFrame, spec: FitSpec, progress: Progress) -> ModelFrame:
    """Return the frame of a request with no groups, less the outliers if it asks for that."""
    if spec.outliers is None:
        return frame
    pilot = fit_reweighting(frame, pilot_request(spec), progress)
    frame = less_those_of([pilot], frame, spec.outliers, progress)
    try:
        check_part(frame, spec)
    except InputError as error:
        rows = named_rows(frame.outliers, len(frame.outliers))
        raise MendableError(f"ROUT removed {rows}. Then: {error}", KEEP_ALL) from None
    return frame


def less_those_of(
    pilots: Sequence[Fit], frame: ModelFrame, rate: float, progress: Progress
) -> ModelFrame:
    """Return a frame less the outliers of some fits to its rows, with a note that names them."""
    found = []
    for number, pilot in enumerate(pilots):
        progress.report("Looking for outliers", number / len(pilots))
        found.append(_outlying_rows(pilot, rate, progress))
    rows = np.sort(np.concatenate(found))
    if not rows.size:
        return frame
    note = Note(
        "outliers-removed",
        f"ROUT (Q = {percent(rate)}) removed {counted(len(rows), 'outlier')}: "
        f"{named_rows(rows, len(rows))}. The errors and tests are of the other rows alone.",
        KEEP_ALL,
    )
    rest = frame.take(np.flatnonzero(~np.isin(frame.rows, rows)))
    return replace(rest, outliers=rows, notes=(note, *frame.notes))


@quietly
def _outlying_rows(pilot: Fit, rate: float, progress: Progress) -> Indices:
    """Return the numbers in the table of the outliers among the rows of a least-squares fit."""
    if pilot.parameters.exceeds_dense_limit:
        raise InputError(f"Outliers can be removed only up to {MAX_PARAMETERS:,} parameters.")
    df = len(pilot.frame) - pilot.linearization.rank
    if df < 2:
        return pilot.frame.rows[:0]
    fits = [_robust_fit(pilot, start, df, progress) for start in _starts(pilot, progress)]
    robust = min(fits, key=lambda one: one.sd)
    count = len(pilot.frame)
    places = _discoveries(robust.errors / robust.sd, df, rate, count)
    while places.size:
        ratios, df = _against_the_rest(pilot, robust, places)
        confirmed = places[_discoveries(ratios, df, LENIENCY * rate, count)]
        if len(confirmed) == len(places):
            break
        places = confirmed
    return np.sort(pilot.frame.rows[places])


def _starts(pilot: Fit, progress: Progress) -> list[Floats]:
    """Return the fit's θ, and that of a fit with any response far beyond the others drawn in.

    One such response, as from a lost decimal point, can bend a curve too far to come back.
    """
    starts = [pilot.best_theta]
    y = pilot.frame.y
    low, high = np.quantile(y, [0.15, 0.85])
    drawn_in = np.clip(y, 2 * low - high, 2 * high - low)
    if not pilot.closed_form and low < high and (drawn_in != y).any():
        with suppress(InputError):
            frame = replace(pilot.frame, y=drawn_in)
            starts.append(fit_frame(frame, pilot.spec, progress.nested()).best_theta)
    return starts


def _robust_fit(pilot: Fit, theta: Floats, df: int, progress: Progress) -> RobustFit:
    """Minimize Σ log(1 + (residual/SD)²) by reweighted least squares, while the SD follows."""
    frame = pilot.frame
    model = pilot.objective.bounded_model
    least_sd = _least_sd(frame)
    errors = np.full(len(frame), np.inf)
    for _ in range(MAX_ROUNDS):
        progress.report("Looking for outliers", progress.fraction)
        fitted = model.fitted(theta)
        weights = _weights_at(frame, fitted)
        before = errors
        errors = (frame.y - fitted) * np.sqrt(weights)
        sd = max(float(np.quantile(np.abs(errors), WITHIN_ONE_SD)) * len(frame) / df, least_sd)
        if not np.abs(errors - before).max() > TOLERANCE * sd:
            break
        damped = replace(frame, weights=weights / (1 + (errors / sd) ** 2))
        objective = pilot.objective.of_model(replace(model, frame=damped))
        theta = objective.starting_at(theta).minimize(TOLERANCE, max_steps=10)
    return RobustFit(replace(model, frame=replace(frame, weights=weights)), theta, errors, sd)


def _least_sd(frame: ModelFrame) -> float:
    """Return a floor for the SD, so that no row is an outlier by its known σ or by rounding."""
    if frame.known_sigmas:
        return 1.0
    sizes = np.abs(frame.y) * np.sqrt(frame.weights)
    return ROUNDING * float(np.quantile(sizes, 0.85) or sizes.max() or 1.0)


def _against_the_rest(pilot: Fit, robust: RobustFit, places: Indices) -> tuple[Floats, int]:
    """Return some rows' errors of prediction from all the others, as t ratios, and their df."""
    model = robust.model
    rest = model.take(np.delete(np.arange(len(model.frame)), places))
    objective = pilot.objective.of_model(rest)
    theta = objective.starting_at(robust.theta).minimize(TOLERANCE)
    linearization = objective.linearization(objective.coordinates.point_of(theta))
    df = len(rest.frame) - linearization.rank
    if df < 1:
        return np.zeros(len(places)), 1
    sd = max(math.sqrt(linearization.value / df), _least_sd(model.frame))

    mean = model.mean.take(places).derivatives(model.coefficients_in(theta))
    along = mean.jacobian_along(linearization.directions[model.parameters.is_coefficient])
    variances = 1 / model.frame.weights[places] + (along**2).sum(axis=0)
    return (model.frame.y[places] - mean.values) / np.sqrt(variances) / sd, df


def _weights_at(frame: ModelFrame, fitted: Floats) -> Floats:
    """Return the weights. Those that follow the fit follow the robust one, where they can."""
    if frame.weights_follow_the_fit:
        with suppress(InputError):
            if len(moved := reweighted(frame, fitted)) == len(frame):
                return moved.weights
    return frame.weights


def _discoveries(ratios: Floats, df: int, rate: float, count: int) -> Indices:
    """Return the places of the t ratios that Benjamini and Hochberg reject, of `count` tests."""
    sizes = np.abs(ratios)
    largest = np.argsort(-sizes)[: int(MAX_SHARE * count)]
    p_values = 2 * special.stdtr(df, -sizes[largest])
    ranks = np.arange(1, len(largest) + 1)
    return largest[: ranks[p_values < rate * ranks / count].max(initial=0)]
