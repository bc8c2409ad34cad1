"""The one loop that records an optimizer's steps and decides when to stop."""

import math
from collections.abc import Callable
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from regstudio.feedback.progress import Progress
from regstudio.optimizers.differentiable import Vector
from regstudio.optimizers.step import Steps
from regstudio.optimizers.trace import Recorder

CONVERGED_WHEN_STUCK = 1e-2
"""How near the minimum, in standard errors, is near enough if no further step can be taken.

Rounding can stop a run short of its tolerance, as when y is a timestamp.
"""
RUNAWAY = 1e6
"""A run has diverged when its loss has grown by this many times the starting loss."""


class Status(StrEnum):
    """How a run ended."""

    CONVERGED = "converged"
    MAX_STEPS = "max-steps"
    CANCELLED = "cancelled"
    DIVERGED = "diverged"
    STALLED = "stalled"
    NO_OPTIMUM = "no-optimum"
    FAILED = "failed"
    """A group could not be fitted at all."""


class StoppingRule(NamedTuple):
    """When a run has got far enough, or has gone on long enough."""

    distance: Callable[[Vector], float]
    """How far the minimum is from a point, in standard errors."""
    tolerance: float
    max_steps: int


def follow(steps: Steps, rule: StoppingRule, recorder: Recorder, progress: Progress) -> Status:
    """Record steps until the rule stops them, the loss runs away, or the optimizer gives up."""
    first_loss = recorder.latest.loss
    ceiling = first_loss + RUNAWAY * abs(first_loss)
    for step in islice(steps, rule.max_steps):
        if not math.isfinite(step.loss):
            return Status.DIVERGED
        recorder.add(step)

        # A check costs as much as a step, so a long run checks less often.
        is_due = recorder.count % (1 + recorder.count // 200) == 0
        if not is_due and step.loss <= ceiling:
            continue
        if rule.distance(step.point) <= rule.tolerance:
            return Status.CONVERGED
        if step.loss > ceiling:
            return Status.DIVERGED
        progress.report(f"Step {recorder.count:,}", recorder.count / rule.max_steps)

    distance = rule.distance(recorder.latest.point)
    if recorder.count == rule.max_steps:
        return Status.CONVERGED if distance <= rule.tolerance else Status.MAX_STEPS
    return Status.CONVERGED if distance <= CONVERGED_WHEN_STUCK else Status.STALLED
