"""A finished run, with everything that follows from it computed when it is first asked for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import cancel_scope, filled, lazy
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import Constraints, check_names, constraints_on
from regstudio.fitting.inference.covariance import Uncertainty, leverages_of, uncertainty_of
from regstudio.fitting.likelihood.setup import general_misfit
from regstudio.fitting.linear.least_squares import LeastSquares, solve
from regstudio.fitting.linear.misfit import LinearMisfit
from regstudio.fitting.misfit import Misfit, Tangent
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.starts import curve_misfit
from regstudio.fitting.problem import (
    GaussianLikelihood,
    KnownNoiseLikelihood,
    Problem,
    RowLikelihood,
)
from regstudio.fitting.run import Status, run
from regstudio.fitting.sample import Sample
from regstudio.fitting.sampling import draw_sample, reweighted
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.trace import Trace
from regstudio.models.links import IDENTITY

MAX_REWEIGHTINGS = 200


@dataclass(frozen=True, eq=False)
class Fit:
    spec: FitSpec
    problem: Problem
    status: Status
    trace: Trace

    @property
    def sample(self) -> Sample:
        return self.problem.sample

    @property
    def converged(self) -> bool:
        return self.status is Status.CONVERGED

    @property
    def steps(self) -> int:
        return int(self.trace.steps[-1])

    @property
    def point(self) -> Floats:
        return np.asarray(self.trace.points[-1])

    @lazy
    def best(self) -> Floats:
        """The minimum, or the nearest to it that is known."""
        if self.linear:
            return self.problem.solution()
        return self.point if self.converged else self.trace.points[np.argmin(self.trace.losses)]

    @property
    def best_theta(self) -> Floats:
        """`best` in the user's units, with 0 for a redundant parameter."""
        return np.asarray(np.nan_to_num(self.problem.parameters(self.best[None])[0]))

    @property
    def coefficients(self) -> Indices:
        """The right side's own parameters that the data determine, without the noise's."""
        return self.tangent.kept[self.tangent.kept < len(self.sample.parameters)]

    @lazy
    def tangent(self) -> Tangent:
        return self.problem.misfit.tangent(self.problem.of_model(self.best))

    @property
    def linear(self) -> LeastSquares | None:
        """The closed form, for terms with no constraints."""
        misfit = self.problem.misfit
        return misfit.solved if isinstance(misfit, LinearMisfit) else None

    @property
    def columns(self) -> LeastSquares | None:
        """Which columns of X are redundant, for terms with no constraints under any loss."""
        misfit = self.problem.misfit
        return misfit.foresight.columns if isinstance(misfit, CurveMisfit) else self.linear

    @property
    def limits(self) -> Constraints:
        """The user's bounds, and those that the model has of its own."""
        misfit = self.problem.misfit
        if isinstance(misfit, CurveMisfit) and not self.spec.by_squares:
            return misfit.constraints
        return constraints_on(self.problem.names, self.spec)

    @property
    def residual_df(self) -> float:
        return max(self.sample.observations - self.tangent.rank, 0)

    @lazy
    def path(self) -> Floats:
        """The parameters at each recorded step, in the user's units."""
        with np.errstate(all="ignore"):
            return self.problem.parameters(self.trace.points)

    @lazy
    def residuals(self) -> Floats:
        """y − fit, at the last step."""
        if self.converged and not self.linear:
            return self.tangent.residuals
        return self.problem.misfit.residuals(self.problem.of_model(self.point))

    @lazy
    def leverages(self) -> Floats:
        tangent = self.tangent
        return filled(
            lambda rows: leverages_of(tangent.orthonormal_at(rows)), len(self.sample), tangent.width
        )

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        """Only a verified minimum has one."""
        if not self.converged:
            return None
        return uncertainty_of(self.tangent, self.spec, self.problem.noise(self.point))

    @lazy
    def fitted(self) -> Floats:
        """At the last step."""
        return self._fitted_at(self.point)

    def fitted_at(self, point: Floats) -> Floats:
        return self.fitted if np.array_equal(point, self.point) else self._fitted_at(point)

    def _fitted_at(self, point: Floats) -> Floats:
        misfit = self.problem.misfit
        if isinstance(misfit, CurveMisfit):  # y − residual would round a probability near 0 away
            return misfit.fitted(self.problem.of_model(point))
        return self.sample.y - misfit.residuals(self.problem.of_model(point))

    def set_out_from(self, theta: Floats) -> "Fit":
        """The fit as if one step had led to it from these parameters."""
        point = self.problem.point_of(theta)
        losses = np.array([self.problem.loss(point), self.trace.losses[-1]])
        return replace(self, trace=Trace(np.arange(2), np.array([point, self.best]), losses))

    def at_rate(self, rate: float, max_steps: int, progress: Progress) -> "Fit":
        """The first steps of the same run at another learning rate."""
        spec = replace(self.spec, learning_rate=rate, max_steps=max_steps)
        return Fit(spec, self.problem, *run(self.problem, spec, progress))

    def start_at(self, theta: Floats) -> dict[str, float]:
        """These parameters as the `start` of a request."""
        pairs = zip(self.problem.names, self.limits.clip(theta).tolist(), strict=True)
        return {name: v for name, v in pairs if name not in self.spec.fix and not math.isnan(v)}

    def stopped_at(self, index: int) -> "Fit":
        """The fit as it would be had it been cancelled at that entry of the trace."""
        return replace(self, status=Status.CANCELLED, trace=self.trace.until(index))


def fit_table(
    table: Table, spec: FitSpec, excluded: Mask | None = None, progress: Progress | None = None
) -> Fit:
    """Of a request with no groups."""
    assert spec.by is None
    with cancel_scope(progress):
        return fit_drawn(draw_sample(table, spec, excluded), spec, progress or Progress())


def fit_drawn(sample: Sample, spec: FitSpec, progress: Progress) -> Fit:
    """Of a sample whose weights may still have to follow the fit."""
    check_names(sample, spec)
    if sample.weighting and sample.weighting.follows_the_fit:
        sample = _reweighted(sample, spec, progress)
    return fit_sample(sample, spec, progress)


def fit_sample(sample: Sample, spec: FitSpec, progress: Progress) -> Fit:
    problem = problem_for(sample, spec, progress)
    fit = Fit(spec, problem, *run(problem, spec, progress))
    if fit.status is Status.NO_OPTIMUM and spec.start and not problem.is_unbounded(fit.point):
        # A slope that runs off proves nothing if our own start finds a minimum below it.
        ours = fit_sample(sample, spec.run_by("auto", start={}), progress)
        if ours.converged and ours.trace.losses[-1] < fit.trace.losses.min():
            return replace(fit, status=Status.STALLED)
    return fit


def problem_for(sample: Sample, spec: FitSpec, progress: Progress) -> Problem:
    with np.errstate(all="ignore"):
        return _problem_of(_misfit_of(sample, spec, progress), spec)


def positive_among(problem: Problem) -> Mask:
    """The parameters that are positive by nature, and walk in their logarithms."""
    logs = np.array([name == problem.noise_name for name in problem.names])
    if isinstance(problem.misfit, CurveMisfit):
        logs[: len(problem.misfit.names)] = problem.misfit.coordinates.logs
    return logs


def _misfit_of(sample: Sample, spec: FitSpec, progress: Progress) -> Misfit:
    if spec.has_closed_form:
        return LinearMisfit(solve(sample, progress), spec)
    is_plain = spec.by_squares and sample.link is IDENTITY
    return (curve_misfit if is_plain else general_misfit)(sample, spec, progress)


def _problem_of(misfit: Misfit, spec: FitSpec) -> Problem:
    if not spec.by_likelihood:
        return Problem(misfit, spec.summed)
    if not spec.by_squares:
        return RowLikelihood(misfit, spec.summed)
    if misfit.sample.known_sigmas:
        return KnownNoiseLikelihood(misfit, spec.summed)
    return GaussianLikelihood(misfit, spec)


def _reweighted(sample: Sample, spec: FitSpec, progress: Progress) -> Sample:
    """Refits until the weights agree with the fit that they give. Minimizing with the weights
    inside the loss would instead reward a curve for being high."""
    pilot = replace(
        spec, method="auto", loss=None, learning_rate=None, max_steps=None, standardize=True
    )
    fitted = np.full(len(sample.table), np.nan)
    for _ in range(MAX_REWEIGHTINGS):
        fit, before = fit_sample(sample, pilot, progress), fitted[sample.rows]
        progress.report("Reweighting")
        fitted[sample.rows] = sample.y - fit.residuals
        if np.allclose(fitted[sample.rows], before, rtol=1e-9, atol=0) or not fit.converged:
            return sample
        sample = reweighted(sample, fitted[sample.rows])
        estimates = zip(sample.parameters, np.nan_to_num(fit.path[-1]).tolist(), strict=True)
        pilot = replace(pilot, start=dict(estimates))
    raise InputError("The weights that follow the fit do not settle. Use weights from the data.")
