"""The cross-validated error by which fits are compared."""

import math
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.expressions.evaluate import is_aggregate
from regstudio.expressions.tree import Call, Node, walk
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import Prediction, predict
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack import ModelStack, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of
from regstudio.fitting.resolve.values import check_part
from regstudio.fitting.result import FitResult
from regstudio.models.splines import df_of
from regstudio.models.statement import Statement
from regstudio.optimizers.loop import Status
from regstudio.studies.scoring import Score, score_of
from regstudio.studies.splits import Division

FOLDS = 10
MAX_ROWS = 20_000
TOLERANCE = 1e-10
"""How near its minimum a stack brings the fit to each fold, in standard errors."""


def cross_validated(result: FitResult, seed: int, progress: Progress) -> float:
    """Return the mean loss of a row under the fit to the other folds, or NaN if a refit fails.

    The loss is the squared error, or where there are no residuals the negative log-likelihood.
    Fits of the same rows get the same folds.
    """
    rows = np.unique(np.concatenate([fit.frame.rows for fit in result.fits]))
    chosen = np.random.default_rng(seed).permutation(rows)[:MAX_ROWS]
    folds = np.full(len(result.fit.frame.table), -1)
    folds[chosen] = np.arange(len(chosen)) % FOLDS
    if _learns_from_its_rows(result.fit.frame.ungrouped.statement):
        tests = [folds[chosen] == fold for fold in range(min(FOLDS, len(chosen)))]
        return _from_scratch(result, Division.of_rows(result, chosen, tests), progress)

    total = 0.0
    count = 0.0
    for fit in result.fits:
        own = folds[fit.frame.rows]
        used = np.unique(own[own >= 0])
        trainings = [np.flatnonzero((own != fold) & (own >= 0)) for fold in used]
        for fold, training, theta in zip(used, trainings, _stacked(fit, trainings), strict=True):
            held_out = fit.model.take(np.flatnonzero(own == fold))
            if theta is not None:
                losses = _losses(held_out, theta, held_out.fitted(theta))
            elif refit := _refitted(fit, training, progress):
                losses = _losses(held_out, refit.best_theta, _fitted_by(refit, held_out))
            else:
                return math.nan
            total += float(held_out.frame.frequencies @ losses)
            count += held_out.frame.observations
    return total / count


def _learns_from_its_rows(statement: Statement) -> bool:
    """Say whether a model has a summary or a spline, whose value or knots depend on the rows."""
    parts = (part for node in statement.right_side for part in walk(node))
    return any(is_aggregate(part) or df_of(part) or _is_scaled(part) for part in parts)


def _is_scaled(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "scale"


def _from_scratch(result: FitResult, division: Division, progress: Progress) -> float:
    """Return the mean loss when each fold's model is built anew from its training rows."""
    spec = result.spec.run_by("auto", outliers=None)  # the outliers are in no fold
    scores = []
    for part in division.parts:
        try:
            refit = division.trained(part, spec, progress.nested())
        except InputError:
            return math.nan
        scores.append(score_of(refit, division.table, part.test))
        has_every_class = refit.fit.frame.classes == result.fit.frame.classes
        if scores[-1].unscored or not (refit.converged and has_every_class):
            return math.nan
    outcomes = Score.pooled(scores).outcomes
    if not result.fit.family.has_residuals:
        return outcomes.measures()["log_loss"]
    if outcomes.probabilities is not None:
        outcomes = replace(outcomes, mean=outcomes.probabilities[1])
    return outcomes.measures()["mse"]


@quietly
def _stacked(fit: Fit, trainings: list[Indices]) -> list[Floats | None]:
    """Refit to all the sets of rows at once. Return θ for those that reach a plain minimum."""
    model = fit.objective.bounded_model
    # A closed form is as quick alone, and keeps more digits.
    is_worth_it = can_stack(model, len(fit.frame)) and not fit.closed_form
    if not (is_worth_it and trainings and all(map(len, trainings))):
        return [None] * len(trainings)
    minimum = minimum_of(ModelStack.of(model, trainings), fit.best_theta, TOLERANCE)
    pairs = zip(minimum.theta, minimum.is_plain, strict=True)
    return [theta if is_plain else None for theta, is_plain in pairs]


def _refitted(fit: Fit, places: Indices, progress: Progress) -> Fit | None:
    """Return the fit to some of the rows, if it can predict the others.

    Terms must converge, and determine as much as the whole. A curve may instead end at a limit,
    as when a rate is too fast to measure without the first row. A parameter that is left open
    might keep the value that the other rows gave it, so such a fit is made afresh.
    """
    frame = fit.frame.take(places)
    # A network that set out from its final weights would remember the rows of the fold.
    start = {} if fit.closed_form or fit.frame.network else fit.start_at(fit.best_theta)
    try:
        check_part(frame, fit.spec)
        refit = fit_frame(frame, fit.spec.run_by("auto", start=start), progress.nested())
        if not fit.model.is_penalized and len(refit.coefficients) < len(fit.coefficients):
            if frame.has_terms:
                return None
            refit = fit_frame(frame, fit.spec.run_by("auto"), progress.nested())
    except InputError:
        return None
    progress.report(progress.label, progress.fraction)  # a refit that was cut short is no failure
    is_at_a_limit = refit.status in (Status.STALLED, Status.NO_OPTIMUM) and not frame.has_terms
    return refit if refit.converged or is_at_a_limit else None


def _predicted(fit: Fit, frame: ModelFrame) -> Prediction:
    columns = (frame.table.by_name[name].take(frame.rows) for name in fit.frame.columns)
    return predict(fit, Table(tuple(columns)))


@quietly
def _fitted_by(fit: Fit, held_out: Model) -> Floats:
    if not fit.family.has_mean:
        return held_out.fitted(fit.best_theta)
    return _predicted(fit, held_out.frame).fit


@quietly
def _losses(held_out: Model, theta: Floats, fitted: Floats) -> Floats:
    if not held_out.family.has_residuals:
        return -held_out.log_likelihood.values(theta) / held_out.frame.frequencies
    return np.asarray((held_out.frame.y - fitted) ** 2)
