"""Runs an optimizer on a loss, and verifies where it ended."""

import math
from itertools import chain

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import leave_cancel_scope
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.pilot import piloted
from regstudio.fitting.solving.runaway import runs_away
from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.loop import Status, StoppingRule, follow
from regstudio.optimizers.step import Settings, Step, step_to
from regstudio.optimizers.trace import Recorder, Trace

HOPELESS_STEPS = 1000
"""A run that is known to have no end is shown for this many steps."""


def run(
    loss: Loss, spec: FitSpec, progress: Progress, stand_in: Differentiable | None = None
) -> tuple[Status, Trace]:
    """Return how the run ended, and its steps. The optimizer is handed `stand_in`, if given."""
    with np.errstate(all="ignore"):
        recorder = Recorder(step_to(loss, loss.start))
        if not math.isfinite(recorder.latest.loss):
            raise InputError("The start is so far from the data that the loss overflows.")
        try:
            status = _walk(loss, stand_in or loss, spec, recorder, progress)
            status = _verified(loss, status, recorder.latest.point)
        except CancelledError:
            if loss.objective.model.is_watched:
                # Its steps are wanted, even if to summarize them takes a moment.
                leave_cancel_scope()
            status = Status.CANCELLED
    return status, recorder.trace()


def _walk(
    loss: Loss, function: Differentiable, spec: FitSpec, recorder: Recorder, progress: Progress
) -> Status:
    model = loss.objective.model
    start = recorder.latest
    if model.has_closed_form and loss.is_unbounded(start.point):
        recorder.add(Step(loss.solution(), -math.inf))
        return Status.NO_OPTIMUM

    is_separated = loss.objective.checks.separation is not None
    max_steps = spec.max_steps or (HOPELESS_STEPS if is_separated else model.optimizer.max_steps)
    may_leap = not (model.is_watched or model.has_closed_form or is_separated)
    leap = _leap(loss, start) if may_leap else None

    steps = model.optimizer.steps(function, leap or start, Settings(spec.learning_rate, spec.seed))
    if leap:
        steps = chain([leap], steps)
    rule = StoppingRule(loss.distance, model.optimizer.tolerance, max_steps)
    return follow(steps, rule, recorder, progress)


def _leap(loss: Loss, start: Step) -> Step | None:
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
    if status is Status.DIVERGED:
        return status
    if objective.checks.separation or loss.is_unbounded(point):
        return Status.NO_OPTIMUM
    if status is Status.CONVERGED:
        # No slope is left here, which is also true of a plateau and of a saddle.
        linearization = objective.linearization(point)
        if linearization.flat.any() or linearization.is_saddle:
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
    return not (model.frame.has_terms and model.by_likelihood and model.family.mean_sets_spread)
