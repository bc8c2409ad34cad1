"""How a model is estimated, once every `auto` of the request has been resolved."""

from dataclasses import dataclass

from regstudio.compute.passes import lazy
from regstudio.models.families.family import Family
from regstudio.models.links import Link
from regstudio.optimizers.registry import OPTIMIZERS, Optimizer

NETWORK_STEPS = 1000
NETWORK_DESCENT_STEPS = 5000
"""A network's usual limit under an optimizer that uses the curvature, and under any other."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimator:
    """The family, the link and the loss of a request, and what follows from them."""

    family: Family
    link: Link
    by_likelihood: bool
    """Whether the loss is the negative log-likelihood. Otherwise it is the MSE."""
    covariance: str
    """The kind of standard errors: `classical`, `hc0`, `hc1` or `hc3`."""
    method: str
    """The optimizer that was asked for, or `auto` or `mle` to leave the choice to us."""
    has_x_errors: bool = False
    """Whether each residual goes to the nearest point of the curve, and not straight up or down."""

    asked_for_squares: bool
    """Whether the request named the MSE or OLS, which not every model can be fitted by."""
    is_linear: bool
    """Whether the mean is made of terms with no link, and no parameter is fixed or bounded."""
    is_network: bool = False
    """Whether the terms are the inputs of a neural network."""
    l1_ratio: float | None = None
    """The lasso's share of the penalty, or None if there is no penalty."""

    @lazy
    def is_penalized(self) -> bool:
        """Whether a ridge, a lasso or an elastic net shrinks the coefficients."""
        return self.l1_ratio is not None

    @property
    def allows_redundancy(self) -> bool:
        """Whether the data need not determine each parameter: under a penalty, or in a network."""
        return self.is_penalized or self.is_network

    @lazy
    def by_squares(self) -> bool:
        """Whether the loss follows from the RSS, as the Gaussian likelihood does too."""
        return self.family.reduces_to_squares or not self.by_likelihood

    @property
    def is_plain_least_squares(self) -> bool:
        """Whether the loss follows from the squares of y less the right side, with no link."""
        return self.by_squares and self.link.is_identity and not self.has_x_errors

    @property
    def has_likelihood(self) -> bool:
        """Whether the fit maximizes its family's likelihood. The MSE of counts does not."""
        return self.family.reduces_to_squares or self.by_likelihood

    @property
    def has_standard_errors(self) -> bool:
        """Whether errors, tests and intervals follow. A penalty or a network leaves none."""
        return not (self.is_penalized or self.is_network)

    @property
    def has_robust_errors(self) -> bool:
        """Whether the covariance is a sandwich."""
        return self.covariance != "classical"

    @property
    def has_closed_form(self) -> bool:
        """Whether one factorization of X gives the minimum."""
        is_otherwise = self.allows_redundancy or self.has_x_errors
        return self.is_linear and self.by_squares and not is_otherwise

    @lazy
    def is_watched(self) -> bool:
        """Whether the user chose an optimizer, and so wants to see it work."""
        return self.method in OPTIMIZERS and OPTIMIZERS[self.method].iterative

    @lazy
    def optimizer_name(self) -> str:
        """The optimizer that runs."""
        if self.is_watched:
            return self.method
        if self.is_network:
            return "momentum" if self.l1_ratio else "bfgs"
        if self.l1_ratio or (self.is_penalized and self.is_linear):
            return "newton"
        if not self.has_closed_form:
            return "lm" if self.by_squares else "newton"
        return "newton" if self.by_likelihood and self.method != "ols" else "ols"

    @lazy
    def optimizer(self) -> Optimizer:
        """The registry's entry for the optimizer that runs."""
        return OPTIMIZERS[self.optimizer_name]

    @property
    def usual_steps(self) -> int:
        """The steps that a run may take, unless the request says otherwise."""
        most = self.optimizer.max_steps
        if not self.is_network:
            return most
        return NETWORK_DESCENT_STEPS if most > NETWORK_DESCENT_STEPS else NETWORK_STEPS
