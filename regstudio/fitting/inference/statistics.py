"""How well the model fits, by R's conventions. NaN is undefined."""

import math

from scipy import special

from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.tests import overall_test


def goodness_at(fit: Fit, point: Floats) -> dict[str, float]:
    """The statistics that any step of a run has."""
    count, rss = len(fit.sample), fit.problem.rss(point)
    known = fit.sample.known_sigmas
    unbounded = fit.solved.is_perfect and not known
    return {
        "mse": rss / count,
        "rss": rss,
        "r_squared": 1 - _ratio(rss, fit.solved.total),
        "log_likelihood": math.nan if unbounded else fit.problem.log_likelihood(point),
    }


def statistics_of(fit: Fit) -> dict[str, float]:
    statistics = goodness_at(fit, fit.point)
    count, df, rss = len(fit.sample), fit.residual_df, statistics["rss"]
    estimated = fit.problem.rank + (not fit.sample.known_sigmas)
    deviance = -2 * statistics["log_likelihood"]
    aic = deviance + 2 * estimated
    unexplained = 1 - statistics["r_squared"]
    overall = overall_test(fit)
    statistics |= {
        "adjusted_r_squared": 1 - unexplained * _ratio(count - fit.sample.formula.intercept, df),
        "residual_sd": math.sqrt(_ratio(rss, df)),
        "residual_df": df,
        "f_statistic": overall.f_statistic,
        "f_p_value": overall.p_value,
        "aic": aic,
        "aicc": aic + _ratio(2 * estimated * (estimated + 1), count - estimated - 1),
        "bic": deviance + estimated * math.log(count),
    }
    if fit.sample.known_sigmas:
        p_value = float(special.chdtrc(df, rss)) if df and fit.converged else math.nan
        statistics |= {
            "chi_squared": rss,
            "reduced_chi_squared": _ratio(rss, df),
            "chi_squared_p_value": p_value,
        }
    return statistics


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan
