"""Every optimizer, by the name that `--method` takes."""

from collections.abc import Callable
from dataclasses import dataclass

from regstudio.optimizers.closed_form import closed_form
from regstudio.optimizers.gradient_descent import gradient_descent
from regstudio.optimizers.newton import newton
from regstudio.optimizers.objective import Objective
from regstudio.optimizers.step import Settings, Step, Steps


@dataclass(frozen=True)
class Optimizer:
    title: str
    steps: Callable[[Objective, Step, Settings], Steps]
    max_steps: int
    iterative: bool = True
    """Whether its start matters, and its steps are worth watching."""
    first_order: bool = False
    """Whether it takes a learning rate, and so depends on the units that it walks in."""


OPTIMIZERS = {
    "ols": Optimizer("closed form", closed_form, 1, iterative=False),
    "gd": Optimizer("gradient descent", gradient_descent, 100_000, first_order=True),
    "newton": Optimizer("Newton's method", newton, 500),
}
