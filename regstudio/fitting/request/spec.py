"""The request for a fit. The window, the command line and Python all build this."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed
from regstudio.fitting.request.censoring import check_censoring, is_censored
from regstudio.fitting.request.classes import check_class_options
from regstudio.fitting.request.estimator import Estimator
from regstudio.fitting.request.network import check_network
from regstudio.fitting.request.noise import check_noise
from regstudio.fitting.request.outliers import check_outliers
from regstudio.fitting.request.penalty import (
    CROSS_VALIDATED,
    PENALTIES,
    check_penalty,
    check_penalty_values,
    l1_ratio_of,
)
from regstudio.fitting.request.tallies import check_tallies
from regstudio.models.families.binomial import BINOMIAL
from regstudio.models.families.censored import censored
from regstudio.models.families.density import TYPED_LIKELIHOOD, family_of
from regstudio.models.families.family import Family
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.families.registry import FAMILIES
from regstudio.models.families.uneven_gaussian import UNEVEN_GAUSSIAN
from regstudio.models.forms import Form, distribution_in, form_of
from regstudio.models.left_sides.censored import LIFETIME
from regstudio.models.left_sides.registry import left_side_in
from regstudio.models.links import IDENTITY, LINKS
from regstudio.models.network import is_network
from regstudio.optimizers.registry import OPTIMIZERS

METHODS = ("auto", "mle", *OPTIMIZERS)
LOSSES = ("mse", "likelihood")
COVARIANCES = ("auto", "classical", "hc1", "hc3")
INTERVALS = ("wald", "profile", "bootstrap")
MAX_STEPS = 100_000_000


def _option(meaning: str, example: str = "", choices: Collection[str] = ()) -> dict[str, Any]:
    """Describe a field that is a public option. The command line's flag follows from this."""
    return {"meaning": meaning, "example": example, "choices": choices}


@dataclass(frozen=True)
class EarlierRate:
    """A learning rate that a run had up to some step. None is the automatic rate."""

    rate: float | None
    until: int

    def __str__(self) -> str:
        rate = "automatic" if self.rate is None else f"{self.rate:g}"
        return f"{rate} up to step {self.until:,}"


@dataclass(frozen=True)
class FitSpec:
    """A model's text and every option of its fit. One that makes no sense cannot be built."""

    model: str
    method: str = field(
        default="auto",
        metadata=_option("mle is auto with the likelihood (default: auto)", choices=METHODS),
    )
    family: str = field(
        default=GAUSSIAN.name, metadata=_option("the noise (default: gaussian)", choices=FAMILIES)
    )
    link: str | None = field(
        default=None,
        metadata=_option("(default: the family's own for ~, identity for =)", choices=LINKS),
    )
    loss: str | None = field(
        default=None,
        metadata=_option("(default: mse for gaussian, otherwise likelihood)", choices=LOSSES),
    )
    event: str | None = field(
        default=None, metadata=_option("the class that is modeled (default: the last)", "LABEL")
    )

    learning_rate: float | None = field(
        default=None, metadata=_option("held constant (default: chosen)", "RATE")
    )
    standardize: bool = field(default=True, metadata=_option("descend in the columns' own units"))
    max_steps: int | None = field(
        default=None, metadata=_option("(default: 100000 for descent)", "N")
    )
    start: Mapping[str, float] = field(
        default_factory=dict, metadata=_option("any of the parameters", "a=1,b=2")
    )
    fix: Mapping[str, float] = field(
        default_factory=dict, metadata=_option("parameters that are not fitted", "c=0")
    )
    bounds: Mapping[str, tuple[float | None, float | None]] = field(
        default_factory=dict, metadata=_option("either end may be left out", "k=0:10,a=0:")
    )
    seed: int = field(
        default=0, metadata=_option("for the search for a start, sgd, resampling and folds")
    )

    weights: str | None = field(default=None, metadata=_option("relative precisions", "EXPR"))
    sigma: str | None = field(default=None, metadata=_option("known standard deviations", "EXPR"))
    x_sigma: Mapping[str, str] = field(
        default_factory=dict,
        metadata=_option("known standard deviations of predictors", "COLUMN=EXPR;…"),
    )
    spread: str | None = field(
        default=None, metadata=_option("the noise's SD, such as 's*fitted()^p'", "EXPR")
    )
    censored: bool = field(
        default=False, metadata=_option("a response such as <0.05 or >12 is a limit")
    )
    outliers: float | None = field(
        default=None, metadata=_option("remove them by ROUT, at this false discovery rate", "Q")
    )
    where: str | None = field(
        default=None, metadata=_option("the rows to use, such as 'dose > 0'", "EXPR")
    )
    by: str | None = field(default=None, metadata=_option("fit each of its levels", "COLUMN"))
    shared: tuple[str, ...] = field(
        default=(), metadata=_option("parameters that all groups have in common", "a,b")
    )

    penalty: str | None = field(
        default=None, metadata=_option("shrinks the coefficients", choices=PENALTIES)
    )
    strength: float | str = field(
        default=CROSS_VALIDATED, metadata=_option("the penalty's λ (default: cv)", "λ|cv")
    )
    l1_ratio: float | None = field(
        default=None, metadata=_option("the lasso's share of an elastic net (default: 0.5)", "ρ")
    )

    covariance: str = field(
        default="auto", metadata=_option("the kind of standard errors", choices=COVARIANCES)
    )
    intervals: str = field(default="wald", metadata=_option("(default: wald)", choices=INTERVALS))
    derive: Mapping[str, str] = field(
        default_factory=dict, metadata=_option("expressions of the parameters", "NAME=EXPR;…")
    )
    level: float = field(default=0.95, metadata=_option("of the intervals (default: 0.95)"))

    # Only the window sets these.
    columns: tuple[str, ...] | None = None
    """The names in an equation that were columns when it was entered."""
    summed: bool = False
    """Whether the loss is a sum over the rows, as some textbooks have it, and not a mean."""
    earlier_rates: tuple[EarlierRate, ...] = ()
    """The rates that a run had before it was changed to `learning_rate`, in their order."""

    def __post_init__(self) -> None:
        self._check_choices()
        self._check_texts()
        self._check_numbers()
        check_penalty_values(self)
        # A left side that suits one family only, as cbind does, needs no word on the family.
        form = left_side_in(self.model).form
        if form and form.family and self.family == GAUSSIAN.name:
            object.__setattr__(self, "family", form.family)
        check_tallies(self)
        check_censoring(self)
        check_class_options(self)
        check_noise(self)
        self._check_combination()
        check_outliers(self)
        check_penalty(self)
        if self.estimator.is_network:
            check_network(self)

    @cached_property
    def estimator(self) -> Estimator:
        """What the form of the model, the family, the link, the loss and the method come to."""
        form = form_of(self.model)
        family = UNEVEN_GAUSSIAN if self.spread else _family_of(self.model, self.family)
        if is_censored(self.model, self.censored):
            family = censored(family, left_side_in(self.model).form is LIFETIME)
        usual_link = family.usual_link if form is Form.TERMS else IDENTITY.name
        link = LINKS[self.link or usual_link]

        if family.reduces_to_squares:
            by_likelihood = self.method == "mle" or self.loss == "likelihood"
        else:
            by_likelihood = self.loss != "mse" or not family.has_mean or family.is_censored

        # The MSE ignores a spread that follows the mean, so its errors must be a sandwich.
        usual_covariance = "classical" if by_likelihood or family.reduces_to_squares else "hc0"
        return Estimator(
            family=family,
            link=link,
            by_likelihood=by_likelihood,
            covariance=usual_covariance if self.covariance == "auto" else self.covariance,
            method=self.method,
            has_x_errors=bool(self.x_sigma),
            asked_for_squares=self.loss == "mse" or self.method == "ols",
            is_linear=form is Form.TERMS and link.is_identity and not (self.fix or self.bounds),
            is_network=is_network(self.model),
            l1_ratio=l1_ratio_of(self),
        )

    def run_by(self, method: str, **options: Any) -> "FitSpec":
        """Return the same loss under another optimizer, without this one's rate and limit."""
        loss = "likelihood" if self.estimator.by_likelihood else "mse"
        unset: dict[str, Any] = {"learning_rate": None, "earlier_rates": (), "max_steps": None}
        return replace(self, method=method, loss=loss, **unset | options)

    def rate_after(self, step: int) -> float | None:
        """Return the learning rate of the update that follows a step. None is the automatic one."""
        rates = (earlier.rate for earlier in self.earlier_rates if step < earlier.until)
        return next(rates, self.learning_rate)

    def with_rate_after(self, step: int, rate: float | None) -> "FitSpec":
        """Return the request for the same run up to a step, and for another rate from there on."""
        earlier = [one for one in self.earlier_rates if one.until < step]
        if step > 0:
            earlier.append(EarlierRate(self.rate_after(step - 1), until=step))
        if earlier and earlier[-1].rate == rate:
            earlier.pop()
        return replace(self, learning_rate=rate, earlier_rates=tuple(earlier))

    def _check_choices(self) -> None:
        _check_choice("method", self.method, METHODS)
        _check_choice("loss", self.loss or "mse", LOSSES)
        _check_choice("covariance", self.covariance, COVARIANCES)
        _check_choice("kind of intervals", self.intervals, INTERVALS)
        _check_choice("family", self.family, FAMILIES)
        _check_choice("link", self.link or IDENTITY.name, LINKS)
        require(
            self.standardize in (True, False),
            f"standardize must be True or False, not {self.standardize!r}.",
        )

    def _check_texts(self) -> None:
        require(isinstance(self.model, str), "The model must be text, such as y ~ x.")
        require(
            all(isinstance(text, str | None) for text in (self.weights, self.sigma, self.where)),
            "weights, sigma and where must each be the text of an expression.",
        )
        require(
            _maps_to(self.derive, lambda text: isinstance(text, str)),
            "derive must give the text of an expression for each name.",
        )
        require(isinstance(self.by, str | None), "by must be the name of a column.")
        require(
            all(isinstance(name, str) for name in self.shared),
            "shared must be a list of parameters' names.",
        )

    def _check_numbers(self) -> None:
        for rate in (self.learning_rate, *(earlier.rate for earlier in self.earlier_rates)):
            require(
                rate is None or (_is_finite(rate) and rate > 0),
                f"The learning rate must be a positive number, not {rate}.",
            )
        changes = [0, *(earlier.until for earlier in self.earlier_rates), MAX_STEPS + 1]
        require(
            all(before < after for before, after in pairwise(changes)),
            "The steps at which the learning rate changes must be in rising order.",
        )
        steps = self.max_steps
        require(
            steps is None or (isinstance(steps, Integral) and 1 <= steps <= MAX_STEPS),
            f"The maximum steps must be a whole number from 1 to {MAX_STEPS:,}, not {steps}.",
        )
        require(
            _maps_to(self.start, _is_finite),
            "The start must give a finite number for each parameter that it names.",
        )
        require(
            _maps_to(self.fix, _is_finite),
            "fix must give a finite number for each parameter that it names.",
        )
        require(
            _maps_to(self.bounds, _is_range),
            "Bounds are a lower and an upper number, in that order; either may be left out.",
        )
        require(
            isinstance(self.seed, Integral) and self.seed >= 0,
            f"The seed must be a whole number from 0, not {self.seed}.",
        )
        require(
            _is_finite(self.level) and 0 < self.level < 1,
            f"The level must lie between 0 and 1, such as 0.95, not {self.level}.",
        )

    def _check_combination(self) -> None:
        family = self.estimator.family
        link = self.estimator.link
        require(
            (self.method, self.loss) != ("mle", "mse"),
            "The method mle maximizes the likelihood, so it cannot use the loss mse.",
        )
        require(
            self.weights is None or self.sigma is None,
            "Give weights or sigma, not both: sigma already weights each row by 1/σ².",
        )
        require(
            family.is_regression or (self.family == GAUSSIAN.name and link.is_identity),
            "A distribution or a typed likelihood takes no family and no link.",
        )
        require(
            link.name in family.links,
            f"The family {family.name} takes the link {listed(family.links, 'or')}.",
        )
        require(
            self.event is None or family is BINOMIAL,
            "An event is one of two classes, so it needs the family binomial.",
        )
        require(
            self.estimator.by_likelihood or family.allows_mse,
            f"{family.title} noise plays no part in the MSE. "
            "Use the likelihood, or Gaussian noise.",
        )
        require(
            self.sigma is None or family.reduces_to_squares,
            "Known standard deviations are for Gaussian noise. Use weights instead.",
        )
        require(
            self.by is not None or not self.shared,
            "Parameters are shared between groups, so name the groups' column with by.",
        )
        require(
            self.intervals != "profile" or self.estimator.has_likelihood,
            "Profile intervals for this family need the likelihood, not the MSE.",
        )


def require(condition: bool, message: str) -> None:
    """Raise an `InputError` with the message unless the condition holds."""
    if not condition:
        raise InputError(message)


def _family_of(model: str, name: str) -> Family:
    """Return the named family, unless the model's text is a density and so has its own."""
    if form_of(model) in (Form.TERMS, Form.EQUATION):
        return FAMILIES[name]
    distribution = distribution_in(model)
    return family_of(distribution) if distribution else TYPED_LIKELIHOOD


def _maps_to(values: object, is_valid: Callable[[object], bool]) -> bool:
    return isinstance(values, Mapping) and all(map(is_valid, values.values()))


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _is_range(ends: object) -> bool:
    match ends:
        case (Real() | None as low, Real() | None as high):
            least = -math.inf if low is None else float(low)
            return least < (math.inf if high is None else float(high))
    return False


def _check_choice(option: str, value: str, choices: Collection[str]) -> None:
    require(value in choices, f"There is no {option} {value}. Choose from: {', '.join(choices)}.")
