"""The request for a fit. The window, the command line and Python all build this."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed
from regstudio.models.families import BINOMIAL, FAMILIES, GAUSSIAN, STUDENT_T
from regstudio.models.forms import Form, form_of
from regstudio.models.links import LINKS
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
    family: str = GAUSSIAN.name
    link: str | None = None
    event: str | None = None
    summed: bool = False
    """Whether the loss is a sum over the rows, as some textbooks have it, and not a mean."""
    by: str | None = None
    """The column whose levels each get a curve of their own."""
    shared: tuple[str, ...] = ()
    """The parameters that all groups have in common."""

    def __post_init__(self) -> None:
        _check_choice("method", self.method, METHODS)
        _check_choice("loss", self.loss or "mse", LOSSES)
        _check_choice("covariance", self.covariance, COVARIANCES)
        _check_choice("kind of intervals", self.intervals, INTERVALS)
        _check_choice("family", self.family, FAMILIES)
        _check_choice("link", self.link or "identity", LINKS)
        for problems in (self._problems, self._clashes):
            for problem in problems():
                raise InputError(problem)

    @cached_property
    def form(self) -> Form:
        return form_of(self.model)

    @property
    def is_equation(self) -> bool:
        """Whether the user names the parameters."""
        return self.form in (Form.EQUATION, Form.LIKELIHOOD)

    @property
    def is_density(self) -> bool:
        return self.form in (Form.DISTRIBUTION, Form.LIKELIHOOD)

    @property
    def is_gaussian(self) -> bool:
        return self.family == GAUSSIAN.name and not self.is_density

    @property
    def link_name(self) -> str:
        usual = FAMILIES[self.family].links[0] if self.form is Form.TERMS else "identity"
        return self.link or usual

    @property
    def by_likelihood(self) -> bool:
        if self.is_gaussian:
            return self.method == "mle" or self.loss == "likelihood"
        return self.is_density or self.loss != "mse"

    @property
    def by_squares(self) -> bool:
        """Whether the loss follows from the RSS, as the Gaussian likelihood does too."""
        return self.is_gaussian or not self.by_likelihood

    @property
    def has_uneven_noise(self) -> bool:
        """Whether it is least squares, on a response whose spread follows its mean."""
        return not self.is_gaussian and not self.by_likelihood

    @property
    def errors(self) -> str:
        """The kind of standard errors."""
        usual = "hc0" if self.has_uneven_noise else "classical"
        return usual if self.covariance == "auto" else self.covariance

    @property
    def is_robust(self) -> bool:
        return self.errors != "classical"

    @property
    def has_closed_form(self) -> bool:
        is_linear = self.form is Form.TERMS and self.link_name == "identity"
        return is_linear and self.by_squares and not (self.fix or self.bounds)

    @property
    def is_watched(self) -> bool:
        """Whether the user chose an optimizer, and so wants to see it work."""
        return self.method in OPTIMIZERS and self.method != "ols"

    @property
    def optimizer_name(self) -> str:
        if self.is_watched:
            return self.method
        if not self.has_closed_form:
            return "lm" if self.by_squares else "newton"
        if self.method == "ols":
            return "ols"
        return "newton" if self.by_likelihood else "ols"

    @property
    def optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.optimizer_name]

    def run_by(self, method: str, **options: Any) -> "FitSpec":
        """The same loss under another optimizer, with no rate or limit left over from this one."""
        loss = "likelihood" if self.by_likelihood else "mse"
        settings: dict[str, Any] = {"learning_rate": None, "max_steps": None} | options
        return replace(self, method=method, loss=loss, **settings)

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
            "by must be the name of a column.": isinstance(self.by, str | None),
            "shared must be a list of parameters' names.": all(
                isinstance(name, str) for name in self.shared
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

    def _clashes(self) -> list[str]:
        family = FAMILIES[self.family]
        clashes = {
            "A distribution or a typed likelihood takes no family and no link.": (
                self.is_density and (family is not GAUSSIAN or self.link_name != "identity")
            ),
            f"The family {family.name} takes the link {listed(family.links, 'or')}.": (
                self.link_name not in family.links
            ),
            "An event is one of two classes, so it needs the family binomial.": (
                self.event is not None and family is not BINOMIAL
            ),
            "Student-t noise plays no part in the MSE. Use the likelihood, or Gaussian noise.": (
                family is STUDENT_T and self.loss == "mse"
            ),
            "Known standard deviations are for Gaussian noise. Use weights instead.": (
                self.sigma is not None and not self.is_gaussian
            ),
            "Parameters are shared between groups, so name the groups' column with by.": (
                bool(self.shared) and self.by is None
            ),
            "Profile intervals for this family need the likelihood, not the MSE.": (
                self.intervals == "profile" and self.has_uneven_noise
            ),
        }
        return [message for message, found in clashes.items() if found]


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
