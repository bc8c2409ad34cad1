"""The options that have no meaning for a neural network."""

from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError
from regstudio.models.network import is_network

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec

_NO_ERRORS = "A network's weights have no standard errors, so"
REFUSED = {
    "covariance": ("auto", f"{_NO_ERRORS} it takes no kind of covariance."),
    "intervals": ("wald", f"{_NO_ERRORS} it has no profile or bootstrap intervals."),
    "shared": (
        (),
        "Groups cannot share a network's weights. Make the groups' column one of its inputs.",
    ),
}
"""For each option that a network refuses, the value that leaves it unset, and the reason."""


def check_network(spec: "FitSpec") -> None:
    """Refuse a network's request if it sets an option that cannot apply."""
    for option, (unset, reason) in REFUSED.items():
        if getattr(spec, option) and getattr(spec, option) != unset:
            raise InputError(reason)
    if _following_the_fit(spec):
        raise InputError(
            "Weights cannot follow a network's fit, which would never settle. Use weights from "
            "the data, or a family whose spread follows its mean."
        )


def unset_for_a_network(spec: "FitSpec", model: str) -> dict[str, object]:
    """Return the changes that a request needs if its new model is a network."""
    if not is_network(model):
        return {}
    changes: dict[str, object] = {option: unset for option, (unset, _) in REFUSED.items()}
    return changes | dict.fromkeys(_following_the_fit(spec))


def _following_the_fit(spec: "FitSpec") -> list[str]:
    return [option for option in ("weights", "sigma") if "fitted(" in (getattr(spec, option) or "")]
