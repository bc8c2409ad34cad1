"""The one loop that records an optimizer's steps and decides when to stop."""

import math
from enum import StrEnum
from itertools import islice

import numpy as np

from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.problem import Problem
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.trace import Recorder, Trace
from regstudio.optimizers.step import Settings, step_to

# Distances from the minimum, in standard errors.
CONVERGED = 1e-8
CONVERGED_WHEN_STUCK = 1e-2  # rounding can stop a run sooner, as when y is a timestamp
RUNAWAY = 1e6
"""A run has diverged when its loss has grown by this many times the starting loss."""


class Status(StrEnum):
    CONVERGED = "converged"
    MAX_STEPS = "max-steps"
    CANCELLED = "cancelled"
    DIVERGED = "diverged"
    STALLED = "stalled"
    NO_OPTIMUM = "no-optimum"


def run(problem: Problem, spec: FitSpec, progress: Progress) -> tuple[Status, Trace]:
    with np.errstate(all="ignore"):
        recorder = Recorder(step_to(problem, problem.start))
        if not math.isfinite(recorder.latest.loss):
            raise InputError("The start is so far from the data that the loss overflows.")
        try:
            status = _walk(problem, spec, recorder, progress)
        except CancelledError:
            status = Status.CANCELLED
    return status, recorder.trace()


def _walk(problem: Problem, spec: FitSpec, recorder: Recorder, progress: Progress) -> Status:
    start, optimizer = recorder.latest, spec.optimizer
    if not problem.has_optimum:
        recorder.add(step_to(problem, problem.solution())._replace(loss=-math.inf))
        return Status.NO_OPTIMUM
    limit = spec.max_steps or optimizer.max_steps
    ceiling = start.loss + RUNAWAY * abs(start.loss)
    for step in islice(optimizer.steps(problem, start, Settings(spec.learning_rate)), limit):
        if not math.isfinite(step.loss):
            return Status.DIVERGED
        recorder.add(step)
        if recorder.count % (1 + recorder.count // 1000) and step.loss <= ceiling:
            continue  # a check costs as much as a step, so a long run checks less often
        if problem.distance(step.point) <= CONVERGED:
            return Status.CONVERGED
        if step.loss > ceiling:
            return Status.DIVERGED
        progress.report(f"Step {recorder.count:,}", recorder.count / limit)
    if recorder.count == limit:
        arrived = problem.distance(recorder.latest.point) <= CONVERGED
        return Status.CONVERGED if arrived else Status.MAX_STEPS
    arrived = problem.distance(recorder.latest.point) <= CONVERGED_WHEN_STUCK
    return Status.CONVERGED if arrived else Status.STALLED
