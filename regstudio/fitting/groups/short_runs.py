"""Ends the runs of a screen's groups whose estimates their verdicts will void anyway.

A curve that is flat, or that shows only its first bend, often has no minimum. Its run would take
thousands of steps, and a screen has hundreds of such curves.
"""

import math
from dataclasses import replace

import numpy as np

from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.midpoints import midpoints_of, x_of
from regstudio.fitting.groups.undetermined import has_some_flat_groups
from regstudio.fitting.model.model import Model
from regstudio.fitting.solving.prepare import prepare
from regstudio.fitting.solving.run import Run
from regstudio.optimizers.loop import Status

FLAT_STEPS = 5
"""How far a flat group is run from the best θ that its stack found."""
BEYOND_RANGE_STEPS = 200
"""A run whose midpoint is outside the data after so many steps ends there."""
JOINT_STEPS = 250
LEAST_GAIN = 0.1
"""A joint run is held up if so many steps lower its RSS by less than this share of σ²."""


def may_end_early(model: Model) -> bool:
    """Say whether a group's run is plain least squares, of which the user has asked nothing."""
    return model.is_automatic and model.is_plain_least_squares and not model.spec.start


def flat_fit(model: Model, progress: Progress) -> Fit:
    """Fit a flat group, whose model starts at the best θ that is known."""
    run = Run(prepare(model, progress), replace(model.spec, max_steps=FLAT_STEPS))
    run.advance(progress)
    return Fit.of(run)


def fit_while_in_range(model: Model, progress: Progress) -> Fit:
    """Fit a group to the end, unless its midpoint leaves the data and the run goes on and on."""
    run = Run(prepare(model, progress), model.spec)
    run.advance(progress, pause_at=BEYOND_RANGE_STEPS)
    if run.status is Status.RUNNING and _is_beyond_range(Fit.of(run)):
        run.status = Status.MAX_STEPS
    run.advance(progress)
    return Fit.of(run)


def fit_until_held_up(joint: Model, progress: Progress) -> Fit:
    """Fit groups together to the end, unless some are flat and the run has all but stopped gaining.

    It is then chasing their noise. It ends unconverged, and a note names those groups.
    """
    run = Run(prepare(joint, progress), joint.spec)
    earlier_rss = math.inf
    run.advance(progress, pause_at=JOINT_STEPS)
    while run.status is Status.RUNNING:
        fit = Fit.of(run)
        gain = earlier_rss - fit.least_rss
        if gain * fit.residual_df < LEAST_GAIN * fit.least_rss and has_some_flat_groups(fit):
            run.status = Status.MAX_STEPS
        earlier_rss = fit.least_rss
        run.advance(progress, pause_at=run.recorder.count + JOINT_STEPS)
    return Fit.of(run)


def _is_beyond_range(fit: Fit) -> bool:
    names = fit.parameters.names
    for midpoint in midpoints_of(fit.frame, fit.parameters.named(fit.parameters.free)):
        x = x_of(midpoint, fit.frame, fit.frame.rows)
        value = fit.path[-1][names.index(midpoint.name)]
        if value < np.fmin.reduce(x) or value > np.fmax.reduce(x):
            return True
    return False
