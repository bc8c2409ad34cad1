"""Checks a request to remove outliers."""

from numbers import Real
from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError
from regstudio.models.left_sides.registry import left_side_in

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec

USUAL_RATE = 0.01
MAX_RATE = 0.2


def check_outliers(spec: "FitSpec") -> None:
    """Refuse a false discovery rate that is none, and a fit that ROUT does not suit."""
    rate = spec.outliers
    if rate is None:
        return
    if not (isinstance(rate, Real) and 0 < rate <= MAX_RATE):
        raise InputError(
            f"outliers is a false discovery rate above 0 and up to {MAX_RATE:g}, "
            f"such as {USUAL_RATE:g} for 1%, not {rate!r}."
        )
    if obstacle := obstacle_to_rout(spec):
        raise InputError(f"Outliers cannot be removed {obstacle}.")


def obstacle_to_rout(spec: "FitSpec") -> str:
    """Say why ROUT does not suit a request, or nothing if it does."""
    if spec.spread or spec.x_sigma:
        return "with a fitted spread or errors in X: ROUT judges Y by the weights that it is given"
    if spec.penalty:
        return "under a penalty: ROUT would mistake the shrinkage for noise"
    if spec.estimator.is_network:
        return "from a network's fit: it can bend to reach an outlier, which then looks like none"
    if spec.censored or not spec.estimator.family.reduces_to_squares:
        return "from this fit: ROUT is for exact measurements with Gaussian noise"
    if form := left_side_in(spec.model).form:
        return f"from {form.usage}: ROUT needs each measurement in a row of its own"
    return ""
