"""Every optimizer, by the name that `--method` takes."""

from collections.abc import Callable
from dataclasses import dataclass

from regstudio.optimizers.adam import adam
from regstudio.optimizers.bfgs import bfgs
from regstudio.optimizers.closed_form import closed_form
from regstudio.optimizers.conjugate_gradient import conjugate_gradient
from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.gradient_descent import gradient_descent
from regstudio.optimizers.levenberg_marquardt import levenberg_marquardt
from regstudio.optimizers.momentum import momentum
from regstudio.optimizers.nelder_mead import nelder_mead
from regstudio.optimizers.newton import newton
from regstudio.optimizers.step import Settings, Step, Steps
from regstudio.optimizers.stochastic_gradient import stochastic_gradient


@dataclass(frozen=True)
class Optimizer:
    """An optimizer's generator of steps, with its limits and its properties."""

    title: str
    steps: Callable[[Differentiable, Step, Settings], Steps]
    max_steps: int
    iterative: bool = True
    """Whether the optimizer's start matters, and its steps are worth watching."""
    takes_rate: bool = False
    has_stable_limit: bool = False
    """Whether the optimizer diverges at any rate above 2 over the greatest curvature."""
    invariant: bool = False
    """Whether the path is the same in any units, so that standardizing changes nothing."""
    suits_l1: bool = False
    """Whether the optimizer can minimize a lasso, and reach its exact zeros."""
    tolerance: float = 1e-8
    """How near the minimum the optimizer is asked to get, in standard errors."""


OPTIMIZERS = {
    "ols": Optimizer("closed form", closed_form, 1, iterative=False, invariant=True, suits_l1=True),
    "gd": Optimizer(
        "gradient descent",
        gradient_descent,
        100_000,
        takes_rate=True,
        has_stable_limit=True,
        suits_l1=True,
    ),
    "sgd": Optimizer(
        "mini-batch SGD",
        stochastic_gradient,
        100_000,
        takes_rate=True,
        has_stable_limit=True,
        suits_l1=True,
    ),
    "momentum": Optimizer("momentum", momentum, 100_000, takes_rate=True, suits_l1=True),
    "adam": Optimizer("Adam", adam, 100_000, takes_rate=True),
    "cg": Optimizer("conjugate gradient", conjugate_gradient, 100_000),
    "newton": Optimizer(
        "Newton's method", newton, 2000, invariant=True, suits_l1=True, tolerance=1e-10
    ),
    "bfgs": Optimizer("BFGS", bfgs, 5000),
    "lm": Optimizer(
        "Levenberg-Marquardt", levenberg_marquardt, 5000, invariant=True, tolerance=1e-10
    ),
    "nelder-mead": Optimizer("Nelder-Mead", nelder_mead, 100_000),
}
