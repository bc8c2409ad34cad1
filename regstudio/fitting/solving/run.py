"""Runs an optimizer on a loss, and verifies where it ended."""

import math
from itertools import islice

from regstudio.compute.arrays import Floats, any_of
from regstudio.compute.large_matrices import LARGE
from regstudio.compute.passes import leave_cancel_scope
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.pilot import piloted
from regstudio.fitting.solving.runaway import runs_away
from regstudio.fitting.solving.training import train
from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.loop import Status, StoppingRule, follow
from regstudio.optimizers.step import Settings, Step, Steps, step_to
from regstudio.optimizers.trace import Recorder, Trace

HOPELESS_STEPS = 1000
"""The step limit of a watched run that is known to have no optimum."""
HOPELESS_AUTOMATIC_STEPS = 60
"""The limit of such a run by the automatic method, whose later steps would follow rounding."""
HOPELESS_LARGE_STEPS = 12
"""The limit of such an automatic run with hundreds of parameters, whose steps are slow."""


class Run:
    """An optimizer's run on a loss, which can be taken to its end at once or some steps at a time.

    The optimizer is handed `stand_in` in place of the loss, if that is given. With `earlier`, the
    run goes on from the end of that trace.
    """

    def __init__(
        self,
        loss: Loss,
        spec: FitSpec,
        stand_in: Differentiable | None = None,
        earlier: Trace | None = None,
    ) -> None:
        self.loss = loss
        self.spec = spec
        self.status = Status.RUNNING
        self.recorder = Recorder.resuming(earlier) if earlier else Recorder(_first_step(loss))
        self._steps = _further_steps(loss, stand_in or loss, spec, self.recorder)

    @quietly
    def advance(self, progress: Progress, pause_at: int | None = None) -> None:
        """Take steps until the run ends or reaches the step `pause_at`, and verify any ending."""
        if self.status is not Status.RUNNING:
            return
        try:
            status = self._walk(progress, pause_at)
            self.status = _verified(self.loss, status, self.recorder.latest.point)
        except CancelledError:
            if self.loss.objective.model.is_watched:
                # Its steps are wanted, even if to summarize them takes a moment.
                leave_cancel_scope()
            self.status = Status.CANCELLED

    def _walk(self, progress: Progress, pause_at: int | None) -> Status:
        loss = self.loss
        model = loss.objective.model
        if model.has_closed_form and loss.is_unbounded(self.recorder.start.point):
            self.recorder.add(Step(loss.solution(), -math.inf))
            return Status.NO_OPTIMUM
        if model.is_network:
            return train(self._steps, loss, self.spec, self.recorder, progress, pause_at)
        rule = StoppingRule(loss.distance, model.optimizer.tolerance, step_limit(loss, self.spec))
        if not model.optimizer.invariant:  # its steps need none of the distance's factorization
            rule = rule._replace(is_surely_far=loss.objective.is_surely_far)
        return follow(self._steps, rule, self.recorder, progress, pause_at)


def _further_steps(
    loss: Loss, function: Differentiable, spec: FitSpec, recorder: Recorder
) -> Steps:
    """Yield the steps after the recorder's latest, which must record each before the next.

    The optimizer sets out afresh at each change of rate, so nothing but the point carries over.
    """
    model = loss.objective.model

    def steps_at(rate: float | None) -> Steps:
        return model.optimizer.steps(function, recorder.latest, Settings(rate, spec.seed))

    may_pilot = not (model.is_watched or model.has_closed_form or loss.objective.checks.separation)
    if may_pilot and not model.is_network and (first := _pilot_step(loss, recorder.latest)):
        yield first
    for earlier in spec.earlier_rates:
        yield from islice(steps_at(earlier.rate), max(earlier.until - recorder.count, 0))
    yield from steps_at(spec.learning_rate)


def step_limit(loss: Loss, spec: FitSpec) -> int:
    """Return the number of steps after which a run is ended, wherever it is."""
    if spec.max_steps:
        return spec.max_steps
    if loss.objective.checks.separation:
        if loss.objective.model.is_watched:
            return HOPELESS_STEPS
        return HOPELESS_LARGE_STEPS if len(loss.start) >= LARGE else HOPELESS_AUTOMATIC_STEPS
    return loss.objective.model.usual_steps


@quietly
def _first_step(loss: Loss) -> Step:
    step = step_to(loss, loss.start)
    if not math.isfinite(step.loss):
        raise InputError("The start is so far from the data that the loss overflows.")
    return step


def _pilot_step(loss: Loss, start: Step) -> Step | None:
    """Return a first step to the fit of a subsample, if all the rows agree that it is better."""
    theta = piloted(loss.objective)
    if theta is None:
        return None
    point = loss.confined(loss.point_of(theta))
    loss.objective.gradient(point)  # the next step needs it, and the same pass gives the value
    step = step_to(loss, loss.completed(point))
    return step if step.loss < start.loss else None


def _verified(loss: Loss, status: Status, point: Floats) -> Status:
    """Return the status of a run, given how its loop ended and where."""
    objective = loss.objective
    if status in (Status.RUNNING, Status.DIVERGED) or objective.model.is_network:
        return status
    if objective.checks.separation or loss.is_unbounded(point):
        return Status.NO_OPTIMUM
    if status is Status.CONVERGED:
        # No slope is left here, which is also true of a plateau and of a saddle.
        linearization = objective.linearization(point)
        if any_of(linearization.flat) or linearization.is_saddle:
            status = Status.STALLED
    if _may_run_away(objective.model) and runs_away(
        objective, objective.coordinates.theta_at(point)
    ):
        return Status.NO_OPTIMUM
    return status


def _may_run_away(model: Model) -> bool:
    """Say whether the loss could fall forever in a way that no earlier check has ruled out."""
    if model.has_closed_form or (model.family.reduces_to_squares and model.link.is_identity):
        return False
    # Separation is the only way for the likelihood of a generalized linear model to run away.
    is_glm = model.family.mean_sets_spread or model.family.has_class_scores
    return not (model.frame.has_terms and model.by_likelihood and is_glm)
