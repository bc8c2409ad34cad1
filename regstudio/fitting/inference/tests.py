"""Tests that several parameters are zero together."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import can_test
from regstudio.models.design_matrix import Design


class TermTest(NamedTuple):
    """The F test that a term's coefficients are all zero. Its numbers are NaN if there is none."""

    term: str
    df: int
    f_statistic: float = math.nan
    p_value: float = math.nan


def term_tests(fit: Fit) -> list[TermTest]:
    """Test each term after all the others, except the interactions that contain it (type II).

    A coefficient that is fixed, or that a bound holds, is not among those tested.
    """
    if not _has_testable_terms(fit):
        return []
    design = fit.frame.matrix.design
    places = term_places(design, fit.coefficients % len(design.columns))  # of every class at once
    return [_wald_test(fit, label, own, containing) for label, own, containing in places]


def term_places(design: Design, estimable: Indices) -> Iterator[tuple[str, list[int], list[int]]]:
    """Yield each term's label, and the places of its columns and of the terms that contain it."""
    owners = [frozenset(design.columns[index].term) for index in estimable]
    for term in design.formula.terms:
        factors = frozenset(term)
        own = [place for place, owner in enumerate(owners) if owner == factors]
        containing = [place for place, owner in enumerate(owners) if owner > factors]
        yield design.term_label(term), own, containing


def wald_statistics(
    estimates: Floats, root: Floats, tested: list[int], absent: list[int]
) -> Floats:
    """Return the Wald statistic of `absent` and `tested` together, less that of `absent`.

    The covariance is root·rootᵀ. The estimates and the root may be a stack.
    """
    places = absent + tested
    rows = root[..., places, :]
    if len(places) > rows.shape[-1]:  # as on the edge of a likelihood, which ties them together
        return np.full(estimates.shape[:-1], np.nan)
    triangle = np.swapaxes(np.linalg.qr(np.swapaxes(rows, -1, -2), mode="r"), -1, -2)
    pivots = np.abs(np.einsum("...ii->...i", triangle))
    if (pivots <= 1e-14 * np.hypot.reduce(rows, axis=-1, initial=0.0)).any():
        return np.full(estimates.shape[:-1], np.nan)
    scores = np.linalg.solve(triangle, estimates[..., places, None])[..., len(absent) :, 0]
    return np.asarray((scores**2).sum(axis=-1))


def overall_test(fit: Fit) -> TermTest:
    """Test all the terms together, against the intercept alone."""
    is_linear = fit.model.by_squares and fit.link.is_identity
    if is_linear and _has_testable_terms(fit) and not fit.closed_form:
        columns = fit.frame.matrix.design.columns
        slopes = [place for place, index in enumerate(fit.coefficients) if columns[index].term]
        return _wald_test(fit, "", slopes, [])
    count = fit.linearization.rank - fit.frame.statement.centered if fit.closed_form else 0
    if fit.uncertainty is None or not count or not can_test(fit):
        return TermTest("", count)
    if fit.model.has_robust_errors and fit.frame.statement.centered and not fit.frame.has_intercept:
        return TermTest("", count)  # each group has an intercept, and none is the common one
    if fit.model.has_robust_errors:
        return _wald_test(fit, "", list(range(fit.linearization.rank))[-count:], [])
    wald = max(fit.frame.total_squares - fit.least_rss, 0) / fit.uncertainty.variance
    return TermTest("", count, wald / count, fit.uncertainty.p_value(wald, count))


def _has_testable_terms(fit: Fit) -> bool:
    """Say whether the model has terms, and it is known which of their columns are estimable."""
    if fit.model.is_penalized:
        return False
    if fit.factorization or not fit.frame.has_terms:
        return fit.frame.has_terms
    return not (fit.linearization.is_sparse or fit.linearization.aliased.any())


def _wald_test(fit: Fit, label: str, tested: list[int], absent: list[int]) -> TermTest:
    if fit.uncertainty is None or not tested or not can_test(fit):
        return TermTest(label, len(tested))
    wald = float(wald_statistics(fit.linearization.estimates, fit.uncertainty.root, tested, absent))
    p_value = fit.uncertainty.p_value(wald, len(tested))
    return TermTest(label, len(tested), wald / len(tested), p_value)
