"""The three engines of the picker. Each is a preset of optimizer and loss."""

from dataclasses import dataclass, replace

from regstudio.fitting.spec import FitSpec


@dataclass(frozen=True)
class Engine:
    label: str
    description: str
    variants: dict[str, tuple[str, str | None]]
    """The method and loss of each way to run it, by label. The first is the default."""

    def applied_to(self, spec: FitSpec, variant: int = 0) -> FitSpec:
        method, loss = list(self.variants.values())[variant]
        return replace(spec, method=method, loss=loss)


ENGINES = (
    Engine(
        "OLS",
        "Ordinary least squares: the exact minimum of the mean squared error, in one step.",
        {"Closed form": ("ols", None)},
    ),
    Engine(
        "Descent",
        "Gradient descent: watch the parameters walk down the mean squared error.",
        {"Gradient descent": ("gd", None)},
    ),
    Engine(
        "MLE",
        "Maximum likelihood: the parameters and the noise σ that make the data most probable.",
        {"Newton's method": ("mle", None), "Gradient descent": ("gd", "likelihood")},
    ),
)


def engine_of(spec: FitSpec) -> tuple[Engine, int]:
    """The engine and variant that describe a request best."""
    least_squares, descent, likelihood = ENGINES
    if spec.by_likelihood:
        return likelihood, int(spec.optimizer.first_order)
    return (descent if spec.optimizer.iterative else least_squares), 0
