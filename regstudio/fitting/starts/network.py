"""The start of a neural network: random weights, so that its units differ.

Some draws lead to a poor minimum, above all with relu. So several are each trained for a few
steps, and the run starts from the draw that got lowest.
"""

import math
from itertools import islice

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import in_turn
from regstudio.fitting.model.network_scales import NetworkScales
from regstudio.fitting.objective.network import NetworkObjective
from regstudio.fitting.objective.objective import Objective
from regstudio.optimizers.bfgs import bfgs
from regstudio.optimizers.step import Settings, Step, step_to

DRAWS = 6
TRIAL_STEPS = 30
TRIAL_ROWS = 1000
MANY_WEIGHTS = 200
"""A network with more weights than this seldom gets stuck, so its first draw is taken."""
FIRST_OUTPUT = 0.3
"""The standard deviation of the first output, as a share of the response's."""
BEND_SPREAD = 1.2
"""How far from the middle of its inputs a unit may bend at first, in standard deviations."""
MAX_SHRINKINGS = 30


def network_start(objective: Objective, scales: NetworkScales) -> Floats:
    """Return the best of the seed's draws of θ. Each keeps the starts that were given."""
    parameters = objective.parameters
    random = np.random.default_rng(objective.model.spec.seed)
    if len(parameters) > MANY_WEIGHTS or parameters.has_start[parameters.is_coefficient].all():
        return _drawn(objective, scales, random)
    draws = [_drawn(objective, scales, random) for _ in range(DRAWS)]
    if objective.count > TRIAL_ROWS:
        objective = objective.take(np.sort(random.choice(objective.count, TRIAL_ROWS, False)))

    def after_a_trial(theta: Floats) -> float:
        value = after_steps(objective.starting_at(theta), TRIAL_STEPS).loss
        return value if math.isfinite(value) else math.inf

    return min(in_turn(draws), key=after_a_trial)


def after_steps(objective: Objective, count: int) -> Step:
    """Return where so many steps of BFGS lead from the start."""
    if objective.model.l1_ratio:
        objective = _WithSlopeOfLasso(objective.model, objective.coordinates)
    step = step_to(objective, objective.start)
    if not math.isfinite(step.loss):
        return step
    return [step, *islice(bfgs(objective, step, Settings()), count)][-1]


class _WithSlopeOfLasso(NetworkObjective):
    """An objective whose gradient has a lasso's slope in it.

    BFGS then gets near the minimum quickly, though it reaches no exact zero.
    """

    def gradient(self, point: Floats) -> Floats:
        return self._at(point).steepest


def _drawn(objective: Objective, scales: NetworkScales, random: np.random.Generator) -> Floats:
    """Return a random θ, at which the objective is defined if that can be managed."""
    model = objective.model
    parameters = objective.parameters
    assert model.frame.network
    *hidden, output = model.frame.network.architecture.places

    # Each unit's sum has a variance of about 1, so it bends somewhere among the rows.
    standardized = np.zeros(len(scales.offset))
    for places in hidden:
        weights = random.normal(size=places[:, 1:].shape)
        standardized[places[:, 1:]] = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        standardized[places[:, 0]] = random.uniform(-BEND_SPREAD, BEND_SPREAD, len(places))
    last = output[:, 1:]
    standardized[last] = random.normal(size=last.shape) * FIRST_OUTPUT / math.sqrt(last.shape[1])

    # Under some links, only an output near the mean is possible in every row.
    theta = parameters.start.copy()
    for _ in range(MAX_SHRINKINGS):
        theta[parameters.is_coefficient] = scales.coefficients(standardized)
        theta = np.where(parameters.has_start, parameters.start, parameters.clip(theta))
        guessed = parameters.clip(model.with_guessed_noise(theta[None])[0])
        theta = np.where(parameters.has_start, parameters.start, guessed)
        if np.isfinite(objective.terms.values(theta)):
            break
        standardized[last] /= 2
    return theta
