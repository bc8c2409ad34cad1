"""Checks a request whose left side is `cbind` or `replicates`."""

from typing import TYPE_CHECKING

from regstudio.feedback.errors import InputError
from regstudio.models.left_sides.registry import left_side_in
from regstudio.models.left_sides.tallies import COUNTS, REPLICATES

if TYPE_CHECKING:
    from regstudio.fitting.request.spec import FitSpec


def check_tallies(spec: "FitSpec") -> None:
    """Refuse the options that have no meaning for counts out of n, or for means of replicates."""
    form = left_side_in(spec.model).form
    if form not in (COUNTS, REPLICATES):
        return
    assert form
    if not spec.estimator.family.is_regression:
        raise InputError(f"{form.usage} needs terms or an equation. For no predictor, write ~ 1.")
    if spec.family != form.family:
        raise InputError(f"{form.usage} needs the family {form.family}, not {spec.family}.")
    if spec.censored or spec.x_sigma:
        raise InputError(f"Limits and errors in X are of single values, so {form.usage} has none.")
    if form is COUNTS and spec.weights:
        raise InputError("cbind already weights each row by its number of trials. Give no weights.")
