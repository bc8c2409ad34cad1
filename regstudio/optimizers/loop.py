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
SHORT_RUN = 200
"""The most steps of a run that is better finished at once than made to wait for other work."""
REPORT_INTERVAL = 10
"""The most steps between two reports of progress, at which a run can be paused or cancelled."""


class Status(StrEnum):
    """How a run ended, if it has."""

    RUNNING = "running"
    """The run is still under way. No result has this status."""
    CONVERGED = "converged"
    TRAINED = "trained"
    """The loss of a neural network has leveled off, which need not be at a minimum."""
    MAX_STEPS = "max-steps"
    CANCELLED = "cancelled"
    DIVERGED = "diverged"
    STALLED = "stalled"
    NO_OPTIMUM = "no-optimum"
    FAILED = "failed"
    """A group could not be fitted at all."""

    @property
    def is_success(self) -> bool:
        """Whether the run ended as it should."""
        return self in (Status.CONVERGED, Status.TRAINED)


class StoppingRule(NamedTuple):
    """When a run has got far enough, or has gone on long enough."""

    distance: Callable[[Vector], float]
    """How far the minimum is from a point, in standard errors."""
    tolerance: float
    max_steps: int
    is_surely_far: Callable[[Vector], bool] = lambda point: False
    """A quick test that a point is beyond the tolerance, which spares its distance."""


def follow(
    steps: Steps,
    rule: StoppingRule,
    recorder: Recorder,
    progress: Progress,
    pause_at: int | None = None,
) -> Status:
    """Record steps until the rule stops them, the loss runs away, or the optimizer gives up.

    At the step `pause_at` this returns `RUNNING`, and another call then goes on from there.
    """
    first_loss = recorder.start.loss
    ceiling = first_loss + RUNAWAY * abs(first_loss)
    last = rule.max_steps if pause_at is None else min(pause_at, rule.max_steps)
    for step in islice(steps, max(last - recorder.count, 0)):
        if not math.isfinite(step.loss):
            return Status.DIVERGED
        recorder.add(step)
        count = recorder.count

        # A check costs as much as a step, so a long run checks less often.
        is_due = count % (1 + count // 200) == 0
        if is_due or step.loss > ceiling:
            if not rule.is_surely_far(step.point) and rule.distance(step.point) <= rule.tolerance:
                return Status.CONVERGED
            if step.loss > ceiling:
                return Status.DIVERGED
        if is_due or count % REPORT_INTERVAL == 0:
            progress.report(f"Step {count:,}", count / rule.max_steps)
            if count > SHORT_RUN:
                progress.give_way()

    if last <= recorder.count < rule.max_steps:
        return Status.RUNNING
    distance = rule.distance(recorder.latest.point)
    if recorder.count >= rule.max_steps:
        return Status.CONVERGED if distance <= rule.tolerance else Status.MAX_STEPS
    return Status.CONVERGED if distance <= CONVERGED_WHEN_STUCK else Status.STALLED
