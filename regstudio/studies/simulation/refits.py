"""Tallies the estimates of refitted data sets against the truth."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.studies.simulation.batches import (
    DrawnData,
    Outcomes,
    batch_size,
    drawn_batch,
    outcomes_of,
)
from regstudio.studies.simulation.plan import MAX_ROWS
from regstudio.studies.simulation.process import DataGeneratingProcess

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
        batch, place = divmod(index, batch_size(self.process))
        random = deepcopy(self.generators[batch])
        return drawn_batch(self.process, index - place, random).member(place)

    @quietly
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
    for first in range(0, wanted, batch_size(process)):
        progress.report("Simulating", first / wanted)
        generators.append(deepcopy(random))
        drawn = drawn_batch(process, first, random)
        end = first + len(drawn.y)
        recorded[:, first:end] = outcomes_of(process, drawn, progress)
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
