"""Gamma and negative binomial noise, and the cloglog and inverse links, against oracles."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess3

import regstudio
from regstudio.models.distributions.distribution import Observations
from regstudio.models.families.registry import FAMILIES

LINKS = sm.families.links
pytestmark = pytest.mark.filterwarnings("ignore:The .* link function does not respect")


@pytest.fixture(params=range(3))
def data(request):
    random = np.random.default_rng(request.param)
    frame = pd.DataFrame({"x": random.uniform(0, 2, 90), "z": random.normal(size=90)})
    mean = np.exp(1 + 0.6 * frame.x + 0.1 * frame.z)
    frame["w"] = random.integers(1, 4, 90)
    frame["y"] = random.gamma(4, mean / 4)
    frame["n"] = random.negative_binomial(2, 2 / (2 + mean))
    frame["hit"] = random.binomial(1, 1 - np.exp(-mean / 6))
    return frame


@pytest.mark.parametrize(
    ("link", "oracle_link"),
    [("log", LINKS.Log()), ("inverse", LINKS.InversePower()), ("identity", LINKS.Identity())],
)
def test_gamma_regression(data, field, link, oracle_link):
    result = regstudio.fit(data, "y ~ x + z", family="gamma", link=link, weights="w")
    family = sm.families.Gamma(oracle_link)
    oracle = smf.glm("y ~ x + z", data, family=family, var_weights=data.w).fit(tol=1e-14)

    def log_likelihood(theta):
        shape = theta[-1] * data.w
        mean = oracle_link.inverse(oracle.model.exog @ theta[:-1])
        return stats.gamma.logpdf(data.y, shape, scale=mean / shape).sum()

    best = optimize.minimize_scalar(
        lambda shape: -log_likelihood(np.append(oracle.params, shape)), bounds=(0.1, 50)
    )
    theta = np.array(field(result, "estimate"))
    assert_allclose(theta, [*oracle.params, best.x], rtol=1e-5)
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess3(theta, log_likelihood))))
    assert_allclose(field(result, "std_error"), errors, rtol=1e-4)
    expected = {
        "deviance": oracle.deviance,
        "null_deviance": oracle.null_deviance,
        "log_likelihood": -best.fun,
        "aic": 8 + 2 * best.fun,
        "residual_df": oracle.df_resid,
    }
    statistics = result.to_dict()["statistics"]
    assert {key: statistics[key] for key in expected} == pytest.approx(expected)


def test_negative_binomial_regression_with_frequencies(data, field):
    result = regstudio.fit(data, "n ~ x + z", family="negative-binomial", weights="w")
    repeated = data.loc[data.index.repeat(data.w)]
    oracle = smf.negativebinomial("n ~ x + z", repeated).fit(method="bfgs", gtol=1e-7, disp=0)
    *coefficients, alpha = oracle.params
    assert_allclose(field(result, "estimate"), [*coefficients, 1 / alpha], rtol=1e-5)
    assert_allclose(field(result, "std_error"), oracle.bse / [1, 1, 1, alpha**2], rtol=1e-4)
    glm = smf.glm("n ~ x + z", repeated, family=sm.families.NegativeBinomial(alpha=alpha)).fit()
    null = smf.negativebinomial("n ~ 1", repeated).fit(method="bfgs", gtol=1e-7, disp=0)
    expected = {
        "aic": oracle.aic,
        "lr_statistic": 2 * (oracle.llf - null.llf),
        "deviance": glm.deviance,
        "null_deviance": glm.null_deviance,
        "dispersion": glm.pearson_chi2 / glm.df_resid,
    }
    statistics = result.to_dict()["statistics"]
    assert {key: statistics[key] for key in expected} == pytest.approx(expected, rel=1e-5)


def test_the_cloglog_link(data, field):
    result = regstudio.fit(data, "hit ~ x", family="binomial", link="cloglog")
    family = sm.families.Binomial(LINKS.CLogLog())
    oracle = smf.glm("hit ~ x", data, family=family).fit(method="newton", tol=1e-13)
    assert_allclose(field(result, "estimate"), oracle.params, rtol=1e-8)
    assert_allclose(field(result, "std_error"), oracle.bse, rtol=1e-6)
    (ratio,) = result.to_dict()["derived"]
    assert (ratio["name"], ratio["estimate"]) == (
        "hazard_ratio[x]",
        pytest.approx(np.exp(oracle.params.x)),
    )


@pytest.mark.parametrize("own", [0.01, 29.9, 30.1, 1e6])
@pytest.mark.parametrize("y", [1.0, 40.0, 1e12])
def test_the_likelihoods_keep_their_digits_for_large_counts_and_shapes(y, own):
    mean = y * (1 + 1e-4)
    data = Observations(np.array([y]), np.ones(1))
    with mpmath.workdps(50):
        v, m, k = map(mpmath.mpf, (y, mean, own))
        lgamma = mpmath.loggamma
        gamma = k * mpmath.log(k * v / m) - k * v / m - lgamma(k) - mpmath.log(v)
        counts = lgamma(v + k) - lgamma(k) - lgamma(v + 1)
        counts += k * mpmath.log(k / (k + m)) + v * mpmath.log(m / (k + m))
    found = FAMILIES["gamma"].log_likelihood_at(mean, data, {"shape": own})
    assert found == pytest.approx(float(gamma), abs=1e-11)
    found = FAMILIES["negative-binomial"].log_likelihood_at(mean, data, {"size": own})
    assert found == pytest.approx(float(counts), abs=1e-11)


def test_counts_that_vary_less_than_poissons_take_size_to_its_limit(field, notes):
    table = {"x": np.arange(12.0), "n": [3, 3, 4, 4, 5, 5, 6, 7, 7, 8, 9, 10]}
    result = regstudio.fit(table, "n ~ x", family="negative-binomial")
    poisson = regstudio.fit(table, "n ~ x", family="poisson")
    assert result.to_dict()["status"] == "converged"
    assert_allclose(field(result, "estimate")[:2], field(poisson, "estimate"), rtol=1e-5)
    assert "Poisson" in notes(result)["at-bound"]


def test_a_level_with_no_counts_is_separated(notes):
    table = {"g": list("aaaabbbb"), "n": [0, 0, 0, 0, 1, 9, 3, 20]}
    result = regstudio.fit(table, "n ~ g", family="negative-binomial")
    assert result.to_dict()["status"] == "no-optimum" and "separation" in notes(result)


def test_a_perfect_gamma_fit_says_so(field, notes):
    x = np.arange(8.0)
    result = regstudio.fit({"x": x, "y": np.exp(1 + x / 2)}, "y ~ x", family="gamma")
    assert_allclose(field(result, "estimate")[:2], [1, 0.5], rtol=1e-10)
    assert "passes through every row" in notes(result)["at-bound"]


def test_an_interval_through_the_inverse_links_pole_has_no_upper_end():
    table = {"x": [1, 2, 3, 4, 5, 6], "y": [1.0, 1.6, 1.3, 2.9, 2.2, 6.0]}
    result = regstudio.fit(table, "y ~ x", family="gamma", link="inverse")
    intercept, slope, _ = (one["estimate"] for one in result.to_dict()["parameters"])
    inside, near_pole = result.predict({"x": [3, -0.99 * intercept / slope]}).itertuples()
    assert 0 < inside.pi_low < inside.ci_low < inside.fit < inside.ci_high < inside.pi_high < 10
    assert 0 < near_pole.ci_low < near_pole.fit and near_pole.ci_high == np.inf


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([1, 0, 2, 3], {"family": "gamma"}, "needs numbers above 0, but y is 0 in row 2"),
        ([1, 2.5, 2, 3], {"family": "negative-binomial"}, "whole numbers from 0"),
        ([1, 2, 2, 3], {"family": "gamma", "loss": "mse"}, "Gamma noise plays no part in the MSE"),
        ([1, 2, 2, 3], {"family": "gamma", "link": "logit"}, "log, identity or inverse"),
        ([1, 2, 2, 3], {"family": "poisson", "link": "inverse"}, "log or identity"),
        ([1, 2, 2, 3], {"family": "gamma", "fix": {"shape": 0}}, "shape must be positive"),
    ],
)
def test_bad_input_names_its_cause(y, options, cause):
    with pytest.raises(regstudio.InputError, match=cause):
        regstudio.fit({"x": [1, 2, 3, 4], "y": y}, "y ~ x", **options)


def test_a_gamma_line_takes_the_higher_of_two_maxima(field):
    x = np.array([0.2, 1.1, 1.3, 1.7, 3.2, 3.8, 3.9, 4, 4.3, 4.3])
    y = np.array([0.02, 2.46, 5.7, 4.28, 5.94, 4.89, 2.8, 0.45, 5.52, 0.94])
    result = regstudio.fit({"x": x, "y": y}, "y ~ x", family="gamma", link="identity")

    # A line is positive at every row if it is at both ends, so this grid holds every candidate.
    left, right = np.meshgrid(*[np.geomspace(1e-3, 1e2, 400)] * 2)
    mean = left[..., None] + (right - left)[..., None] * (x - x.min()) / np.ptp(x)
    best = np.argmin((np.log(mean) + y / mean).sum(axis=-1))
    assert field(result, "estimate")[1] == pytest.approx((right - left).flat[best] / 4.1, rel=0.03)


def test_a_negative_binomial_never_fits_worse_than_the_poisson_that_it_contains():
    data = {
        "x": [1, -0.2, -0.3, -0.7, 0.1, 1.6, 0.1, 1.8, 0, -0.4, -0.2, -1.6],
        "y": [23, 1, 6, 0, 4, 108, 0, 187, 0, 0, 0, 0],
    }
    result = regstudio.fit(data, "y ~ x", family="negative-binomial").to_dict()
    poisson = sm.Poisson(data["y"], sm.add_constant(data["x"])).fit(disp=0)
    assert result["statistics"]["log_likelihood"] == pytest.approx(poisson.llf, abs=1e-3)

    bounded = regstudio.fit(data, "y ~ x", family="negative-binomial", bounds={"size": (1, None)})
    assert bounded.to_dict()["statistics"]["aic"] == pytest.approx(poisson.aic + 2, abs=1e-3)


def test_the_inverse_link_has_no_null_model_without_an_intercept(data):
    result = regstudio.fit(data, "y ~ 0 + x + w", family="gamma", link="inverse")
    assert result.to_dict()["statistics"]["lr_p_value"] is None


def test_an_impossible_mean_is_not_predicted(data):
    result = regstudio.fit(data, "y ~ x", family="gamma", link="inverse")
    predicted = result.predict({"x": [1, 100]})
    assert predicted.iloc[0].notna().all()
    assert predicted.iloc[1].isna().all()


def test_few_rows_of_a_gamma_get_a_note(data, notes):
    assert "small-sample" in notes(regstudio.fit(data[:10], "y ~ x", family="gamma"))
    assert "small-sample" not in notes(regstudio.fit(data, "y ~ x", family="gamma"))


def test_the_prediction_interval_of_a_very_skewed_gamma_can_lie_below_its_mean():
    y = np.random.default_rng(0).gamma(0.1, 10, 4000)
    result = regstudio.fit({"y": y}, "y ~ 1", family="gamma", level=0.5)
    predicted = result.predict({"y": [1.0]})
    assert predicted.pi_high[0] == pytest.approx(stats.gamma.ppf(0.75, 0.1, scale=10), rel=0.2)
