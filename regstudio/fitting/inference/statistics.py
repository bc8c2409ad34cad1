"""How well the model fits, by R's conventions. NaN is undefined."""

import math

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.classes import concordance
from regstudio.fitting.inference.tests import overall_test
from regstudio.fitting.nonlinear.tangent import RowTangent


def headline_at(fit: Fit, point: Floats) -> dict[str, float]:
    """The few statistics that matter most, at any step of a run."""
    statistics = {} if fit.spec.is_density else _of_squares(fit, point)
    if fit.spec.has_uneven_noise:
        return statistics
    unbounded = fit.tangent.is_perfect and not fit.sample.known_sigmas
    log_likelihood = math.nan if unbounded else fit.problem.log_likelihood(point)
    statistics |= {
        "log_likelihood": log_likelihood,
        "aic": 2 * (estimated_count(fit) - log_likelihood),
    }
    if fit.sample.known_sigmas:
        df, rss = fit.residual_df, fit.problem.rss(point)
        settled = df and fit.converged and np.array_equal(point, fit.point)
        statistics |= {
            "chi_squared": rss,
            "reduced_chi_squared": ratio(rss, df),
            "chi_squared_p_value": float(special.chdtrc(df, rss)) if settled else math.nan,
        }
    return statistics


def statistics_of(fit: Fit) -> dict[str, float]:
    statistics, sample = headline_at(fit, fit.point), fit.sample
    count, df = sample.observations, fit.residual_df
    if "log_likelihood" in statistics:
        statistics |= criteria(statistics["log_likelihood"], estimated_count(fit), count)
    if not fit.spec.is_density:
        statistics |= {"rss": statistics["mse"] * count, "residual_df": df}
    if fit.spec.is_gaussian:
        rss, overall = fit.problem.rss(fit.point), overall_test(fit)
        unexplained = (1 - statistics["r_squared"]) * ratio(count - sample.model.centered, df)
        statistics |= {
            "rss": rss,
            "adjusted_r_squared": 1 - unexplained,
            "residual_sd": math.sqrt(ratio(rss, df)),
            "f_statistic": overall.f_statistic,
            "f_p_value": overall.p_value,
        }
    if "deviance" in statistics:
        statistics |= _against_no_terms(fit, statistics["deviance"])
    if sample.classes:
        statistics["auc"] = concordance(sample.y, fit.fitted, sample.weights)
    elif sample.family.variance:
        statistics["dispersion"] = dispersion_of(fit)
    return statistics


def criteria(log_likelihood: float, estimated: int, count: float) -> dict[str, float]:
    aic = 2 * (estimated - log_likelihood)
    return {
        "aic": aic,
        "aicc": aic + ratio(2 * estimated * (estimated + 1), count - estimated - 1),
        "bic": aic + estimated * (math.log(count) - 2),
    }


def dispersion_of(fit: Fit) -> float:
    """Pearson's χ² for each degree of freedom."""
    variance, y, fitted = fit.sample.family.variance, fit.sample.y, fit.fitted
    assert variance

    def squares(rows: slice) -> Floats:
        residuals = y[rows] - fitted[rows]
        return np.where(residuals == 0, 0, residuals**2 / variance(fitted[rows]))

    return ratio(fit.sample.sum_of(squares), fit.residual_df)


def _of_squares(fit: Fit, point: Floats) -> dict[str, float]:
    sample = fit.sample
    if fit.spec.by_squares:
        rss = fit.problem.rss(point)
    else:
        with np.errstate(all="ignore"):
            fitted = fit.fitted_at(point)
            rss = sample.sum_of(lambda rows: (sample.y[rows] - fitted[rows]) ** 2)
    mse = rss / sample.observations
    if fit.spec.by_squares or sample.family.deviance is None:
        return {"mse": mse, "r_squared": 1 - ratio(rss, sample.total)}
    return {"deviance": fit.problem.rss(point) - _saturated(fit), "mse": mse}


def _saturated(fit: Fit) -> float:
    """−2l of a model that passes through every row."""
    if fit.sample.classes:
        return 0.0

    def at(rows: slice) -> Floats:
        y = fit.sample.y[rows]
        return np.asarray(special.xlogy(y, y) - y - special.gammaln(y + 1))

    return -2 * fit.sample.sum_of(at)


def _against_no_terms(fit: Fit, deviance: float) -> dict[str, float]:
    """The likelihood-ratio test needs the model to contain the one with no terms."""
    sample, centered = fit.sample, fit.sample.model.centered
    of_rows = sample.family.deviance
    assert of_rows
    level = np.array(sample.y_mean) if centered else sample.link.inverse(np.array(0.0))
    null = sample.sum_of(lambda rows: of_rows(sample.y[rows], level))
    df = fit.tangent.rank - centered if fit.columns and fit.converged else 0
    statistic = max(null - deviance, 0.0) if df else math.nan
    p_value = float(special.chdtrc(df, statistic))
    return {"null_deviance": null, "lr_statistic": statistic, "lr_p_value": p_value}


def estimated_count(fit: Fit) -> int:
    """As in R, σ counts as a parameter. So does one that ran to a limit of our own."""
    if not fit.spec.by_squares:
        assert isinstance(fit.tangent, RowTangent)
        ours = fit.tangent.at_bound & ~np.isin(fit.problem.names, list(fit.spec.bounds))
        return fit.tangent.rank + int(np.sum(ours | fit.tangent.stuck))
    has_sigma = not fit.sample.known_sigmas and fit.problem.noise_name not in fit.spec.fix
    return fit.tangent.rank + has_sigma


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan
