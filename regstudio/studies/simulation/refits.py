"""Refits drawn data sets, and tallies the estimates against the truth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import fit_sample
from regstudio.fitting.inference.parameters import wald_estimates
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.studies.simulation.plan import MOST_ROWS
from regstudio.studies.simulation.world import World

BATCH_VALUES = 200_000
SLOW_BATCH = 10
FACTORS = (1, 2, 4, 8, 16)
SWEEP_DRAWS = 200
"""For a model with no closed form."""


class Finding(NamedTuple):
    """Each error is the Monte Carlo standard error of the figure before it."""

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
    world: World
    draws: int
    batches: tuple[Floats, ...]
    """Each is [estimate, covered or rejected; data set that converged; tracked parameter]."""

    @property
    def estimates(self) -> Floats:
        return np.concatenate([batch[0] for batch in self.batches])

    @property
    def failed(self) -> int:
        return self.draws - sum(batch.shape[1] for batch in self.batches)

    @np.errstate(all="ignore")
    def findings(self) -> list[Finding]:
        world, (estimates, *events) = self.world, np.concatenate(self.batches, axis=1)
        count, truth = len(estimates), world.theta[world.tracked]
        bias = (estimates - truth).sum(axis=0) / count
        squares = (estimates - truth - bias) ** 2
        variance = squares.sum(axis=0) / np.float64(count - 1 if count else 0)
        spread = np.sqrt(((squares - variance) ** 2).sum(axis=0)) / count
        columns = [truth, bias, np.sqrt(variance / count), variance, spread]
        columns.append((world.theory**2).sum(axis=1))
        for rate in (happened.sum(axis=0) / count for happened in events):
            columns += [rate, np.sqrt(rate * (1 - rate) / count)]
        names = [world.names[index] for index in world.tracked]
        return [
            Finding(n, *row) for n, row in zip(names, np.transpose(columns).tolist(), strict=True)
        ]


class SweepPoint(NamedTuple):
    varied: str
    factor: int
    findings: list[Finding]


def tallies(world: World, progress: Progress, stream: int = 0) -> Iterator[Tally]:
    """The tally so far, after each batch."""
    random, wanted = np.random.default_rng([world.spec.seed, stream]), world.plan.draws
    tally, size = Tally(world, 0, ()), max(BATCH_VALUES // world.rows, 1)
    size = size if world.solved else min(size, SLOW_BATCH)
    while tally.draws < wanted:
        progress.report("Simulating", tally.draws / wanted)
        with np.errstate(all="ignore"):
            y = world.draw(min(size, wanted - tally.draws), random)
            batch = (
                _at_once(world, world.solved, y) if world.solved else _in_turn(world, y, progress)
            )
        progress.report("Simulating", progress.fraction)  # a refit that was cut short is no failure
        yield (tally := Tally(world, tally.draws + len(y), (*tally.batches, batch)))


def sweep(world: World, progress: Progress) -> Iterator[SweepPoint]:
    """With more rows, and where the noise has a size of its own, with a greater variance."""
    draws = world.plan.draws if world.solved else min(world.plan.draws, SWEEP_DRAWS)
    base = replace(world.plan, draws=draws)
    for factor in FACTORS:
        rows = world.rows * factor
        plans = {"rows": replace(base, rows=rows)} if rows <= MOST_ROWS else {}
        if world.spec.is_gaussian:
            plans["noise_variance"] = replace(base, noise_sd=world.noise_sd * factor**0.5)
        for number, (varied, plan) in enumerate(plans.items()):
            *_, tally = tallies(World(world.fit, plan), progress, 2 * factor + number)
            yield SweepPoint(varied, factor, tally.findings())


def _at_once(world: World, solved: LeastSquares, y: Floats) -> Floats:
    """A linear model's estimates are linear in the noise, so one factorization serves all."""
    spec, (count, rank) = world.spec, solved.orthonormal.shape
    noise = (y - world.mean) * np.sqrt(world.sample.weights)
    displacements = noise @ solved.orthonormal
    errors, squares = (
        displacements @ solved.root.T,
        (noise - displacements @ solved.orthonormal.T) ** 2,
    )
    is_known = bool(spec.sigma)
    df = np.inf if is_known or spec.by_likelihood or not spec.is_gaussian else count - rank
    if spec.is_robust:
        leverages = (solved.orthonormal**2).sum(axis=1)
        factors = {"hc0": 1, "hc1": count / np.float64(count - rank), "hc3": (1 - leverages) ** -2}
        variances = (squares * factors[spec.errors]) @ (solved.orthonormal @ solved.root.T) ** 2
    else:
        scale = squares.sum(axis=1, keepdims=True) / (count - rank * (not spec.by_likelihood))
        variances = (np.ones_like(scale) if is_known else scale) * (solved.root**2).sum(axis=1)
    reach = -special.stdtrit(df, (1 - spec.level) / 2) * np.sqrt(variances)
    estimates = world.theta[world.tracked] + errors
    events = np.where(np.isnan(reach), np.nan, [np.abs(errors) <= reach, np.abs(estimates) > reach])
    return np.array([estimates, *events])


def _in_turn(world: World, y: Floats, progress: Progress) -> Floats:
    rows = []
    for response in y:
        with suppress(InputError):
            progress.report("Simulating", progress.fraction)
            fit = fit_sample(world.sample_of(response), world.spec, progress.nested())
            found = [(p.estimate, p.ci_low, p.ci_high, p.p_value) for p in wald_estimates(fit)]
            rows += [np.array(found)[world.tracked]] * fit.converged
    estimates, low, high, p_values = np.reshape(rows, (-1, len(world.tracked), 4)).transpose(
        2, 0, 1
    )
    truth = world.theta[world.tracked]
    rejected = np.where(
        np.isnan(p_values) & ~np.isnan(low), np.nan, p_values < 1 - world.spec.level
    )
    return np.array([estimates, (low <= truth) & (truth <= high), rejected])
