"""What an optimizer is given, and what it yields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from regstudio.compute.arrays import are_equal
from regstudio.optimizers.differentiable import Differentiable, Vector

ROUNDING = 1e-14
"""A rise below this share of the loss counts as no rise."""
UNSEEN = 1e-10
"""A gain below this share of the loss may be lost in its rounding."""


class Step(NamedTuple):
    """A point that an optimizer has reached, with the loss there."""

    point: Vector
    loss: float


Steps = Iterator[Step]
"""The steps after the start. They end only when the optimizer can get no further."""


@dataclass(frozen=True)
class Settings:
    """The user's choices for an optimizer. With no learning rate, it chooses its own."""

    learning_rate: float | None = None
    seed: int = 0


def step_to(objective: Differentiable, point: Vector) -> Step:
    """Return the step at the nearest point within the bounds."""
    point = objective.confined(point)
    return Step(point, objective.value(point))


def proximal(
    objective: Differentiable, point: Vector, move: Vector, rate: Vector | float
) -> Vector:
    """Return a move down the gradient at some rate, together with any lasso's shrinking."""
    l1_part = objective.l1_part(point)
    return l1_part.shrunk(point + move, rate) - point if l1_part else move


def moved(new: Step, old: Step) -> bool:
    """Say whether two steps are at different points."""
    return not are_equal(new.point, old.point)


def no_worse(new: Step, old: Step) -> bool:
    """Say whether the loss has not risen by more than its rounding.

    Near the minimum a step still gains digits when the loss can no longer show it.
    """
    return new.loss <= old.loss + ROUNDING * abs(old.loss)
