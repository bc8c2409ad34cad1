"""The one loop that records an optimizer's steps and decides when to stop."""

import math
from enum import StrEnum
from itertools import chain, islice

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import leave_cancel_scope
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.likelihood.runaway import runs_away
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.pilot import piloted
from regstudio.fitting.nonlinear.tangent import RowTangent
from regstudio.fitting.problem import Problem
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.trace import Recorder, Trace
from regstudio.models.forms import Form
from regstudio.models.links import IDENTITY
from regstudio.optimizers.objective import Objective
from regstudio.optimizers.step import Settings, Step, step_to

CONVERGED_WHEN_STUCK = 1e-2
"""In standard errors. Rounding can stop a run short of its tolerance, as when y is a timestamp."""
RUNAWAY = 1e6
"""A run has diverged when its loss has grown by this many times the starting loss."""
HOPELESS_STEPS = 1000
"""A run that is known to have no end is shown for this long."""


class Status(StrEnum):
    CONVERGED = "converged"
    MAX_STEPS = "max-steps"
    CANCELLED = "cancelled"
    DIVERGED = "diverged"
    STALLED = "stalled"
    NO_OPTIMUM = "no-optimum"
    FAILED = "failed"  # of a group that could not be fitted at all


def run(
    problem: Problem, spec: FitSpec, progress: Progress, objective: Objective | None = None
) -> tuple[Status, Trace]:
    """`objective` is what the optimizer is handed in place of the problem itself."""
    with np.errstate(all="ignore"):
        recorder = Recorder(step_to(problem, problem.start))
        if not math.isfinite(recorder.latest.loss):
            raise InputError("The start is so far from the data that the loss overflows.")
        try:
            status = _walk(problem, objective or problem, spec, recorder, progress)
            if status is not Status.DIVERGED and _has_no_optimum(problem, spec, recorder.latest):
                status = Status.NO_OPTIMUM
        except CancelledError:
            if spec.is_watched:  # its steps are wanted, even if to summarize them takes a moment
                leave_cancel_scope()
            status = Status.CANCELLED
    return status, recorder.trace()


def _walk(
    problem: Problem, objective: Objective, spec: FitSpec, recorder: Recorder, progress: Progress
) -> Status:
    start, optimizer = recorder.latest, spec.optimizer
    if problem.misfit.solution() is not None and problem.is_unbounded(start.point):
        recorder.add(Step(problem.solution(), -math.inf))
        return Status.NO_OPTIMUM
    is_separated = isinstance(problem.misfit, CurveMisfit) and problem.misfit.foresight.separation
    limit = spec.max_steps or (HOPELESS_STEPS if is_separated else optimizer.max_steps)
    ceiling = start.loss + RUNAWAY * abs(start.loss)
    leaps = [] if spec.is_watched or is_separated else _leap(problem, start, spec.seed)
    steps = optimizer.steps(objective, [start, *leaps][-1], Settings(spec.learning_rate, spec.seed))
    for step in islice(chain(leaps, steps), limit):
        if not math.isfinite(step.loss):
            return Status.DIVERGED
        recorder.add(step)
        if recorder.count % (1 + recorder.count // 200) and step.loss <= ceiling:
            continue  # a check costs as much as a step, so a long run checks less often
        if problem.distance(step.point) <= optimizer.tolerance:
            return _verified(problem, step.point)
        if step.loss > ceiling:
            return Status.DIVERGED
        progress.report(f"Step {recorder.count:,}", recorder.count / limit)
    point, ran_out = recorder.latest.point, recorder.count == limit
    tolerance = optimizer.tolerance if ran_out else CONVERGED_WHEN_STUCK
    if problem.distance(point) <= tolerance or problem.is_unbounded(point):
        return _verified(problem, point)
    return Status.MAX_STEPS if ran_out else Status.STALLED


def _leap(problem: Problem, start: Step, seed: int) -> list[Step]:
    """A first step to the fit of a subsample, if there is one that all the rows agree is better."""
    misfit = problem.misfit
    if not isinstance(misfit, CurveMisfit) or (theta := piloted(misfit, seed)) is None:
        return []
    point = misfit.confined(misfit.point_of(theta))
    misfit.gradient(point)  # the next step needs it, and the same pass gives the loss
    step = step_to(problem, problem.with_best_noise(point))
    return [step] if step.loss < start.loss else []


def _has_no_optimum(problem: Problem, spec: FitSpec, last: Step) -> bool:
    misfit = problem.misfit
    is_plain = spec.is_gaussian and misfit.sample.link is IDENTITY
    if is_plain or not isinstance(misfit, CurveMisfit):
        return False
    if misfit.foresight.separation:
        return True
    is_decided = spec.form is Form.TERMS and spec.by_likelihood and misfit.sample.family.variance
    theta = misfit.coordinates.parameters(problem.of_model(last.point))
    return not is_decided and runs_away(misfit, theta)


def _verified(problem: Problem, point: Floats) -> Status:
    """No slope is left here, which is also true of a plateau and of a saddle."""
    if problem.is_unbounded(point):
        return Status.NO_OPTIMUM
    tangent = problem.misfit.tangent(problem.of_model(point))
    if isinstance(tangent, RowTangent) and (tangent.flat.any() or tangent.is_saddle):
        return Status.STALLED
    return Status.CONVERGED
