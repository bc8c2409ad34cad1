"""The evidence that a minimum found from a few starts is the least one, and has no rival.

None of it is proof. A test can afford to be strict, since failing only means a longer search.
"""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.neighbors import stacked_neighbor_z
from regstudio.compute.quiet import quietly
from regstudio.fitting.linear.f_test import p_value_of_gain
from regstudio.fitting.objective.data_term import RIVAL_LEVEL
from regstudio.fitting.objective.stack import ModelStack
from regstudio.fitting.objective.stack_minimum import (
    StackMinimum,
    noise_variances,
    polish,
)
from regstudio.fitting.starts.stack_projection import equation_at

MAX_SERIAL_Z = 3.0
"""A fit is in doubt if neighboring residuals are correlated by more standard errors than this."""
FAR = 3.0
"""At so many standard errors from a minimum, a rival to it would show as a dip."""
QUADRATIC_SHARES = (0.5, 6.0)
"""The least and the greatest rise there, as a share of a parabola's. A curved valley gives more."""
SAME = 0.05
"""Two ends are one minimum if they are within so many standard errors."""
PLAINLY_FLAT_P_VALUE = 0.05
"""A fit is plainly flat if its test against a constant has a higher p-value than this.

That spares it a full search, so it must be flatter than the verdict "inactive" requires.
"""
MOST_FLAT_ROWS = 50
"""Among more rows than this, a few starts could miss a narrow peak."""
RIDGE_PROBES = (0.1, 0.5)
"""Where a ridge is looked for, as shares of the way from an end to the best."""


def agreed_best(stack: ModelStack, ends: Floats, values: Floats, votes: int) -> tuple[Floats, Mask]:
    """Return each member's best θ, and whether enough starts end there and none at a rival.

    The ends are `[member, start, parameter]`.
    """
    least = values.min(axis=1, keepdims=True)
    best = ends[np.arange(len(stack)), values.argmin(axis=1)]
    slack = SAME**2 * noise_variances(stack, least[:, 0])[:, None]

    df = stack.counts[:, None] - stack.directions.shape[1]
    is_near = values < least * (1 + 1.05 * special.fdtri(1, df, RIVAL_LEVEL) / df)
    members, starts = np.nonzero(is_near & (ends != best[:, None]).any(axis=2))
    is_agreed = (values < least + slack).sum(axis=1) >= min(votes, values.shape[1])
    if members.size:
        others = stack.select(members)
        is_rival = _are_rivals(others, ends[members, starts], best[members], least[members, 0])
        is_agreed[members[is_rival]] = False
    return best, is_agreed


def explains_enough(minimum: StackMinimum, max_unexplained: float) -> Mask:
    """Say which fits leave too little, and too little pattern, to hide a much better one."""
    stack = minimum.stack
    is_sure = minimum.values <= max_unexplained * stack.total_squares
    errors = (stack.y - minimum.evaluation.function.values) * np.sqrt(stack.weights)
    for inputs in equation_at(stack, stack.places).inputs:
        is_sure &= ~(stacked_neighbor_z(inputs, errors, stack.present) > MAX_SERIAL_Z)
    return np.asarray(is_sure)


@quietly
def is_plainly_flat(minimum: StackMinimum) -> Mask:
    """Say which fits gain no more over a constant than noise would, and leave no pattern."""
    stack = minimum.stack
    extra = max(stack.directions.shape[1] - 1, 1)
    df = stack.counts - extra - 1
    gains = stack.total_squares - minimum.values
    is_flat = p_value_of_gain(gains, extra, minimum.values, df) > PLAINLY_FLAT_P_VALUE
    return np.asarray(is_flat & (stack.counts <= MOST_FLAT_ROWS) & explains_enough(minimum, 1))


def is_near_quadratic(minimum: StackMinimum) -> Mask:
    """Say which members have about the RSS of a parabola, far along each nonlinear parameter."""
    roots = minimum.roots
    is_like = np.ones(len(roots), bool)
    for place in np.flatnonzero(minimum.stack.damped).tolist():
        along = roots[:, place] / np.linalg.norm(roots[:, place], axis=1, keepdims=True)
        move = FAR * np.einsum("mij,mj->mi", roots, along)
        shares = np.array([minimum.rise(move), minimum.rise(-move)]) / FAR**2
        is_like &= ((shares > QUADRATIC_SHARES[0]) & (shares < QUADRATIC_SHARES[1])).all(axis=0)
    return is_like


def _are_rivals(stack: ModelStack, theta: Floats, best: Floats, least: Floats) -> Mask:
    """Say which ends, of those that a test would not reject, are minima apart from the best.

    A ridge must lie between the two. A higher end on a plateau, as where a sigmoid has become a
    step, is no minimum.
    """
    values = stack.at(theta).values
    slack = SAME**2 * noise_variances(stack, least)
    heights = [stack.at(theta + share * (best - theta)).values for share in RIDGE_PROBES]
    is_rival: Mask = np.max(heights, axis=0) > values + slack
    higher = np.flatnonzero(is_rival & (values > least + slack))
    if higher.size:
        finished = polish(stack.select(higher), theta[higher], SAME)
        is_rival[higher] = finished.is_minimum | (finished.values < (least + slack)[higher])
    return is_rival
