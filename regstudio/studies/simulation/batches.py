"""Draws a batch of data sets, and refits them together where it can."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.estimation import fit_frame
from regstudio.fitting.inference.estimates import wald_estimates, wald_table
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.objective.stack import ModelStack, can_stack
from regstudio.fitting.objective.stack_minimum import minimum_of
from regstudio.fitting.rout import without_outliers
from regstudio.fitting.uncertainty.covariance import critical_value
from regstudio.fitting.uncertainty.sandwich import sandwich_variances
from regstudio.fitting.uncertainty.stacked import StackUncertainty, has_stack_uncertainty
from regstudio.studies.simulation.process import DataGeneratingProcess

BATCH_VALUES = 200_000
"""How many responses are drawn at once."""
SLOW_BATCH = 10
"""How many data sets are refitted between two reports, where they cannot be stacked."""
STACKED_BATCH = 200
"""How many are where they can, which still lets the plots be seen to fill."""
TOLERANCE = 1e-8
"""How near its minimum a stack brings each refit, in standard errors."""


class DrawnData(NamedTuple):
    """One data set or a batch of them: the responses, and each predictor that has errors."""

    y: Floats
    x: dict[str, Floats]

    def member(self, index: int) -> "DrawnData":
        """Return one data set of a batch."""
        return DrawnData(self.y[index], {name: values[index] for name, values in self.x.items()})


class Outcomes(NamedTuple):
    """What the refits found, each as `[data set, tracked parameter]`."""

    estimates: Floats
    low: Floats
    high: Floats
    """With `low`, the ends of the interval."""
    rejected: Floats
    """1 if the test rejected zero, 0 if it did not, and NaN if there is no such test."""


def batch_size(process: DataGeneratingProcess) -> int:
    """Return how many data sets are drawn and refitted at a time."""
    size = max(BATCH_VALUES // process.rows, 1)
    if process.solved:
        return size
    return min(size, STACKED_BATCH if _can_stack(process) else SLOW_BATCH)


@quietly
def drawn_batch(
    process: DataGeneratingProcess, first: int, random: np.random.Generator
) -> DrawnData:
    """Draw the batch that begins with this data set."""
    count = min(batch_size(process), process.plan.draws - first)
    return DrawnData(process.draw(count, random), process.draw_x(count, random))


@quietly
def outcomes_of(process: DataGeneratingProcess, drawn: DrawnData, progress: Progress) -> Outcomes:
    """Refit a batch of data sets."""
    if process.solved:
        return _at_once(process, process.solved, drawn.y)
    return _outcomes(process, _refitted(process, drawn, progress))


def _at_once(process: DataGeneratingProcess, solved: LeastSquares, y: Floats) -> Outcomes:
    """Refit a linear model to all the data sets, from one factorization."""
    model = process.model
    count, rank = solved.orthonormal.shape
    noise = (y - process.scores["mean"]) * np.sqrt(model.frame.weights)
    displacements = noise @ solved.orthonormal
    errors = displacements @ solved.root.T
    residuals = noise - displacements @ solved.orthonormal.T

    if model.has_robust_errors:
        variances = sandwich_variances(solved, residuals, model.covariance)
    else:
        divisor = count if model.by_likelihood else count - rank
        noise_variances = (residuals**2).sum(axis=1, keepdims=True) / divisor
        if model.frame.known_sigmas:
            noise_variances[:] = 1
        variances = noise_variances * (solved.root**2).sum(axis=1)
    df = count - rank if model.refers_to_t else math.inf
    reach = critical_value(df, model.spec.level) * np.sqrt(variances)

    estimates = process.theta[process.tracked] + errors
    rejected = np.where(np.isnan(reach), np.nan, np.abs(estimates) > reach)
    return Outcomes(estimates, estimates - reach, estimates + reach, rejected)


def _can_stack(process: DataGeneratingProcess) -> bool:
    model = process.model
    if process.spec.outliers:  # each data set loses rows of its own
        return False
    # A mixture's limits follow from its data, so each data set has its own.
    has_own_limits = bool(model.parameters.limits) and model.family.distribution is not None
    return can_stack(model, process.rows) and has_stack_uncertainty(model) and not has_own_limits


def _refitted(process: DataGeneratingProcess, drawn: DrawnData, progress: Progress) -> Floats:
    """Return the `wald_table` of each data set, which is NaN if its refit does not converge.

    They are refitted together, and then one at a time where that found no plain minimum.
    """
    model = process.model
    y = drawn.y
    tables = np.full((len(y), len(model.parameters), 6), np.nan)
    is_done = np.zeros(len(y), bool)
    if _can_stack(process):
        members = list(np.arange(y.size).reshape(y.shape))
        stack = ModelStack.of(process.model_with(*drawn), members)
        minimum = minimum_of(stack, process.theta, TOLERANCE)
        is_done = minimum.is_plain & model.family.support.contains(y).all(axis=1)
        if is_done.any():
            plain = StackUncertainty(minimum.select(np.flatnonzero(is_done)))
            tables[is_done] = wald_table(
                model,
                model.parameters.names,
                plain.minimum.theta,
                plain.std_errors,
                plain.df[:, None],
                model.parameters.positive,
            )
    for index in np.flatnonzero(~is_done).tolist():
        progress.report("Simulating", progress.fraction)
        with suppress(InputError):
            frame = process.frame_with(*drawn.member(index))
            frame = without_outliers(frame, process.spec, progress.nested())
            fit = fit_frame(frame, process.spec, progress.nested())
            tables[index] = [estimate[1:] for estimate in wald_estimates(fit)]
            is_done[index] = fit.converged
    tables[~is_done] = np.nan
    return tables


def _outcomes(process: DataGeneratingProcess, tables: Floats) -> Outcomes:
    """Return the outcomes of a batch, from the numbers of each refit."""
    estimates, _, _, p_values, low, high = np.moveaxis(tables[:, process.tracked], -1, 0)
    has_no_test = np.isnan(p_values) & ~np.isnan(low)
    rejected = np.where(has_no_test, np.nan, p_values < 1 - process.spec.level)
    return Outcomes(estimates, low, high, rejected)
