"""Trains a neural network: its coordinates, and when its run has gone far enough.

A network's loss may have no minimum, or a great many, and no standard error to measure the distance
in. So its run ends when the loss levels off, and its status is `trained`, never `converged`.
"""

import math

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.network_scales import NetworkScales
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.objective.network import NetworkObjective
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.solving.swings import Swings
from regstudio.fitting.starts.network import network_start
from regstudio.optimizers.loop import Status, StoppingRule, follow
from regstudio.optimizers.step import Steps
from regstudio.optimizers.trace import Recorder

LEVEL = 1e-3
"""A fall by less than this share of the MSE, or half as much in −l/N, is too small to matter."""
SLOWED = 0.05
"""A run has slowed if its latest steps made less than this share of its whole fall."""
FEWEST_STEPS = 20
"""The latest steps are the last quarter of the run, and at least so many."""


def network_objective(model: Model, parameters: ParameterSet) -> Objective:
    """Return a network's objective in standardized coordinates, from the seed's start."""
    scales = NetworkScales.of(model.frame, model)
    count = len(scales.offset)
    # As with terms, a point has the units of y, so that a learning rate has none.
    unscale = np.eye(len(parameters))
    unscale[:count, :count] = scales.unscale / scales.unit
    offset = np.zeros(len(parameters))
    offset[:count] = scales.offset
    objective = NetworkObjective(model, Coordinates(parameters, unscale, offset))

    theta = network_start(objective, scales)
    if model.spec.standardize or model.optimizer.invariant:
        return objective.starting_at(theta)
    return objective.in_coordinates(Coordinates(parameters.starting_at(theta)))


def train(
    steps: Steps,
    loss: Loss,
    spec: FitSpec,
    recorder: Recorder,
    progress: Progress,
    pause_at: int | None = None,
) -> Status:
    """Record steps until the loss levels off or the steps run out, and return the status."""

    model = loss.objective.model
    swings = Swings(model) if model.is_automatic else None

    def distance(point: Floats) -> float:
        if has_leveled_off(loss, recorder):
            return 0.0
        # An automatic run stops early, rather than gain a little by a spike between two rows.
        is_overdone = swings and _has_slowed(recorder) and swings.at(loss.theta_at(point))
        return 0.0 if is_overdone else math.inf

    limit = spec.max_steps or model.usual_steps
    status = follow(steps, StoppingRule(distance, 0.0, limit), recorder, progress, pause_at)
    if status is Status.MAX_STEPS:
        is_trained = not spec.max_steps and _has_slowed(recorder)
    elif status is Status.STALLED:  # no step lowers the loss, unless a given rate is at fault
        is_trained = spec.learning_rate is None or _has_slowed(recorder)
    else:
        is_trained = status is Status.CONVERGED
    return Status.TRAINED if is_trained else status


def has_leveled_off(loss: Loss, recorder: Recorder) -> bool:
    """Say whether the latest steps have changed the loss by too little to matter."""
    if loss.objective.model.by_likelihood:
        negligible = LEVEL / 2 * loss.objective.model.frame.observations / loss.divisor
    else:
        negligible = LEVEL * recorder.latest.loss
    if loss.objective.model.frame.classes and recorder.latest.loss <= negligible:
        return True  # every row is all but certain, so more steps only inflate the weights
    return _latest_change(recorder) <= negligible and _has_slowed(recorder)


def _has_slowed(recorder: Recorder) -> bool:
    return _latest_change(recorder) <= SLOWED * (recorder.start.loss - recorder.latest.loss)


def _latest_change(recorder: Recorder) -> float:
    """Return the range of the loss over the latest steps, which is infinite early in a run."""
    first = recorder.count - max(recorder.count // 4, FEWEST_STEPS)
    if first < 0:
        return math.inf
    trace = recorder.so_far()
    return float(np.ptp(trace.losses[trace.steps.searchsorted(first) :]))
