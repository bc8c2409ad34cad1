"""The request for a fit. The window, the command line and Python all build this."""

import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from regstudio.feedback.errors import InputError
from regstudio.feedback.option_help import option_help
from regstudio.fitting.request.censoring import is_censored
from regstudio.fitting.request.checks import (
    COVARIANCES,
    INTERVALS,
    LOSSES,
    METHODS,
    check_combination,
    check_each_option,
)
from regstudio.fitting.request.estimator import Estimator
from regstudio.fitting.request.penalty import (
    CROSS_VALIDATED,
    PENALTIES,
    l1_ratio_of,
)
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
        metadata=option_help("mle is auto with the likelihood (default: auto)", choices=METHODS),
    )
    family: str = field(
        default=GAUSSIAN.name,
        metadata=option_help("the noise (default: gaussian)", choices=FAMILIES),
    )
    link: str | None = field(
        default=None,
        metadata=option_help("(default: the family's own for ~, identity for =)", choices=LINKS),
    )
    loss: str | None = field(
        default=None,
        metadata=option_help("(default: mse for gaussian, otherwise likelihood)", choices=LOSSES),
    )
    event: str | None = field(
        default=None, metadata=option_help("the class that is modeled (default: the last)", "LABEL")
    )

    learning_rate: float | None = field(
        default=None, metadata=option_help("held constant (default: chosen)", "RATE")
    )
    standardize: bool = field(
        default=True, metadata=option_help("descend in the columns' own units")
    )
    max_steps: int | None = field(
        default=None, metadata=option_help("(default: 100000 for descent)", "N")
    )
    start: Mapping[str, float] = field(
        default_factory=dict, metadata=option_help("any of the parameters", "a=1,b=2")
    )
    fix: Mapping[str, float] = field(
        default_factory=dict, metadata=option_help("parameters that are not fitted", "c=0")
    )
    bounds: Mapping[str, tuple[float | None, float | None]] = field(
        default_factory=dict, metadata=option_help("either end may be left out", "k=0:10,a=0:")
    )
    seed: int = field(
        default=0, metadata=option_help("for the search for a start, sgd, resampling and folds")
    )

    weights: str | None = field(default=None, metadata=option_help("relative precisions", "EXPR"))
    sigma: str | None = field(
        default=None, metadata=option_help("known standard deviations", "EXPR")
    )
    x_sigma: Mapping[str, str] = field(
        default_factory=dict,
        metadata=option_help("known standard deviations of predictors", "COLUMN=EXPR;…"),
    )
    spread: str | None = field(
        default=None, metadata=option_help("the noise's SD, such as 's*fitted()^p'", "EXPR")
    )
    censored: bool = field(
        default=False, metadata=option_help("a response such as <0.05 or >12 is a limit")
    )
    outliers: float | None = field(
        default=None, metadata=option_help("remove them by ROUT, at this false discovery rate", "Q")
    )
    where: str | None = field(
        default=None, metadata=option_help("the rows to use, such as 'dose > 0'", "EXPR")
    )
    by: str | None = field(default=None, metadata=option_help("fit each of its levels", "COLUMN"))
    shared: tuple[str, ...] = field(
        default=(), metadata=option_help("parameters that all groups have in common", "a,b")
    )

    penalty: str | None = field(
        default=None, metadata=option_help("shrinks the coefficients", choices=PENALTIES)
    )
    strength: float | str = field(
        default=CROSS_VALIDATED, metadata=option_help("the penalty's λ (default: cv)", "λ|cv")
    )
    l1_ratio: float | None = field(
        default=None,
        metadata=option_help("the lasso's share of an elastic net (default: 0.5)", "ρ"),
    )

    covariance: str = field(
        default="auto", metadata=option_help("the kind of standard errors", choices=COVARIANCES)
    )
    intervals: str = field(
        default="wald", metadata=option_help("(default: wald)", choices=INTERVALS)
    )
    derive: Mapping[str, str] = field(
        default_factory=dict, metadata=option_help("expressions of the parameters", "NAME=EXPR;…")
    )
    level: float = field(default=0.95, metadata=option_help("of the intervals (default: 0.95)"))

    # Only the window sets these.
    columns: tuple[str, ...] | None = None
    """The names in an equation that were columns when it was entered."""
    summed: bool = False
    """Whether the loss is a sum over the rows, as some textbooks have it, and not a mean."""
    earlier_rates: tuple[EarlierRate, ...] = ()
    """The rates that a run had before it was changed to `learning_rate`, in their order."""
    chosen_on: tuple[int, ...] = ()
    """A fingerprint of the model and of the rows, if Find a Model chose the one on the other."""
    spread_columns: tuple[str, ...] | None = None
    """The names in the spread that were columns when it was entered."""

    def __post_init__(self) -> None:
        check_each_option(self)
        # A left side that suits one family only, as cbind does, needs no word on the family.
        form = left_side_in(self.model).form
        if form and form.family and self.family == GAUSSIAN.name:
            object.__setattr__(self, "family", form.family)
        check_combination(self)

    @cached_property
    def estimator(self) -> Estimator:
        """What the form of the model, the family, the link, the loss and the method come to."""
        form = form_of(self.model)
        family = UNEVEN_GAUSSIAN if self.spread else _family_of(self.model, self.family)
        is_unknown = form is Form.DISTRIBUTION and family is TYPED_LIKELIHOOD  # its parser says so
        if is_censored(self.model, self.censored) and not is_unknown:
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

    @property
    def weights_follow_the_fit(self) -> bool:
        """Whether the weights or the known σ call `fitted()`."""
        return bool(re.search(r"\bfitted\s*\(", self.weights or self.sigma or ""))

    def allows(self, **options: Any) -> bool:
        """Say whether the request would still make sense with these options changed."""
        try:
            replace(self, **options)
        except InputError:
            return False
        return True

    def run_by(self, method: str, **options: Any) -> "FitSpec":
        """Return the same loss under another optimizer, without this one's rate and limit."""
        loss = "likelihood" if self.estimator.by_likelihood else "mse"
        unset: dict[str, Any] = {"learning_rate": None, "earlier_rates": (), "max_steps": None}
        return replace(self, method=method, loss=loss, **unset | options)

    def rate_after(self, step: int) -> float | None:
        """Return the learning rate of the update that follows a step. None is the automatic one."""
        rates = (earlier.rate for earlier in self.earlier_rates if step < earlier.until)
        return next(rates, self.learning_rate)

    def with_columns(self, columns: tuple[str, ...]) -> "FitSpec":
        """Return the request with its `columns`. No check depends on those, so none is repeated."""
        spec = copy(self)
        object.__setattr__(spec, "columns", columns)
        return spec

    def with_rate_after(self, step: int, rate: float | None) -> "FitSpec":
        """Return the request for the same run up to a step, and for another rate from there on."""
        earlier = [one for one in self.earlier_rates if one.until < step]
        if step > 0:
            earlier.append(EarlierRate(self.rate_after(step - 1), until=step))
        if earlier and earlier[-1].rate == rate:
            earlier.pop()
        return replace(self, learning_rate=rate, earlier_rates=tuple(earlier))


def _family_of(model: str, name: str) -> Family:
    """Return the named family, unless the model's text is a density and so has its own."""
    if form_of(model) in (Form.TERMS, Form.EQUATION):
        return FAMILIES[name]
    distribution = distribution_in(model)
    return family_of(distribution) if distribution else TYPED_LIKELIHOOD
