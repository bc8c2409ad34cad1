"""The three engines that every kind of model is offered.

Two go straight to the minimum of their loss. The third lets the user watch either loss descend.
"""

from dataclasses import dataclass

from regstudio.fitting.request.estimator import Estimator
from regstudio.fitting.request.penalty import suits
from regstudio.fitting.request.spec import FitSpec
from regstudio.optimizers.registry import OPTIMIZERS

WATCHABLE = {
    name: optimizer.title[0].upper() + optimizer.title[1:]
    for name, optimizer in OPTIMIZERS.items()
    if optimizer.iterative
}
"""The title of each iterative optimizer, by its name."""


FIRST_DESCENT = "gd"
"""The optimizer with which a descent begins."""


@dataclass(frozen=True)
class Engine:
    """An entry of the picker."""

    label: str
    description: str


LEAST_SQUARES = Engine(
    "OLS", "Least squares, straight to the answer: in closed form, or else by Levenberg-Marquardt."
)
DESCENT = Engine("Descent", "Watch an optimizer walk down the loss, step by step.")
LIKELIHOOD = Engine(
    "MLE", "Maximum likelihood: the parameters, with the noise's, that make the data most probable."
)
ENGINES = (LEAST_SQUARES, DESCENT, LIKELIHOOD)


def watchable_under(estimator: Estimator) -> dict[str, str]:
    """Return the titles of the iterative optimizers that suit an estimator's penalty."""
    return {name: title for name, title in WATCHABLE.items() if suits(name, estimator.l1_ratio)}


def engine_of(spec: FitSpec) -> Engine:
    """Return the engine that describes a request."""
    if spec.estimator.is_watched:
        return DESCENT
    return LIKELIHOOD if spec.estimator.by_likelihood else LEAST_SQUARES


def engine_options(spec: FitSpec, engine: Engine) -> dict[str, str | None]:
    """Return the method and the loss that put a request under an engine.

    A descent keeps the loss that is in force, so that it ends at the same estimates.
    """
    by_likelihood = spec.estimator.by_likelihood if engine is DESCENT else engine is LIKELIHOOD
    if engine is DESCENT:
        method = spec.method if spec.estimator.is_watched else FIRST_DESCENT
    else:
        method = "mle" if by_likelihood and spec.estimator.family.reduces_to_squares else "auto"
    return {"method": method, "loss": loss_option(spec, by_likelihood)}


def loss_option(spec: FitSpec, by_likelihood: bool) -> str | None:
    """Return the option that asks for the likelihood or the MSE: None for the family's default."""
    if spec.estimator.family.reduces_to_squares:
        return "likelihood" if by_likelihood else None
    return None if by_likelihood else "mse"
