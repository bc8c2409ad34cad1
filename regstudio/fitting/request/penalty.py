"""What a request may say about a penalty."""

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Remedy
from regstudio.feedback.wording import listed
from regstudio.models.forms import Form, form_of
from regstudio.optimizers.registry import OPTIMIZERS

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec

ELASTIC_NET = "elastic-net"
PENALTIES = {"ridge": 0.0, "lasso": 1.0, ELASTIC_NET: 0.5}
"""The lasso's share ρ of each penalty. Only the elastic net's can be changed."""
CROSS_VALIDATED = "cv"
"""The strength of a penalty that is left for cross-validation to choose."""
MAX_STRENGTH = 1e100
NO_PENALTY: dict[str, Any] = {"penalty": None, "strength": CROSS_VALIDATED, "l1_ratio": None}
"""The options of a request that has no penalty."""
NO_SIGMA = (
    "With Gaussian noise a penalty is added to the MSE, which has no σ to fit. "
    "Use least squares, and not the likelihood."
)


def l1_ratio_of(spec: "FitSpec") -> float | None:
    """Return the ρ of a request's penalty, or None if it has none. A strength of 0 is none."""
    if spec.penalty is None or spec.strength == 0:
        return None
    return PENALTIES[spec.penalty] if spec.l1_ratio is None else float(spec.l1_ratio)


def check_penalty(spec: "FitSpec") -> None:
    """Refuse a penalty that makes no sense with the rest of the request."""
    l1_ratio = l1_ratio_of(spec)
    if l1_ratio is None:
        return
    if reason := why_no_penalty(spec):
        raise InputError(reason)
    if spec.covariance not in ("auto", "classical") or spec.intervals != "wald":
        raise InputError(
            "A penalty pulls the estimates toward 0, so they have no standard errors or intervals "
            "of any kind. Leave out covariance and intervals, or the penalty."
        )
    if spec.estimator.by_squares and spec.estimator.by_likelihood:
        raise InputError(NO_SIGMA)
    if not suits(spec.method, l1_ratio):
        suited = [name for name, one in OPTIMIZERS.items() if one.suits_l1 and one.iterative]
        raise InputError(
            f"The {spec.penalty} has a corner wherever a coefficient is 0, and "
            f"{OPTIMIZERS[spec.method].title} cannot come to rest in one. Use the method "
            f"{listed(['auto', *suited], 'or')}."
        )


def suits(method: str, l1_ratio: float | None) -> bool:
    """Say whether a method can minimize under a penalty with this share of the lasso."""
    return not l1_ratio or method not in OPTIMIZERS or OPTIMIZERS[method].suits_l1


def penalty_remedy(spec: "FitSpec") -> Remedy | None:
    """Return the remedy for columns that separate classes or repeat each other, if it applies."""
    return None if why_no_penalty(spec) else Remedy("Add a ridge penalty", {"penalty": "ridge"})


def takes_a_penalty(model: str) -> bool:
    """Say whether a model's text is of terms or a network."""
    return form_of(model) is Form.TERMS


def why_no_penalty(spec: "FitSpec") -> str | None:
    """Return the reason why a request's model can take no penalty, if there is one."""
    if not takes_a_penalty(spec.model):
        return (
            "A penalty shrinks the coefficients of terms, such as y ~ a + b. The parameters of an "
            "equation or a distribution have no common scale, and 0 is no neutral value for them."
        )
    if spec.x_sigma or spec.spread:
        return (
            "A penalty cannot be used with errors in X or a fitted spread: those size the noise "
            "from the residuals, which shrinking makes larger."
        )
    if spec.shared:
        return (
            "A penalty cannot be used with shared parameters. Fit the groups apart, or make "
            f"{spec.by} a term of the model."
        )
    return None


def check_penalty_values(spec: "FitSpec") -> None:
    """Refuse an unknown penalty, and a strength or a ρ that is out of range or of no use."""
    if spec.penalty not in (None, *PENALTIES):
        raise InputError(
            f"There is no penalty {spec.penalty}. Choose from: {', '.join(PENALTIES)}."
        )
    if spec.strength != CROSS_VALIDATED:
        if not _is_within(spec.strength, MAX_STRENGTH):
            raise InputError(
                f"The strength must be cv, or a number from 0 to {MAX_STRENGTH:g}, "
                f"not {spec.strength}."
            )
        if spec.penalty is None:
            raise InputError(f"A strength needs a penalty: {listed(list(PENALTIES), 'or')}.")
    if spec.l1_ratio is not None:
        if not _is_within(spec.l1_ratio, 1):
            raise InputError(f"l1_ratio must be a number from 0 to 1, not {spec.l1_ratio}.")
        if spec.penalty != ELASTIC_NET:
            raise InputError(f"l1_ratio mixes ridge and lasso, so it needs the {ELASTIC_NET}.")


def _is_within(value: object, most: float) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most
