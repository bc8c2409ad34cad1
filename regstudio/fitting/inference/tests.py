"""Tests that several parameters are zero together."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import can_test


@dataclass(frozen=True)
class TermTest:
    """The F test that a term's coefficients are all zero. Its numbers are NaN if there is none."""

    term: str
    df: int
    f_statistic: float = math.nan
    p_value: float = math.nan


def term_tests(fit: Fit) -> list[TermTest]:
    """Test each term after all the others, except the interactions that contain it (type II)."""
    if not fit.factorization:
        return []
    design = fit.frame.matrix.design
    estimable = fit.coefficients
    owners = [frozenset(design.columns[index].term) for index in estimable]
    tests = []
    for term in fit.frame.matrix.design.formula.terms:
        factors = frozenset(term)
        own = [place for place, owner in enumerate(owners) if owner == factors]
        containing = [place for place, owner in enumerate(owners) if owner > factors]
        tests.append(_wald_test(fit, design.term_label(term), own, containing))
    return tests


def overall_test(fit: Fit) -> TermTest:
    """Test all the terms together, against the intercept alone."""
    count = fit.linearization.rank - fit.frame.statement.centered if fit.closed_form else 0
    if fit.uncertainty is None or not count or not can_test(fit):
        return TermTest("", count)
    if fit.model.has_robust_errors and fit.frame.statement.centered and not fit.frame.has_intercept:
        return TermTest("", count)  # each group has an intercept, and none is the common one
    if fit.model.has_robust_errors:
        return _wald_test(fit, "", list(range(fit.linearization.rank))[-count:], [])
    wald = max(fit.frame.total_squares - fit.least_rss, 0) / fit.uncertainty.variance
    return TermTest("", count, wald / count, fit.uncertainty.p_value(wald, count))


def _wald_test(fit: Fit, label: str, tested: list[int], absent: list[int]) -> TermTest:
    """Test by the Wald statistic of `absent` and `tested` together, less that of `absent`."""
    if fit.uncertainty is None or not tested or not can_test(fit):
        return TermTest(label, len(tested))
    places = absent + tested
    triangle = np.asarray(np.linalg.qr(fit.uncertainty.root[places].T, mode="r"))
    if (np.abs(np.diag(triangle)) <= 1e-14 * fit.uncertainty.std_errors[places]).any():
        return TermTest(label, len(tested))
    scores = np.linalg.solve(triangle.T, fit.linearization.estimates[places])[len(absent) :]
    wald = float(scores @ scores)
    p_value = fit.uncertainty.p_value(wald, len(tested))
    return TermTest(label, len(tested), wald / len(tested), p_value)
