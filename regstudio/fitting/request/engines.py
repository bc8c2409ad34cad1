"""The three engines of the picker. Each is a loss, and the optimizers that it can be run by."""

from dataclasses import dataclass

from regstudio.fitting.request.spec import FitSpec
from regstudio.optimizers.registry import OPTIMIZERS

WATCHABLE = {
    name: optimizer.title[0].upper() + optimizer.title[1:]
    for name, optimizer in OPTIMIZERS.items()
    if optimizer.iterative
}
"""The title of each iterative optimizer, by its name."""


@dataclass(frozen=True)
class Engine:
    """An entry of the picker: a loss, and the methods that can minimize it."""

    label: str
    description: str
    loss: str | None
    methods: dict[str, str]
    """The title of each method, by its name. The first is the default."""


ENGINES = (
    Engine(
        "OLS",
        "Least squares, straight to the answer: in closed form, or for a curve by "
        "Levenberg-Marquardt.",
        None,
        {"auto": "Automatic"},
    ),
    Engine("Descent", "Watch an optimizer walk down the mean squared error.", None, WATCHABLE),
    Engine(
        "MLE",
        "Maximum likelihood: the parameters and the noise σ that make the data most probable.",
        "likelihood",
        {"mle": "Automatic", **WATCHABLE},
    ),
)


LOSSES_OF_A_FAMILY = {
    "Likelihood": "Maximum likelihood, as in R and most textbooks.",
    "MSE": "Least squares on the fitted probability or mean. Its estimates differ.",
}
"""The description of each loss that a family other than the Gaussian can be fitted by."""
ANY_METHOD = {"auto": "Automatic", **WATCHABLE}
"""The methods for noise that is not Gaussian, where loss and optimizer are chosen apart."""


def engine_of(spec: FitSpec) -> tuple[Engine, str]:
    """Return the engine and the method that describe a request best."""
    least_squares, descent, likelihood = ENGINES
    if spec.estimator.by_likelihood:
        engine = likelihood
    elif spec.estimator.is_watched:
        engine = descent
    else:
        engine = least_squares
    default = next(iter(engine.methods))
    return engine, spec.method if spec.method in engine.methods else default
