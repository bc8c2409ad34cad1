"""The request for a fit. The window, the command line and Python all build this."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real

from regstudio.feedback.errors import InputError
from regstudio.models.equation import is_equation
from regstudio.optimizers.registry import OPTIMIZERS, Optimizer

METHODS = ("auto", "mle", *OPTIMIZERS)
LOSSES = ("mse", "likelihood")
COVARIANCES = ("auto", "classical", "hc1", "hc3")
INTERVALS = ("wald", "profile", "bootstrap")
MAX_STEPS = 100_000_000


@dataclass(frozen=True)
class FitSpec:
    model: str
    method: str = "auto"
    loss: str | None = None
    learning_rate: float | None = None
    standardize: bool = True
    max_steps: int | None = None
    start: Mapping[str, float] = field(default_factory=dict)
    weights: str | None = None
    sigma: str | None = None
    where: str | None = None
    covariance: str = "auto"
    level: float = 0.95
    seed: int = 0
    fix: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    intervals: str = "wald"
    derive: Mapping[str, str] = field(default_factory=dict)
    """Expressions of the parameters to report, by name."""
    columns: tuple[str, ...] | None = None
    """The names in an equation that were columns when it was entered."""

    def __post_init__(self) -> None:
        _check_choice("method", self.method, METHODS)
        _check_choice("loss", self.loss or "mse", LOSSES)
        _check_choice("covariance", self.covariance, COVARIANCES)
        _check_choice("kind of intervals", self.intervals, INTERVALS)
        for problem in self._problems():
            raise InputError(problem)

    @property
    def by_likelihood(self) -> bool:
        return self.method == "mle" or self.loss == "likelihood"

    @cached_property
    def is_equation(self) -> bool:
        try:
            return is_equation(self.model)
        except InputError:
            return False

    @property
    def has_closed_form(self) -> bool:
        return not (self.is_equation or self.fix or self.bounds)

    @property
    def is_watched(self) -> bool:
        """Whether the user chose an optimizer, and so wants to see it work."""
        return self.method in OPTIMIZERS and self.optimizer.iterative and self.method != "ols"

    @property
    def optimizer_name(self) -> str:
        if self.method in OPTIMIZERS and self.method != "ols":
            return self.method
        if not self.has_closed_form:
            return "lm"
        if self.method == "ols":
            return "ols"
        return "newton" if self.by_likelihood else "ols"

    @property
    def optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.optimizer_name]

    def _problems(self) -> list[str]:
        rate, steps, start = self.learning_rate, self.max_steps, self.start
        requirements = {
            "The model must be text, such as y ~ x.": isinstance(self.model, str),
            "weights, sigma and where must each be the text of an expression.": all(
                isinstance(text, str | None) for text in (self.weights, self.sigma, self.where)
            ),
            "The method mle maximizes the likelihood, so it cannot use the loss mse.": (
                (self.method, self.loss) != ("mle", "mse")
            ),
            f"The learning rate must be a positive number, not {rate}.": (
                rate is None or (_is_finite(rate) and rate > 0)
            ),
            f"The most steps must be a whole number from 1 to {MAX_STEPS:,}, not {steps}.": (
                steps is None or (isinstance(steps, Integral) and 1 <= steps <= MAX_STEPS)
            ),
            f"standardize must be True or False, not {self.standardize!r}.": (
                self.standardize in (True, False)
            ),
            "The start must give a finite number for each parameter that it names.": (
                isinstance(start, Mapping) and all(map(_is_finite, start.values()))
            ),
            "fix must give a finite number for each parameter that it names.": (
                isinstance(self.fix, Mapping) and all(map(_is_finite, self.fix.values()))
            ),
            "Bounds are a lower and an upper number, in that order; either may be left out.": (
                isinstance(self.bounds, Mapping) and all(map(_is_range, self.bounds.values()))
            ),
            "derive must give the text of an expression for each name.": (
                isinstance(self.derive, Mapping)
                and all(isinstance(t, str) for t in self.derive.values())
            ),
            f"The seed must be a whole number from 0, not {self.seed}.": (
                isinstance(self.seed, Integral) and self.seed >= 0
            ),
            f"The level must lie between 0 and 1, such as 0.95, not {self.level}.": (
                _is_finite(self.level) and 0 < self.level < 1
            ),
            "Give weights or sigma, not both: sigma already weights each row by 1/σ².": (
                self.weights is None or self.sigma is None
            ),
        }
        return [message for message, met in requirements.items() if not met]


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is_range(ends: object) -> bool:
    match ends:
        case (Real() | None as low, Real() | None as high):
            least = -math.inf if low is None else float(low)
            return least < (math.inf if high is None else float(high))
    return False


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {option} {value}. Choose from: {', '.join(choices)}.")
