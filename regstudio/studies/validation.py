"""A fit's error on rows that it has not seen: by cross-validation, and on one test split."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.data.table import Table
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import text_of
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack import ModelStack, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import frame_of
from regstudio.fitting.resolve.values import check_part
from regstudio.fitting.result import FitResult

FOLDS = 10
MAX_ROWS = 20_000
TOLERANCE = 1e-10
"""How near its minimum a stack brings the fit to each fold, in standard errors."""
MAX_DEGREE = 10
MAX_STEPS = 5000
MAX_STEPS_SHOWN = 300


class Errors(NamedTuple):
    """The MSE on the training rows and on the test rows, at each of some steps or degrees."""

    along: Floats
    training: Floats
    test: Floats


def cross_validated(result: FitResult, seed: int, progress: Progress) -> float:
    """Return the mean loss of a row under the fit to the other folds, or NaN if a refit fails.

    The loss is the squared error, or for a density the negative log-likelihood.
    Fits of the same rows get the same folds.
    """
    rows = np.sort(np.concatenate([fit.frame.rows for fit in result.fits]))
    chosen = np.random.default_rng(seed).permutation(rows)[:MAX_ROWS]
    folds = np.full(len(result.fit.frame.table), -1)
    folds[chosen] = np.arange(len(chosen)) % FOLDS

    total = 0.0
    count = 0.0
    for fit in result.fits:
        own = folds[fit.frame.rows]
        used = np.unique(own[own >= 0])
        trainings = [np.flatnonzero((own != fold) & (own >= 0)) for fold in used]
        for fold, training, theta in zip(used, trainings, _stacked(fit, trainings), strict=True):
            held_out = fit.model.take(np.flatnonzero(own == fold))
            if theta is not None:
                losses = _losses(held_out, held_out.fitted(theta))
            elif refit := _refitted(fit, training, progress):
                losses = _losses(held_out, _fitted_by(refit, held_out))
            else:
                return math.nan
            total += float(held_out.frame.frequencies @ losses)
            count += held_out.frame.observations
    return total / count


class Split:
    """One fit's rows, divided at random into training rows and test rows."""

    def __init__(self, fit: Fit, share: float, seed: int) -> None:
        if not fit.family.has_mean:
            raise InputError("A test split needs a response to predict. Compare shows a density's.")
        if not 0 < share < 1:
            raise InputError("The share of test rows must lie between 0 and 100%.")
        order = np.random.default_rng(seed).permutation(len(fit.frame))[:MAX_ROWS]
        count = max(round(share * len(order)), 1)
        self.fit = fit
        self.test = np.sort(order[:count])
        self.training = np.sort(order[count:])

    def by_step(self, progress: Progress) -> tuple[Fit, Errors]:
        """Return a run on the training rows, and its errors. An unwatched fit runs by descent."""
        spec = self.fit.spec
        if not self.fit.model.is_watched:
            spec = spec.run_by("gd", max_steps=MAX_STEPS)
        run = self._trained(spec, progress)
        positions = run.trace.thinned(MAX_STEPS_SHOWN)
        steps = run.trace.steps[positions].astype(np.float64)
        return run, Errors(steps, *self._errors(run, positions))

    def at_the_minimum(self, run: Fit, progress: Progress) -> tuple[Fit, float, float]:
        """Return the model's fit to the training rows, with its training and its test MSE.

        That is the run of `by_step` only if the user chose its optimizer and it has converged.
        The errors are NaN if the automatic method does not converge either.
        """
        fit = run
        if not (self.fit.model.is_watched and run.converged):
            fit = self._trained(self.fit.spec.run_by("auto"), progress)
        if not fit.converged:
            return fit, math.nan, math.nan
        (training,), (test,) = self._errors(fit, np.array([fit.trace.last]))
        return fit, training, test

    def by_degree(self, progress: Progress) -> tuple[str, Errors]:
        """Return the first numeric predictor, and the errors of polynomials in it alone.

        They have the fit's own family and weights.
        """
        along = continuous_predictors(self.fit)
        if not along:
            return "", Errors(*np.empty((3, 0)))
        found = []
        for degree in range(MAX_DEGREE + 1):
            progress.report(f"Fitting degree {degree}", degree / MAX_DEGREE)
            with suppress(InputError):
                fit = self._polynomial(along[0], degree, progress.nested())
                if fit.converged and len(fit.coefficients) > degree:
                    (training,), (test,) = self._errors(fit, np.array([fit.trace.last]))
                    found.append((degree, training, test))
        return along[0], Errors(*np.array(found).reshape(-1, 3).T)

    def _trained(self, spec: FitSpec, progress: Progress) -> Fit:
        frame = self.fit.frame.take(self.training)
        check_part(frame, spec)
        return fit_frame(frame, spec, progress)

    def _polynomial(self, name: str, degree: int, progress: Progress) -> Fit:
        frame = self.fit.frame
        right_side = f"poly({quote_name(name)}, {degree})" if degree else "1"
        spec = self.fit.spec.run_by(
            "auto",
            model=f"{text_of(frame.statement.response)} ~ {right_side}",
            start={},
            fix={},
            x_sigma={
                one: sd for one, sd in self.fit.spec.x_sigma.items() if degree and one == name
            },
            bounds={},
            derive={},
            shared=(),
            by=None,
            where=None,
        )
        unused = np.ones(len(frame.table), bool)
        unused[frame.rows[self.training]] = False
        training = replace(
            frame_of(frame.table, spec, unused), weights=frame.weights[self.training]
        )
        return fit_frame(training, spec, progress)

    def _errors(self, run: Fit, positions: Indices) -> tuple[Floats, Floats]:
        """Return the training and the test MSE at some positions along a run's trace."""

        def on(places: Indices) -> Floats:
            part = self.fit.frame.take(places)
            prediction = _predicted(run, part)
            with np.errstate(all="ignore"):
                squares = ((part.y - prediction.at(at)) ** 2 for at in positions.tolist())
                return np.array([np.average(one, weights=part.frequencies) for one in squares])

        return on(self.training), on(self.test)


@np.errstate(all="ignore")
def _stacked(fit: Fit, trainings: list[Indices]) -> list[Floats | None]:
    """Refit to all the sets of rows at once. Return θ for those that reach a plain minimum."""
    model = replace(fit.model, parameters=fit.parameters)
    # A closed form is as quick alone, and keeps more digits.
    is_worth_it = can_stack(model, len(fit.frame)) and not fit.closed_form
    if not (is_worth_it and trainings and all(map(len, trainings))):
        return [None] * len(trainings)
    minimum = minimum_of(ModelStack.of(model, trainings), fit.best_theta, TOLERANCE)
    pairs = zip(minimum.theta, minimum.is_plain, strict=True)
    return [theta if is_plain else None for theta, is_plain in pairs]


def _refitted(fit: Fit, places: Indices, progress: Progress) -> Fit | None:
    """Return the fit to some of the rows, if it converges and determines as much as the whole."""
    frame = fit.frame.take(places)
    start = {} if fit.closed_form else fit.start_at(fit.best_theta)
    try:
        check_part(frame, fit.spec)
        refit = fit_frame(frame, fit.spec.run_by("auto", start=start), progress.nested())
    except InputError:
        return None
    progress.report(progress.label, progress.fraction)  # a refit that was cut short is no failure
    is_whole = refit.converged and len(refit.coefficients) >= len(fit.coefficients)
    return refit if is_whole else None


def _predicted(fit: Fit, frame: ModelFrame) -> Prediction:
    columns = (frame.table.by_name[name].take(frame.rows) for name in fit.frame.columns)
    return predict(fit, Table(tuple(columns)))


def _fitted_by(fit: Fit, held_out: Model) -> Floats:
    if not fit.family.has_mean:
        return held_out.fitted(fit.best_theta)
    with np.errstate(all="ignore"):
        return _predicted(fit, held_out.frame).fit


def _losses(held_out: Model, fitted: Floats) -> Floats:
    if not held_out.family.has_mean:
        return -fitted
    with np.errstate(all="ignore"):
        return np.asarray((held_out.frame.y - fitted) ** 2)
