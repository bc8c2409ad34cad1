"""How well the model fits, by R's conventions. What is undefined is NaN."""

import math

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.quiet import quietly
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference import lack_of_fit
from regstudio.fitting.inference.null_model import against_no_terms
from regstudio.fitting.inference.tests import TermTest, overall_test
from regstudio.models.families.classes import likeliest
from regstudio.models.families.family import FittedRows
from regstudio.optimizers.loop import Status

TESTS = ("f_statistic", "f_p_value", "lr_statistic", "lr_p_value", "chi_squared_p_value")
"""The statistics that a penalized fit does not have."""


@quietly
def headline_at(fit: Fit, point: Floats) -> dict[str, float]:
    """Return the few statistics that matter most, at any step of a run."""
    statistics = _at_step(fit, point)
    if fit.frame.event and not (fit.model.by_squares or fit.frame.has_trials):
        # Two classes are judged as more are. Their deviance only repeats the log-likelihood.
        statistics = _of_the_classes(fit, point) | statistics
        statistics = {key: statistics[key] for key in statistics if key not in ("deviance", "mse")}
    if "aic" in statistics and fit.model.elastic_net:
        if fit.status is Status.RUNNING or not np.array_equal(point, fit.point):
            del statistics["aic"]  # it counts the degrees of freedom, which only the end has
        else:
            del statistics["log_likelihood"]
            statistics["effective_df"] = _effective_df(fit)
    return statistics


@quietly
def _at_step(fit: Fit, point: Floats) -> dict[str, float]:
    """Return the statistics that can be had at any step of a run."""
    statistics = _of_the_mean(fit, point) if fit.family.has_residuals else {}
    if fit.family.has_class_scores:
        statistics |= _of_the_classes(fit, point)
    if fit.model.has_likelihood:
        statistics |= _of_the_likelihood(fit, point)
    if fit.frame.known_sigmas:
        statistics |= _of_known_sigmas(fit, point)
    return _that_apply(fit, statistics)


def statistics_of(fit: Fit) -> dict[str, float]:
    """Return every statistic that applies, at the last step."""
    statistics = _at_step(fit, fit.point)
    count = fit.frame.observations
    if "log_likelihood" in statistics:
        statistics |= criteria(statistics["log_likelihood"], estimated_count(fit), count)
    if fit.family.is_censored:
        statistics["censored_rows"] = len(fit.frame.censored_rows)
    if not fit.family.is_regression:
        return statistics
    if "mse" in statistics:
        statistics["rss"] = statistics["mse"] * count
    statistics["residual_df"] = fit.residual_df
    if net := fit.model.elastic_net:
        statistics |= {"strength": net.strength, "effective_df": _effective_df(fit)}
    if fit.family.has_mean and not fit.family.has_residuals:
        test = against_no_terms(fit, math.nan, statistics["log_likelihood"])
        del test["null_deviance"]
        return _that_apply(fit, statistics | test)
    if fit.family.reduces_to_squares:
        statistics |= _of_least_squares(fit, statistics.get("r_squared", math.nan))
        statistics |= _of_replicates(fit)
    if "deviance" in statistics or fit.family.has_class_scores:
        # A fit through every row gives each its own class for certain, so its l is 0.
        deviance = statistics.setdefault("deviance", -2 * statistics["log_likelihood"])
        statistics |= against_no_terms(fit, deviance, statistics["log_likelihood"])
    if fit.family.mean_sets_spread:
        statistics |= fit.family.statistics(fitted_rows(fit))
    return _that_apply(fit, statistics)


def criteria(log_likelihood: float, estimated: float, count: float) -> dict[str, float]:
    """Return AIC, AICc and BIC, for so many estimated parameters and observations."""
    aic = 2 * (estimated - log_likelihood)
    return {
        "aic": aic,
        "aicc": aic + ratio(2 * estimated * (estimated + 1), count - estimated - 1),
        "bic": aic + estimated * (math.log(count) - 2),
    }


def chi_squared_test(chi_squared: float, df: float, can_test: bool) -> dict[str, float]:
    """Return the statistics of a fit to rows whose standard deviations are known."""
    p_value = float(special.chdtrc(df, chi_squared)) if df and can_test else math.nan
    return {
        "chi_squared": chi_squared,
        "reduced_chi_squared": ratio(chi_squared, df),
        "chi_squared_p_value": p_value,
    }


def of_squares(
    rss: float, r_squared: float, total_df: float, residual_df: float, overall: TermTest
) -> dict[str, float]:
    """Return the statistics that only least squares has."""
    return {
        "rss": rss,
        "adjusted_r_squared": 1 - (1 - r_squared) * ratio(total_df, residual_df),
        "residual_sd": math.sqrt(ratio(rss, residual_df)),
        "f_statistic": overall.f_statistic,
        "f_p_value": overall.p_value,
    }


def estimated_count(fit: Fit) -> float:
    """Count the parameters for an AIC. As in R, σ is one. So is one that ran to a limit of ours."""
    linearization = fit.linearization
    if fit.model.by_squares:
        has_sigma = not fit.frame.known_sigmas and fit.loss.sigma_name not in fit.spec.fix
        return coefficient_count(fit) + has_sigma
    held = len(linearization.across) + int(np.sum(_at_our_limit(fit) | linearization.at_corner))
    return fit.effective_rank + held


def coefficient_count(fit: Fit) -> float:
    """Count what least squares has fitted, with any parameter that ran to the end of its range."""
    has_ranges = bool(fit.frame.statement.components)
    return fit.effective_rank + (int(_at_our_limit(fit).sum()) if has_ranges else 0)


def _effective_df(fit: Fit) -> float:
    """Return how many free coefficients a penalized fit's are worth."""
    return fit.effective_rank - int(fit.parameters.is_noise[fit.linearization.estimable].sum())


def _at_our_limit(fit: Fit) -> Mask:
    """Return the parameters that rest at a bound which the user did not set."""
    pairs = zip(fit.parameters.names, fit.linearization.theta.tolist(), strict=True)
    at_their_bound = [value in fit.spec.bounds.get(name, ()) for name, value in pairs]
    return np.asarray(fit.linearization.at_bound & np.logical_not(at_their_bound))


def fitted_rows(fit: Fit) -> FittedRows:
    """Return what a family needs for its own statistics and notes."""
    return FittedRows(
        y=fit.frame.y,
        weights=fit.frame.weights,
        scores={"mean": fit.fitted, **fit.noise},
        rows=fit.frame.rows,
        residual_df=fit.residual_df,
        has_robust_errors=fit.model.has_robust_errors,
    )


def ratio(numerator: float, denominator: float) -> float:
    """Return the quotient, or NaN unless the denominator is positive."""
    return numerator / denominator if denominator > 0 else math.nan


def _that_apply(fit: Fit, statistics: dict[str, float]) -> dict[str, float]:
    """Leave out the tests of a penalized fit, and whatever needs a network's degrees of freedom."""
    if fit.model.is_penalized:
        statistics = {key: value for key, value in statistics.items() if key not in TESTS}
    if not fit.frame.network:
        return statistics
    return {key: value for key, value in statistics.items() if not math.isnan(value)}


def _of_the_mean(fit: Fit, point: Floats) -> dict[str, float]:
    frame = fit.frame
    if fit.model.by_squares:
        rss = fit.objective.data_value(point)
    else:
        fitted = fit.fitted_at(point)
        rss = frame.sum_of(lambda rows: (frame.y[rows] - fitted[rows]) ** 2)
    mse = rss / frame.observations
    if fit.model.by_squares or not fit.family.mean_sets_spread:
        return {"mse": mse, "r_squared": 1 - ratio(rss, frame.total_squares)}

    noise = fit.model.noise_in(fit.loss.theta_at(point))
    lost = fit.family.saturated(frame.data, noise) - fit.loss.log_likelihood(point)
    return {"deviance": 2 * lost * fit.family.deviance_scale(noise), "mse": mse}


def _of_the_classes(fit: Fit, point: Floats) -> dict[str, float]:
    frame = fit.frame
    theta = fit.objective.coordinates.theta_at(point)

    def is_right(rows: slice) -> Floats:
        probabilities = fit.model.probabilities(theta, frame.predictors[0].take(rows))
        return np.asarray(likeliest(probabilities) == frame.y[rows], float)

    return {
        "accuracy": frame.sum_of(is_right) / frame.total_weight,
        "log_loss": -fit.loss.log_likelihood(point) / frame.total_weight,
    }


def _of_the_likelihood(fit: Fit, point: Floats) -> dict[str, float]:
    is_unbounded = fit.linearization.is_perfect and not fit.frame.known_sigmas
    log_likelihood = math.nan if is_unbounded else fit.loss.log_likelihood(point)
    return {"log_likelihood": log_likelihood, "aic": 2 * (estimated_count(fit) - log_likelihood)}


def _of_known_sigmas(fit: Fit, point: Floats) -> dict[str, float]:
    can_test = fit.converged and not fit.model.is_penalized and np.array_equal(point, fit.point)
    return chi_squared_test(fit.objective.data_value(point), fit.residual_df, can_test)


def _of_replicates(fit: Fit) -> dict[str, float]:
    frame = fit.frame
    # A penalty or a network leaves no count of the parameters to test by.
    is_testable = fit.converged and fit.model.has_standard_errors
    if not is_testable or len(frame) > lack_of_fit.MAX_ROWS:
        return {}
    if frame.x_errors:  # rows with one measured X are not replicates of one true X
        return {}
    places = np.arange(len(frame))[None]
    rss = np.array([fit.least_rss])
    (test,) = lack_of_fit.tests(frame, places, frame.weights[None], rss, fit.linearization.rank)
    return test


def _of_least_squares(fit: Fit, r_squared: float) -> dict[str, float]:
    rss = fit.objective.data_value(fit.point)
    total_df = fit.frame.observations - fit.frame.statement.centered
    return of_squares(rss, r_squared, total_df, fit.residual_df, overall_test(fit))
