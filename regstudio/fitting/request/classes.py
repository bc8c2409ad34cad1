"""Checks the options of a request for a model that has a score for each class."""

from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError
from regstudio.models.families.registry import FAMILIES
from regstudio.models.forms import Form, form_of

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec


def check_class_options(spec: "FitSpec") -> None:
    """Refuse the options that have no meaning where each class has a score."""
    if not FAMILIES[spec.family].has_class_scores:
        return
    family = f"The family {spec.family}"
    if form_of(spec.model) is not Form.TERMS:
        raise InputError(
            f"{family} needs a score for each class, so it takes terms, as in y ~ x + z."
        )
    if spec.link is not None:
        raise InputError(f"{family} takes no link: the softmax gives its probabilities.")
    if spec.event is not None:
        raise InputError(
            f"{family} models every class, so it has no event. "
            f'To measure the classes against {spec.event}, write the response as C(y, ref="…").'
        )
    if spec.loss == "mse":
        raise InputError(f"{family} has classes and no residuals to square. Use the likelihood.")
    if spec.covariance == "hc3":
        raise InputError(f"{family} gives a row no single leverage, which HC3 needs. Use HC1.")
    if spec.shared:
        raise InputError(
            f"{family} cannot share parameters between groups. For the same model, make {spec.by} "
            f"a term, with an interaction such as x:{spec.by} for each slope that may differ."
        )
