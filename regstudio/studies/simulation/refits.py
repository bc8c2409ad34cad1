"""Refits drawn data sets, and tallies the estimates against the truth."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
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
from regstudio.studies.simulation.plan import MAX_ROWS
from regstudio.studies.simulation.process import DataGeneratingProcess

BATCH_VALUES = 200_000
"""How many responses are drawn at once."""
SLOW_BATCH = 10
"""How many data sets are refitted between two reports, where they cannot be stacked."""
STACKED_BATCH = 200
"""How many are where they can, which still lets the plots be seen to fill."""
TOLERANCE = 1e-8
"""How near its minimum a stack brings each refit, in standard errors."""
FACTORS = (1, 2, 4, 8, 16)
"""What a sweep multiplies the rows, and the noise's variance, by."""
SWEEP_DRAWS = 200
"""The most data sets for each point of a sweep, for a model with no closed form."""


class Finding(NamedTuple):
    """How one parameter's estimates fell. Each error is a Monte Carlo standard error."""

    name: str
    truth: float
    bias: float
    bias_error: float
    variance: float
    variance_error: float
    theory_variance: float
    coverage: float
    coverage_error: float
    rejection_rate: float
    rejection_rate_error: float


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


@dataclass(frozen=True, eq=False)
class Tally:
    """The refits of a simulation so far."""

    process: DataGeneratingProcess
    recorded: Floats
    """The `Outcomes` as one array. A data set whose refit did not converge has NaN."""
    generators: Sequence[np.random.Generator]
    """The generator as it was before each batch, from which any data set can be drawn again."""

    @property
    def draws(self) -> int:
        """The number of data sets."""
        return int(self.recorded.shape[1])

    @cached_property
    def outcomes(self) -> Outcomes:
        """The outcomes of the data sets whose refit converged."""
        has_converged = ~np.isnan(self.recorded[0, :, 0])
        return Outcomes(
            *(self.recorded if has_converged.all() else self.recorded[:, has_converged])
        )

    @property
    def estimates(self) -> Floats:
        """The estimates, as `[data set that converged, tracked parameter]`."""
        return self.outcomes.estimates

    @property
    def failed(self) -> int:
        """The number of data sets whose refit did not converge."""
        return self.draws - len(self.estimates)

    def first(self, count: int) -> "Tally":
        """Return the tally as it was after so many data sets."""
        return replace(self, recorded=self.recorded[:, :count])

    def responses(self, index: int) -> Floats:
        """Return the responses of one data set."""
        return self.data_set(index).y

    def data_set(self, index: int) -> DrawnData:
        """Return one data set, which is drawn again and not kept."""
        batch, place = divmod(index, _batch_size(self.process))
        random = deepcopy(self.generators[batch])
        return _batch(self.process, index - place, random).member(place)

    @np.errstate(all="ignore")
    def findings(self) -> list[Finding]:
        """Return the bias, the variance, the coverage and the power of each tracked parameter."""
        process = self.process
        estimates, low, high, rejected = self.outcomes
        count = len(estimates)
        truth = process.theta[process.tracked]
        covered = np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high))
        bias = (estimates - truth).sum(axis=0) / count
        squares = (estimates - truth - bias) ** 2
        variance = squares.sum(axis=0) / np.float64(max(count - 1, 0))
        variance_error = np.sqrt(((squares - variance) ** 2).sum(axis=0)) / count
        theory_variance = (process.theory**2).sum(axis=1)

        columns = [
            truth,
            bias,
            np.sqrt(variance / count),
            variance,
            variance_error,
            theory_variance,
        ]
        for happened in (covered, rejected):
            rate = happened.sum(axis=0) / count
            columns += [rate, np.sqrt(rate * (1 - rate) / count)]
        names = [process.names[index] for index in process.tracked]
        rows = np.transpose(columns).tolist()
        return [Finding(name, *row) for name, row in zip(names, rows, strict=True)]


class SweepPoint(NamedTuple):
    """The findings with the rows, or the noise's variance, multiplied by a factor."""

    varied: str
    factor: int
    findings: list[Finding]


def tallies(process: DataGeneratingProcess, progress: Progress, stream: int = 0) -> Iterator[Tally]:
    """Draw and refit data sets in batches, and yield the tally so far after each."""
    if process.fit.model.is_penalized:
        raise InputError(
            "A simulation checks standard errors and intervals, and a penalized fit has none. "
            "Validate shows what the penalty does to the error."
        )
    random = np.random.default_rng([process.spec.seed, stream])
    wanted = process.plan.draws
    recorded = np.empty((len(Outcomes._fields), wanted, len(process.tracked)))
    generators = []
    for first in range(0, wanted, _batch_size(process)):
        progress.report("Simulating", first / wanted)
        generators.append(deepcopy(random))
        drawn = _batch(process, first, random)
        end = first + len(drawn.y)
        with np.errstate(all="ignore"):
            if process.solved:
                recorded[:, first:end] = _at_once(process, process.solved, drawn.y)
            else:
                recorded[:, first:end] = _outcomes(process, _refitted(process, drawn, progress))
        progress.report("Simulating", progress.fraction)  # a refit that was cut short is no failure
        yield Tally(process, recorded[:, :end], generators)


def sweep(process: DataGeneratingProcess, progress: Progress) -> Iterator[SweepPoint]:
    """Simulate again with more rows, and where the noise has a size of its own, with more noise."""
    base = process.plan
    if not process.solved:
        base = replace(base, draws=min(base.draws, SWEEP_DRAWS))
    for factor in FACTORS:
        plans = {}
        if process.rows * factor <= MAX_ROWS:
            plans["rows"] = replace(base, rows=process.rows * factor)
        if process.has_own_sd:
            plans["noise_variance"] = replace(base, noise_sd=process.noise_sd * factor**0.5)
        for number, (varied, plan) in enumerate(plans.items()):
            changed = DataGeneratingProcess(process.fit, plan)
            *_, tally = tallies(changed, progress, stream=2 * factor + number)
            yield SweepPoint(varied, factor, tally.findings())


def _batch_size(process: DataGeneratingProcess) -> int:
    size = max(BATCH_VALUES // process.rows, 1)
    if process.solved:
        return size
    return min(size, STACKED_BATCH if _can_stack(process) else SLOW_BATCH)


@np.errstate(all="ignore")
def _batch(process: DataGeneratingProcess, first: int, random: np.random.Generator) -> DrawnData:
    """Draw the batch that begins with this data set."""
    count = min(_batch_size(process), process.plan.draws - first)
    return DrawnData(process.draw(count, random), process.draw_x(count, random))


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
