"""One run of an optimizer. All that follows from it is computed when it is first asked for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import filled, lazy
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.linearization import Linearization
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.minimum import minimum_ahead
from regstudio.fitting.solving.run import Run, step_limit
from regstudio.fitting.starts.set_back import visible_reach
from regstudio.fitting.uncertainty.covariance import Uncertainty, uncertainty_of
from regstudio.fitting.uncertainty.sandwich import leverages_of
from regstudio.models.families.family import Family
from regstudio.models.links import Link
from regstudio.optimizers.loop import Status
from regstudio.optimizers.trace import Recorder, Trace, between

VANISHED = 1e-3
"""A parameter within this many standard errors of 0 has been estimated at 0."""

SAME_LOSS = 1e-6
"""Two losses that differ by less than this share are those of one minimum."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A loss, the steps that an optimizer took on it, and how they ended."""

    spec: FitSpec
    loss: Loss
    status: Status
    trace: Trace
    recorder: Recorder | None = None
    """The record that goes on growing past `trace`, if the run is still under way."""
    minimum: Floats | None = None
    """The minimum, if the run has not reached it and it was found in another way."""

    @classmethod
    def of(cls, run: Run) -> "Fit":
        """Return the fit of a run as it now stands, whether or not it has ended."""
        if run.status is Status.RUNNING:
            return cls(run.spec, run.loss, run.status, run.recorder.so_far(), run.recorder)
        return cls(run.spec, run.loss, run.status, run.recorder.trace())

    # What was fitted

    @lazy
    def objective(self) -> Objective:
        """The function that was minimized."""
        return self.loss.objective

    @lazy
    def model(self) -> Model:
        """The request, resolved."""
        return self.objective.model

    @lazy
    def frame(self) -> ModelFrame:
        """The rows that were fitted."""
        return self.model.frame

    @lazy
    def family(self) -> Family:
        """How the response scatters."""
        return self.model.family

    @property
    def link(self) -> Link:
        """How the mean follows from the right side."""
        return self.model.link

    @lazy
    def parameters(self) -> ParameterSet:
        """The parameters, with the user's bounds and the model's own."""
        return self.objective.parameters

    @property
    def factorization(self) -> LeastSquares | None:
        """The factors of X, which tell its redundant columns, for terms that have no bounds."""
        return self.objective.checks.factorization

    @property
    def closed_form(self) -> LeastSquares | None:
        """The exact solution, if the model has one."""
        return self.factorization if self.model.has_closed_form else None

    # The run

    @lazy
    def converged(self) -> bool:
        """Whether the run ended at a verified minimum, or a network's loss leveled off."""
        return self.status.is_success

    @property
    def steps(self) -> int:
        """The number of updates that were made."""
        return int(self.trace.steps[-1])

    @property
    def point(self) -> Floats:
        """The last step, in the optimizer's coordinates."""
        return np.asarray(self.trace.points[-1])

    @lazy
    def path(self) -> Floats:
        """θ at each recorded step, with NaN for a redundant parameter."""
        return self.loss.theta_at(self.trace.points)

    @lazy
    def fitted(self) -> Floats:
        """The mean of each row at the last step."""
        return self.objective.fitted(self.point)

    def fitted_at(self, point: Floats) -> Floats:
        """Return the mean of each row at any point."""
        return self.fitted if np.array_equal(point, self.point) else self.objective.fitted(point)

    @lazy
    def residuals(self) -> Floats:
        """y less the mean, at the last step."""
        if np.array_equal(self.point, self.best):
            return self.best_residuals
        return self.objective.residuals(self.point)

    @lazy
    def noise(self) -> dict[str, float]:
        """The family's noise parameters, under its own names for them."""
        if not self.family.reduces_to_squares:
            return self.model.noise_in(self.path[-1])
        (name,) = self.family.noise
        return {name: self._gaussian_sigma()}

    def _gaussian_sigma(self) -> float:
        """Return σ. A network or a penalized fit has no uncertainty, so its residuals give it."""
        if self.model.allows_redundancy:
            df = len(self.frame) if self.frame.network else self.residual_df
            if df:
                return self.loss.sigma(self.best) or math.sqrt(self.least_rss / df)
        return math.sqrt(self.uncertainty.variance) if self.uncertainty else math.nan

    @lazy
    def weights(self) -> Floats:
        """The weight of each residual at the best point, allowing for a spread or errors in X."""
        return self.model.weights_at(self.best_theta)

    def variance_at(self, mean: Floats) -> Floats:
        """Return the variance of a response of weight 1 at each mean, under the fitted noise."""
        return self.family.variance({"mean": mean, **self.noise})

    # Positions along the run

    @property
    def is_running(self) -> bool:
        """Whether the run is still under way, so that nothing about its end is known."""
        return self.status is Status.RUNNING

    @property
    def step_limit(self) -> int:
        """The number of steps that the run may take."""
        return step_limit(self.loss, self.spec)

    @property
    def latest_trace(self) -> Trace:
        """The trace, with the steps that a run under way has added since this fit was made."""
        return self.recorder.so_far() if self.recorder else self.trace

    def ends_at(self, position: float) -> bool:
        """Say whether the run has ended, and a position along its trace is at that end."""
        return not self.is_running and position >= self.trace.last

    def point_at(self, position: float) -> Floats:
        """Return the point at a position along the latest trace."""
        return between(self.latest_trace.points, position)

    def theta_at(self, position: float) -> Floats:
        """Return θ at a position along the latest trace, with NaN for a redundant parameter."""
        if position <= self.trace.last:
            return between(self.path, position)
        return self.loss.theta_at(self.point_at(position))

    # The minimum

    @lazy
    def best(self) -> Floats:
        """The point of the minimum, or the nearest to it that is known."""
        if self.closed_form:
            return self.loss.solution()
        if self.minimum is not None:
            return self.minimum
        return self.point if self.converged else self.trace.points[np.argmin(self.trace.losses)]

    @property
    def knows_the_minimum(self) -> bool:
        """Whether `best` is a minimum, and not merely the lowest step of an unfinished run."""
        return bool(self.status is Status.CONVERGED or self.closed_form or self.minimum is not None)

    @lazy
    def best_theta(self) -> Floats:
        """θ at the best point, with 0 for a redundant parameter. It is read-only."""
        theta = self.objective.coordinates.theta_at(self.best)
        theta.setflags(write=False)
        return theta

    @lazy
    def best_residuals(self) -> Floats:
        """y less the mean, at the best point."""
        return self.objective.residuals(self.best)

    @lazy
    def least_rss(self) -> float:
        """The RSS at the best point, of a fit by least squares."""
        assert self.model.by_squares
        return self.objective.data_value(self.best)

    @lazy
    def linearization(self) -> Linearization:
        """The objective near the best point, as that of a linear model."""
        return self.objective.linearization(self.best)

    @property
    def coefficients(self) -> Indices:
        """The places in θ of the right side's parameters that the data determine."""
        estimable = self.linearization.estimable
        return estimable[self.parameters.is_coefficient[estimable]]

    @lazy
    def effective_rank(self) -> float:
        """The number of parameters that the data determine, less what a penalty takes from them.

        It is the trace of the hat matrix. A lasso's is the number that are not 0.
        """
        if self.frame.network:  # no one knows how many of its weights count
            return math.nan
        linearization = self.linearization
        if not self.model.is_penalized:
            return linearization.rank
        curvature = self.objective.evaluation(self.best).penalty_hessian(linearization.directions)
        return linearization.rank - float(np.trace(np.asarray(curvature))) / 2

    @property
    def vanished_parts(self) -> list[str]:
        """The parameters of a spread that are the sizes of its parts, and are estimated at 0."""
        spread = self.frame.spread
        if spread is None or not self.converged:
            return []
        linearization = self.linearization
        errors = np.linalg.norm(linearization.root, axis=1)
        is_zero = np.abs(linearization.estimates) < VANISHED * errors
        parts = {self.model.noise_names[name] for name in spread.unsigned}
        at_zero = self.parameters.named(linearization.estimable[is_zero])
        return [name for name in at_zero if name in parts]

    @lazy
    def residual_df(self) -> float:
        """The observations less the parameters. As in R, a GLM's noise is not among them."""
        count = self.effective_rank
        if self.family.mean_sets_spread:
            count -= int(self.parameters.is_noise[self.linearization.estimable].sum())
        return max(self.frame.observations - count, 0)

    @lazy
    def leverages(self) -> Floats:
        """How much each row's own response decides its fitted value, from 0 to 1."""
        return filled(self.leverages_at, len(self.frame), self.linearization.width)

    def leverages_at(self, rows: slice) -> Floats:
        """Return the leverages of a block of rows."""
        return leverages_of(self.linearization.orthonormal_at(rows))

    @property
    def visible_reach(self) -> Floats:
        """For each parameter, a change that moves the best fit by a fair part of y's spread."""
        return visible_reach(self.objective, self.linearization, self.best_theta)

    @lazy
    def uncertainty(self) -> Uncertainty | None:
        """The covariance of the estimates. Only a verified minimum with no penalty has one."""
        if self.status is not Status.CONVERGED or self.model.is_penalized:
            return None
        return uncertainty_of(self.loss, self.best)

    # Variants

    def set_out_from(self, theta: Floats) -> "Fit":
        """Return the fit as if one step had led to its minimum from θ."""
        point = self.loss.point_of(theta)
        losses = np.array([self.loss.value(point), self.trace.losses[-1]])
        trace = Trace(np.arange(2), np.array([point, self.best]), losses)
        return replace(self, trace=trace, recorder=None)

    @property
    def with_minimum(self) -> "Fit":
        """The same run, with the minimum that it has not reached as its `best`, for drawing.

        A plot that is framed by the minimum stays as it is, however far the run gets.
        """
        is_short_of_it = self.status not in (Status.CONVERGED, Status.NO_OPTIMUM)
        if self.closed_form or self.frame.network or not (is_short_of_it and self.model.is_watched):
            return self
        minimum = minimum_ahead(self.loss)
        if minimum is None:
            return self
        # The run may have found a lower minimum than the one that lies below its start.
        least = self.loss.value(minimum)
        is_lowest = least <= self.trace.losses.min() + SAME_LOSS * abs(least)
        return replace(self, minimum=minimum) if is_lowest else self

    def caught_up(self) -> "Fit":
        """Return the fit with all the steps that its run has recorded by now."""
        return replace(self, trace=self.latest_trace)

    def stopped_at(self, index: int) -> "Fit":
        """Return the fit as it would be had it been cancelled at that entry of the trace.

        Its request has only the learning rates that the run had used by then.
        """
        trace = self.latest_trace.until(index)
        step = int(trace.steps[-1])
        spec = self.spec.with_rate_after(step, self.spec.rate_after(max(step - 1, 0)))
        return Fit(spec, self.loss, Status.CANCELLED, trace)

    def start_at(self, theta: Floats) -> dict[str, float]:
        """Return θ as the `start` of a request."""
        pairs = zip(self.parameters.names, self.parameters.clip(theta).tolist(), strict=True)
        return {
            name: value
            for name, value in pairs
            if name not in self.spec.fix and not math.isnan(value)
        }
