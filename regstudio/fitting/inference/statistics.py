"""How well the model fits, by R's conventions. NaN is undefined."""

import math

import numpy as np
from scipy import special

from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.tests import overall_test


def headline_at(fit: Fit, point: Floats) -> dict[str, float]:
    """The few statistics that matter most, at any step of a run."""
    count, rss = len(fit.sample), fit.problem.rss(point)
    known = fit.sample.known_sigmas
    unbounded = fit.tangent.is_perfect and not known
    log_likelihood = math.nan if unbounded else fit.problem.log_likelihood(point)
    statistics = {
        "mse": rss / count,
        "r_squared": 1 - _ratio(rss, fit.sample.total),
        "log_likelihood": log_likelihood,
        "aic": 2 * (_estimated(fit) - log_likelihood),
    }
    if known:
        df = fit.residual_df
        settled = df and fit.converged and np.array_equal(point, fit.point)
        statistics |= {
            "chi_squared": rss,
            "reduced_chi_squared": _ratio(rss, df),
            "chi_squared_p_value": float(special.chdtrc(df, rss)) if settled else math.nan,
        }
    return statistics


def statistics_of(fit: Fit) -> dict[str, float]:
    statistics = headline_at(fit, fit.point)
    count, df, rss = len(fit.sample), fit.residual_df, fit.problem.rss(fit.point)
    estimated, aic = _estimated(fit), statistics["aic"]
    unexplained = 1 - statistics["r_squared"]
    overall = overall_test(fit)
    return statistics | {
        "rss": rss,
        "adjusted_r_squared": 1 - unexplained * _ratio(count - fit.sample.model.centered, df),
        "residual_sd": math.sqrt(_ratio(rss, df)),
        "residual_df": df,
        "f_statistic": overall.f_statistic,
        "f_p_value": overall.p_value,
        "aicc": aic + _ratio(2 * estimated * (estimated + 1), count - estimated - 1),
        "bic": aic + estimated * (math.log(count) - 2),
    }


def _estimated(fit: Fit) -> int:
    """As in R, σ counts as a parameter."""
    return fit.tangent.rank + (
        not fit.sample.known_sigmas and fit.problem.noise_name not in fit.spec.fix
    )


def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan
