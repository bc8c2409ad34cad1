"""Checks the options on the size of the errors, `x_sigma` and `spread`, against the others."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.forms import Form, form_of

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec


def check_noise(spec: "FitSpec") -> None:
    """Refuse errors in X or a spread in a request where they would have no meaning."""
    sds = spec.x_sigma
    if not isinstance(sds, Mapping) or not all(map(_is_text, [*sds, *sds.values()])):
        raise InputError("x_sigma must give the text of an expression for each column it names.")
    if not (spec.spread is None or _is_text(spec.spread)):
        raise InputError("spread must be the text of an expression, such as s*fitted()^p.")
    reason = (spec.spread and against_spread(spec)) or (sds and against_x_errors(spec))
    if reason:
        raise InputError(reason)


def against_spread(spec: "FitSpec") -> str:
    """Say why a request cannot have a spread. The text is empty if it can."""
    if not _is_a_gaussian_regression(spec):
        return "A spread is the SD of Gaussian noise about terms or an equation."
    if spec.sigma:
        return "Give sigma or spread, not both: sigma is a known SD, and a spread is estimated."
    if spec.x_sigma:
        return "Errors in X need a known SD of Y, so they cannot go with an estimated spread."
    if spec.loss == "mse":
        return "A spread is estimated by the likelihood, so it cannot use the loss mse."
    if "fitted(" in (spec.weights or ""):
        return "With a spread, the weights cannot follow the fit too. Put fitted() in the spread."
    return ""


def against_x_errors(spec: "FitSpec") -> str:
    """Say why a request cannot have errors in X. The text is empty if it can."""
    if not _is_a_gaussian_regression(spec):
        return "Errors in X are for terms or an equation with Gaussian noise."
    if not spec.sigma:
        return "Errors in X are weighed against those in Y, so give the SD of Y too, as sigma."
    return ""


def _is_a_gaussian_regression(spec: "FitSpec") -> bool:
    return spec.family == GAUSSIAN.name and form_of(spec.model) in (Form.TERMS, Form.EQUATION)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
