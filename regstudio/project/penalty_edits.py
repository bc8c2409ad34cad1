"""What a change to a request means for its penalty, and what a new penalty means for the rest."""

from typing import Any

from regstudio.fitting.request.engines import FIRST_DESCENT
from regstudio.fitting.request.penalty import (
    CROSS_VALIDATED,
    ELASTIC_NET,
    NO_PENALTY,
    PENALTIES,
    suits,
    takes_a_penalty,
)
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.families.registry import FAMILIES


def implied_by_penalty(old: FitSpec, options: dict[str, Any]) -> dict[str, Any]:
    """Return the changes that keep a request with these new options in step with its penalty."""

    def new(option: str) -> Any:
        return options.get(option, getattr(old, option))

    is_ruled_out = not takes_a_penalty(new("model")) or new("x_sigma") or new("spread")
    if new("penalty") is None or is_ruled_out:
        return NO_PENALTY
    implied: dict[str, Any] = {"covariance": "auto", "intervals": "wald", "shared": ()}
    l1_ratio = new("l1_ratio") if new("penalty") == ELASTIC_NET else None
    implied["l1_ratio"] = l1_ratio
    if new("family") != old.family:  # the loss, and so λ, has another scale
        implied["strength"] = CROSS_VALIDATED
    if old.estimator.by_squares and FAMILIES[new("family")].reduces_to_squares:
        implied |= {"loss": None, "method": new("method").replace("mle", "auto")}
    if not suits(new("method"), PENALTIES.get(new("penalty")) if l1_ratio is None else l1_ratio):
        implied["method"] = FIRST_DESCENT
    return implied
