"""The test of a model against a larger one that contains it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special

from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.parameters import can_test
from regstudio.fitting.inference.statistics import estimated_count


@dataclass(frozen=True)
class NestedTest:
    test: str
    """`F`, or `chi-squared` for a likelihood ratio."""
    df: int
    residual_df: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan


def nested_test(smaller: Sequence[Fit], larger: Sequence[Fit]) -> NestedTest:
    """Each model is one fit, or a fit for each group. F, the extra sum of squares, is for Gaussian
    noise of a size that is unknown but the same throughout."""
    fits, spec = [*smaller, *larger], larger[0].spec
    has_free_sigma = spec.is_gaussian and not spec.sigma
    by_f = has_free_sigma and not any(fit.problem.noise_name in fit.spec.fix for fit in fits)
    size = (lambda fit: fit.tangent.rank) if by_f else estimated_count
    df, name = sum(map(size, larger)) - sum(map(size, smaller)), "F" if by_f else "chi-squared"
    is_settled = all(fit.converged for fit in fits) and any(map(can_test, larger))
    if df <= 0 or not is_settled or spec.has_uneven_noise:
        return NestedTest(name, df)
    if not by_f:
        low, high = (
            sum(f.problem.log_likelihood(f.point) for f in one) for one in (smaller, larger)
        )
        statistic = _gain(2 * (high - low), 1.0)
        return NestedTest(name, df, math.nan, statistic, float(special.chdtrc(df, statistic)))
    more, less = (sum(fit.tangent.rss for fit in one) for one in (smaller, larger))
    residual_df = sum(fit.residual_df for fit in larger)
    statistic = _gain(more - less, less) / df / (less / residual_df)
    p_value = float(special.fdtrc(df, residual_df, statistic))
    return NestedTest(name, df, residual_df, statistic, p_value)


def _gain(difference: float, scale: float) -> float:
    """A larger model that fits worse has missed its minimum, and gives no test."""
    return max(difference, 0.0) if difference > -1e-6 * scale else math.nan
