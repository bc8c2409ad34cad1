"""How a model is estimated, once every `auto` of the request has been resolved."""

from dataclasses import dataclass

from regstudio.models.families.family import Family
from regstudio.models.links import Link
from regstudio.optimizers.registry import OPTIMIZERS, Optimizer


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
    """Whether the mean is X·θ, with no parameter fixed or bounded."""

    @property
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
    def has_robust_errors(self) -> bool:
        """Whether the covariance is a sandwich."""
        return self.covariance != "classical"

    @property
    def has_closed_form(self) -> bool:
        """Whether one factorization of X gives the minimum."""
        return self.is_linear and self.by_squares and not self.has_x_errors

    @property
    def is_watched(self) -> bool:
        """Whether the user chose an optimizer, and so wants to see it work."""
        return self.method in OPTIMIZERS and OPTIMIZERS[self.method].iterative

    @property
    def optimizer_name(self) -> str:
        """The optimizer that runs."""
        if self.is_watched:
            return self.method
        if not self.has_closed_form:
            return "lm" if self.by_squares else "newton"
        return "newton" if self.by_likelihood and self.method != "ols" else "ols"

    @property
    def optimizer(self) -> Optimizer:
        """The registry's entry for the optimizer that runs."""
        return OPTIMIZERS[self.optimizer_name]
